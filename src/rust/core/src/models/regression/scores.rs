//! A variable's normal score: its error as a standard normal variable. A discrete value only bounds
//! the score, so it gets the moments within those bounds.

use super::families::{Conditional, Family};
use crate::numerics::block::{block, Block, WIDTH, ZEROS};
use crate::numerics::special::{exp, ln, normal_cdf, LN_SQRT_TAU};

#[derive(Clone, Copy)]
pub(crate) struct Moments {
    pub mean: Block,
    pub variance: Block,
}

/// Sums ask for many values in a row, so the table of a discrete variable is kept.
#[derive(Default)]
pub(crate) struct Scores {
    of: Option<[Block; 2]>,
    by_value: Vec<Moments>,
}

impl Scores {
    /// Call it whenever the family's scales change.
    pub fn forget(&mut self) {
        self.of = None;
    }

    /// The mean is NaN for a count with too many values to list.
    #[inline(always)]
    pub fn at(&mut self, family: &dyn Family, given: Conditional, values: &Block) -> Moments {
        let exactly = |mean| Moments {
            mean,
            variance: ZEROS,
        };
        if let Some(sd) = family.error_sd(given) {
            return exactly(block!(row => (values[row] - given.predictor[row]) / sd[row]));
        }
        let predictors = Some([*given.predictor, *given.second]);
        if self.of != predictors {
            self.of = predictors;
            self.by_value = match family.masses(given) {
                Some(masses) => slice_moments(&masses),
                None => vec![exactly([f64::NAN; WIDTH])],
            };
        }
        let of_row =
            |row: usize| &self.by_value[(values[row] as usize).min(self.by_value.len() - 1)];
        Moments {
            mean: std::array::from_fn(|row| of_row(row).mean[row]),
            variance: std::array::from_fn(|row| of_row(row).variance[row]),
        }
    }
}

/// Past this score no chance can be told from 0 or 1.
const EXTREME: f64 = 8.0;

/// The moments of a standard normal within slices that have these chances.
fn slice_moments(masses: &[Block]) -> Vec<Moments> {
    // A bound is a score and the density there.
    let (mut below, mut lower) = (ZEROS, [[-EXTREME; WIDTH], ZEROS]);
    let moments = |(value, mass): (usize, &Block)| {
        let mut upper = [[EXTREME; WIDTH], ZEROS];
        if value + 1 < masses.len() {
            below = block!(row => below[row] + mass[row]);
            upper = quantile_and_density(&below);
        }
        let inverse = block!(row => mass[row].max(1e-100).recip());
        let mean = block!(row => {
            ((lower[1][row] - upper[1][row]) * inverse[row]).max(lower[0][row]).min(upper[0][row])
        });
        let variance = block!(row => {
            let edges = lower[0][row] * lower[1][row] - upper[0][row] * upper[1][row];
            (1.0 + edges * inverse[row] - mean[row] * mean[row]).clamp(0.0, 1.0)
        });
        lower = upper;
        Moments { mean, variance }
    };
    masses.iter().enumerate().map(moments).collect()
}

/// Formula 26.2.23 of Abramowitz and Stegun, which vectorises, and then one step of Newton's method.
/// Short passes let the processor overlap more rows.
fn quantile_and_density(probability: &Block) -> [Block; 2] {
    let tail = block!(row => probability[row].min(1.0 - probability[row]).max(1e-15));
    let log = block!(row => ln(tail[row]));
    let rough = block!(row => {
        let t = (-2.0 * log[row]).sqrt();
        (2.515517 + t * (0.802853 + t * 0.010328))
            / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t
    });
    let density = block!(row => exp(-0.5 * rough[row] * rough[row] - LN_SQRT_TAU));
    let miss = block!(row => tail[row] - normal_cdf(rough[row]));
    let side = |row: usize| if probability[row] < 0.5 { 1.0 } else { -1.0 };
    [
        block!(row => side(row) * (rough[row] + miss[row] / density[row])),
        block!(row => density[row] - rough[row] * miss[row]),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::special::normal_quantile;
    use crate::testing::assert_close;

    #[test]
    fn the_moments_of_slices_are_those_of_a_fine_grid() {
        let masses = [0.001, 0.299, 0.6, 0.1];
        let mut below = 0.0;
        for (mass, found) in masses
            .iter()
            .zip(slice_moments(&masses.map(|mass| [mass; WIDTH])))
        {
            let at = |point: i32| normal_quantile(below + mass * (f64::from(point) + 0.5) / 1e5);
            let moment = |power| (0..100_000).map(|point| at(point).powi(power)).sum::<f64>() / 1e5;
            assert_close(found.mean[0], moment(1), 1e-4);
            assert_close(found.variance[0], moment(2) - moment(1).powi(2), 1e-3);
            below += mass;
        }
    }
}
