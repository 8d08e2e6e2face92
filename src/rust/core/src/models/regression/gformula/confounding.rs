//! Unmeasured confounding of one mediator and the outcome.
//!
//! The outcome's true predictor holds a multiple of the mediator's normal score. The fitted one has
//! absorbed that term, at the score which the mediator's value implies given the parents that the
//! outcome sees. A counterfactual mediator arose from other parents, so one score is exchanged for
//! the other.

use crate::models::regression::families::{Conditional, Family, Support};
use crate::numerics::block::{block, for_rows, Block, ONES, WIDTH, ZEROS};
use crate::numerics::special::{exp, ln, normal_cdf, LN_SQRT_TAU};

pub struct Confounding {
    pub mediator: usize,
    /// For each draw, the score's coefficient in the outcome's predictor.
    pub loadings: Vec<f64>,
}

/// The mean normal score of each value of a mediator. Sums ask for many values in a row, so the
/// table of a discrete one is kept.
#[derive(Default)]
pub(super) struct Scores {
    of: Option<[Block; 2]>,
    by_value: Vec<Block>,
}

impl Scores {
    /// Call it whenever the family's scales change.
    pub fn forget(&mut self) {
        self.of = None;
    }

    /// NaN for a count with too many values to list.
    pub fn at(&mut self, family: &dyn Family, given: Conditional, values: &Block) -> Block {
        if family.support() == Support::Normal {
            let one_up = family.quantile(given, &ONES);
            let mean = given.predictor;
            return block!(row => (values[row] - mean[row]) / (one_up[row] - mean[row]));
        }
        let predictors = Some([*given.predictor, *given.second]);
        if self.of != predictors {
            self.of = predictors;
            let masses = family.masses(given);
            self.by_value = masses.map_or(vec![[f64::NAN; WIDTH]], |masses| mean_scores(&masses));
        }
        let last = self.by_value.len() - 1;
        std::array::from_fn(|row| self.by_value[(values[row] as usize).min(last)][row])
    }
}

/// Past this score no chance can be told from 0 or 1.
const EXTREME: f64 = 8.0;

/// The means of a standard normal within slices that have these chances.
fn mean_scores(masses: &[Block]) -> Vec<Block> {
    let (mut below, mut lower) = (ZEROS, [[-EXTREME; WIDTH], ZEROS]);
    let mean = |(value, mass): (usize, &Block)| {
        let mut upper = [[EXTREME; WIDTH], ZEROS];
        if value + 1 < masses.len() {
            for_rows!(row => {
                below[row] += mass[row];
                (upper[0][row], upper[1][row]) = quantile_and_density(below[row])
            });
        }
        let means = block!(row => {
            let mean = (lower[1][row] - upper[1][row]) / mass[row].max(f64::MIN_POSITIVE);
            mean.max(lower[0][row]).min(upper[0][row])
        });
        lower = upper;
        means
    };
    masses.iter().enumerate().map(mean).collect()
}

/// Formula 26.2.23 of Abramowitz and Stegun, which vectorises, and then one step of Newton's method.
#[inline(always)]
fn quantile_and_density(probability: f64) -> (f64, f64) {
    let tail = probability.min(1.0 - probability).max(1e-15);
    let t = (-2.0 * ln(tail)).sqrt();
    let ratio = (2.515517 + t * (0.802853 + t * 0.010328))
        / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
    let rough = ratio - t;
    let (density, miss) = (
        exp(-0.5 * rough * rough - LN_SQRT_TAU),
        tail - normal_cdf(rough),
    );
    let side = if probability < 0.5 { 1.0 } else { -1.0 };
    (side * (rough + miss / density), density - rough * miss)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::special::normal_quantile;
    use crate::testing::assert_close;

    #[test]
    fn mean_scores_are_those_of_a_fine_grid() {
        let masses = [0.001, 0.0, 0.299, 0.6, 0.1];
        let found = mean_scores(&masses.map(|mass| [mass; WIDTH]));
        let mut below = 0.0;
        for (mass, scores) in masses.iter().zip(found) {
            let at = |point: i32| normal_quantile(below + mass * (f64::from(point) + 0.5) / 1e5);
            assert_close(scores[0], (0..100_000).map(at).sum::<f64>() / 1e5, 1e-4);
            below += mass;
        }
    }
}
