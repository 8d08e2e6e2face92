//! A number whose errors keep the spread and the shape that its residuals have. The second linear
//! predictor is the log of the spread, and the scales are each arm's mean error in each of `SLICES`.

use std::sync::LazyLock;

use super::{Conditional, Family, Support};
use crate::numerics::block::{block, Block, WIDTH, ZEROS};
use crate::numerics::simd::vectorised;
use crate::numerics::special::{exp, ln, normal_cdf, LN_SQRT_TAU};

/// The errors are cut where their normal scores are multiples of `SLICE_WIDTH`.
pub const SLICES: usize = 14;
const SLICE_WIDTH: f64 = 0.42;

/// The normal score at which a slice begins. The outer slices are open.
fn slice_start(slice: usize) -> f64 {
    match slice {
        0 => -30.0,
        SLICES => 30.0,
        _ => (slice as f64 - SLICES as f64 / 2.0) * SLICE_WIDTH,
    }
}

/// The share of the errors that lie below a slice.
pub fn share_below(slice: usize) -> f64 {
    normal_cdf(slice_start(slice))
}

/// The mean normal score in each slice.
static MEAN_SCORES: LazyLock<[f64; SLICES]> = LazyLock::new(|| {
    let density = |slice| (-0.5 * slice_start(slice).powi(2) - LN_SQRT_TAU).exp();
    std::array::from_fn(|slice| {
        (density(slice) - density(slice + 1)) / (share_below(slice + 1) - share_below(slice))
    })
});

/// A skewed variable varies less where its mean is near the `edge` of its range: its spread is a
/// `power` of that distance, in units of the usual one.
#[derive(Clone, Copy)]
pub struct Growth {
    pub edge: f64,
    /// The usual mean less the edge, which is negative for a ceiling.
    pub usual: f64,
    pub power: f64,
}

impl Growth {
    /// A straight line can predict a mean beyond the edge.
    const NEAREST: f64 = 0.1;

    #[inline(always)]
    pub fn log_distance(self, mean: f64) -> f64 {
        ln(((mean - self.edge) / self.usual).max(Self::NEAREST))
    }
}

/// Takes an arm's values, as its means and errors give them, to the distribution that was seen. A
/// mean plus an error would otherwise fall outside the range, or between tied values.
#[derive(Clone, Copy)]
pub struct Matching {
    /// The mean value in each slice of the two distributions.
    pub simulated: [f64; SLICES],
    pub observed: [f64; SLICES],
}

/// Straight lines, each of which holds from its start to the next one's.
struct Lines<const N: usize> {
    /// The start, the intercept and the slope of each.
    pieces: [[f64; 3]; N],
}

impl<const N: usize> Lines<N> {
    // Trying every piece vectorises, and looking one up does not.
    fn at(&self, points: &Block) -> Block {
        vectorised!({
            let mut values = ZEROS;
            for (values, points) in values.chunks_exact_mut(16).zip(points.chunks_exact(16)) {
                for &[start, intercept, slope] in &self.pieces {
                    for (value, &point) in values.iter_mut().zip(points) {
                        *value = if point < start {
                            *value
                        } else {
                            intercept + slope * point
                        };
                    }
                }
            }
            values
        })
    }
}

impl Matching {
    /// Beyond the outer slices the values spread no further than they did.
    fn lines(&self) -> Lines<{ SLICES + 1 }> {
        let Self {
            simulated,
            observed,
        } = self;
        let piece = |piece: usize| {
            let (left, knot) = (piece.clamp(1, SLICES - 1) - 1, piece.max(1) - 1);
            let gap = (simulated[left + 1] - simulated[left]).max(1e-12);
            let slope = (observed[left + 1] - observed[left]) / gap;
            let slope = if piece % SLICES == 0 {
                slope.min(1.0)
            } else {
                slope
            };
            let start = if piece == 0 {
                f64::MIN
            } else {
                simulated[knot]
            };
            [start, observed[knot] - slope * simulated[knot], slope]
        };
        Lines {
            pieces: std::array::from_fn(piece),
        }
    }
}

