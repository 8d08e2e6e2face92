//! How the risk under a probit model changes when the mediator's error is part of the outcome's.

use nalgebra::DMatrix;

use crate::numerics::block::{block, load, presence, Sum, WIDTH};
use crate::numerics::special::normal_cdf;
use crate::{Error, Result, Run};

/// One value of the mediator. Each matrix is draws x people.
pub struct Shift {
    pub predictors: DMatrix<f64>,
    pub weights: DMatrix<f64>,
    /// The mean of the mediator's normal score in the arm that it arose in, less that in the arm
    /// that the outcome sees.
    pub gaps: DMatrix<f64>,
    /// The score's variance in those two arms, for each person.
    pub variances: [Vec<f64>; 2],
}

/// Draws x `loadings`: the people's mean weighted change in risk.
pub fn shifted_risks(run: &Run, shift: &Shift, loadings: &[f64]) -> Result<DMatrix<f64>> {
    let (draws, people) = shift.predictors.shape();
    let matrices = [&shift.predictors, &shift.gaps, &shift.weights];
    Error::require(
        shift.variances.iter().all(|own| own.len() == people)
            && matrices.iter().all(|own| own.shape() == (draws, people)),
        "each draw and person has a predictor, a gap and a weight",
    )?;
    // For each loading and block, what multiplies the predictor and what multiplies the gap.
    let factors_of = |loading: f64, index| {
        let spread = |variance: f64| (1.0 + loading * loading * variance).sqrt();
        let [own, seen] = shift
            .variances
            .each_ref()
            .map(|all| load(all, index).map(spread));
        [
            block!(row => seen[row] / own[row]),
            own.map(|own| loading / own),
        ]
    };
    let factors: Vec<Vec<_>> = (0..people.div_ceil(WIDTH))
        .map(|index| {
            loadings
                .iter()
                .map(|&loading| factors_of(loading, index))
                .collect()
        })
        .collect();
    let by_draw = run.map(draws, |draw| {
        let rows = matrices.map(|own| own.row(draw).iter().copied().collect::<Vec<f64>>());
        let mut sums = vec![Sum::default(); loadings.len()];
        for (index, factors) in factors.iter().enumerate() {
            let [predictor, gap, weight] = rows.each_ref().map(|row| load(row, index));
            let present = presence(people, index);
            let weight = block!(row => weight[row] * present[row]);
            let before = block!(row => normal_cdf(predictor[row]));
            for (sum, [stretch, loading]) in sums.iter_mut().zip(factors) {
                let change = block!(row => {
                    normal_cdf(stretch[row] * predictor[row] + loading[row] * gap[row]) - before[row]
                });
                sum.add_products(&change, &weight);
            }
        }
        Ok(sums)
    })?;
    let mean = |draw: usize, setting: usize| by_draw[draw][setting].total() / people as f64;
    Ok(DMatrix::from_fn(draws, loadings.len(), mean))
}
