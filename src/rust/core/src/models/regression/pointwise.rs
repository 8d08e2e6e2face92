//! A model's likelihood, mean, simulated value or normal score for each draw and row.

use nalgebra::DMatrix;
use statrs::statistics::Statistics;

use super::design::Design;
use super::families::{Conditional, MOST_PREDICTORS};
use super::glm::predict;
use super::scores::Scores;
use super::Fitted;
use crate::numerics::block::{WIDTH, ZEROS};
use crate::numerics::random::Draw;
use crate::numerics::summary::limits;
use crate::{Result, Run};

#[derive(Clone, Copy)]
pub enum Quantity {
    LogLikelihood,
    Mean,
    Simulated,
    NormalScore,
}

/// A column for each row of the design: its draws or, given `prob`, their mean, SD and central
/// interval.
pub fn pointwise(
    model: &Fitted,
    design: &Design,
    quantity: Quantity,
    prob: Option<f64>,
    run: &Run,
) -> Result<DMatrix<f64>> {
    model.require_columns(design.columns.len())?;
    let (family, draws) = (&model.family, model.draws.ncols());
    run.expect(design.blocks());
    let blocks = run.chains("pointwise", design.blocks(), |index, rng| {
        let rows = design.block(index);
        let constants = rows.observed.value.map(|value| family.log_constant(value));
        let mut predictors = [ZEROS; MOST_PREDICTORS];
        let mut unused_slopes = vec![ZEROS; family.predictors() + family.scales()];
        let mut values = vec![0.0; draws * WIDTH];
        for draw in 0..draws {
            run.check()?;
            let (coefficients, scales) = model.draw(draw);
            predict(&rows, coefficients, &mut predictors);
            let given = Conditional::new(&predictors, scales, &rows.observed.flag);
            let block = match quantity {
                Quantity::LogLikelihood => {
                    let varying =
                        family.log_density(given, &rows.observed.value, &mut unused_slopes);
                    std::array::from_fn(|row| varying[row] + constants[row])
                }
                Quantity::NormalScore => {
                    Scores::default()
                        .at(&**family, given, &rows.observed.value)
                        .mean
                }
                Quantity::Mean => family.mean(given),
                Quantity::Simulated => family.quantile(given, &ZEROS.map(|_| rng.normal())),
            };
            for (row, value) in block.into_iter().enumerate() {
                values[row * draws + draw] = value;
            }
        }
        let mut kept = Vec::new();
        for row in values
            .chunks_exact_mut(draws)
            .take(design.rows - index * WIDTH)
        {
            let Some(prob) = prob else {
                kept.extend_from_slice(row);
                continue;
            };
            kept.extend([row.iter().mean(), row.iter().std_dev()]);
            kept.extend(limits(row, prob));
        }
        run.advance(1)?;
        Ok(kept)
    })?;
    let kept = blocks.concat();
    Ok(DMatrix::from_vec(
        kept.len() / design.rows.max(1),
        design.rows,
        kept,
    ))
}