/// The errors at each normal score. A line through each slice's mean keeps the errors' mean, and
/// gives normal errors exactly.
fn error_lines(means: &[f64]) -> Lines<SLICES> {
    let scores = &*MEAN_SCORES;
    let piece = |slice: usize| {
        let (before, after) = (slice.saturating_sub(1), (slice + 1).min(SLICES - 1));
        let slope = (means[after] - means[before]) / (scores[after] - scores[before]);
        [
            slice_start(slice),
            means[slice] - slope * scores[slice],
            slope,
        ]
    };
    Lines {
        pieces: std::array::from_fn(piece),
    }
}

pub struct Shaped {
    growth: Growth,
    /// For each arm; or none, to leave the values as they are.
    matchings: Vec<Lines<{ SLICES + 1 }>>,
}

impl Shaped {
    pub fn new(growth: Growth, matchings: &[Matching]) -> Self {
        let matchings = matchings.iter().map(Matching::lines).collect();
        Self { growth, matchings }
    }
}

impl Family for Shaped {
    fn support(&self) -> Support {
        Support::Additive
    }

    fn predictors(&self) -> usize {
        2
    }

    fn scales(&self) -> usize {
        2 * SLICES
    }

    /// That of a normal error with this spread, since tied residuals have no density. It leaves
    /// `slopes` alone: this family is never sampled.
    fn log_density(&self, given: Conditional, value: &Block, _slopes: &mut [Block]) -> Block {
        let sd = self.error_sd(given).expect("the errors are additive");
        block!(row => {
            let residual = (value[row] - given.predictor[row]) / sd[row];
            -0.5 * residual * residual - ln(sd[row]) - LN_SQRT_TAU
        })
    }

    fn mean(&self, given: Conditional) -> Block {
        *given.predictor
    }

    fn error_sd(&self, given: Conditional) -> Option<Block> {
        let growth = self.growth;
        if growth.power == 0.0 {
            return Some(block!(row => exp(given.second[row])));
        }
        let distance = block!(row => growth.log_distance(given.predictor[row]));
        Some(block!(row => exp(given.second[row] + growth.power * distance[row])))
    }

    fn quantile(&self, given: Conditional, score: &Block) -> Block {
        let sd = self.error_sd(given).expect("the errors are additive");
        let in_arm = |arm: usize| {
            let errors = error_lines(&given.scales[arm * SLICES..]).at(score);
            let values = block!(row => given.predictor[row] + sd[row] * errors[row]);
            self.matchings
                .get(arm)
                .map_or(values, |lines| lines.at(&values))
        };
        match given.flag.iter().sum::<f64>() as usize {
            0 => in_arm(0),
            WIDTH => in_arm(1),
            _ => {
                let arms = [0, 1].map(in_arm);
                std::array::from_fn(|row| arms[given.flag[row] as usize][row])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::block::ONES;
    use crate::testing::assert_close;

    #[test]
    fn the_slices_of_a_normal_give_it_back_and_the_spread_grows_with_the_mean() {
        let growth = Growth {
            edge: -1.0,
            usual: 2.0,
            power: 1.0,
        };
        let predictors = [[3.0; WIDTH], [0.5_f64.ln(); WIDTH]];
        let means = [*MEAN_SCORES, MEAN_SCORES.map(|score| 3.0 * score)].concat();
        let scores = block!(row => row as f64 / 4.0 - 4.0);
        for (flag, sd) in [(&ZEROS, 1.0), (&ONES, 3.0)] {
            let given = Conditional::new(&predictors, &means, flag);
            for (value, score) in Shaped::new(growth, &[])
                .quantile(given, &scores)
                .iter()
                .zip(scores)
            {
                assert_close(*value, 3.0 + sd * score, 1e-9);
            }
        }
    }
}
