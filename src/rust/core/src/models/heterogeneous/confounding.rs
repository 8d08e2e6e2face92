//! How the risk under a probit model changes when confounding shifts its linear predictor.

use nalgebra::DMatrix;

use crate::numerics::block::{block, load, presence, Sum, WIDTH};
use crate::numerics::special::normal_cdf;
use crate::{Error, Result, Run};

/// Each is draws x people.
pub struct Shift {
    pub predictors: DMatrix<f64>,
    /// What a loading multiplies.
    pub gaps: DMatrix<f64>,
    pub weights: DMatrix<f64>,
}

/// The people's mean weighted change in risk, for each entry of the draws x settings `loadings`.
pub fn shifted_risks(run: &Run, shift: &Shift, loadings: &DMatrix<f64>) -> Result<DMatrix<f64>> {
    let (draws, people) = shift.predictors.shape();
    let matrices = [&shift.predictors, &shift.gaps, &shift.weights];
    Error::require(
        loadings.nrows() == draws && matrices.iter().all(|own| own.shape() == (draws, people)),
        "each draw and person has a predictor, a gap and a weight",
    )?;
    let by_draw = run.map(draws, |draw| {
        let rows = matrices.map(|own| own.row(draw).iter().copied().collect::<Vec<f64>>());
        let mut sums = vec![Sum::default(); loadings.ncols()];
        for index in 0..people.div_ceil(WIDTH) {
            let [predictor, gap, weight] = rows.each_ref().map(|row| load(row, index));
            let present = presence(people, index);
            let weight = block!(row => weight[row] * present[row]);
            let before = block!(row => normal_cdf(predictor[row]));
            for (sum, loading) in sums.iter_mut().zip(&loadings.row(draw)) {
                let after = block!(row => normal_cdf(predictor[row] + loading * gap[row]));
                sum.add_products(&block!(row => after[row] - before[row]), &weight);
            }
        }
        Ok(sums)
    })?;
    let mean = |draw: usize, setting: usize| by_draw[draw][setting].total() / people as f64;
    Ok(DMatrix::from_fn(draws, loadings.ncols(), mean))
}
