//! The proportional-odds model. The first cutpoint is zero, and the scales are the gaps between
//! the cutpoints.

use super::{Conditional, Family, Support};
use crate::numerics::block::{block, Block, ONES, WIDTH, ZEROS};
use crate::numerics::special::{ln_logistic, ln_one_minus_exp, logistic};

pub struct Ordinal {
    /// What each level counts for in a mean. There are at least two.
    pub scores: Vec<f64>,
}

/// For each level but the last, the chance of a higher one.
fn chances_above(given: Conditional<'_>) -> impl Iterator<Item = Block> + '_ {
    [0.0]
        .iter()
        .chain(given.scales)
        .scan(0.0, move |cutpoint, gap| {
            *cutpoint += gap;
            let cutpoint = *cutpoint;
            Some(block!(row => logistic(given.predictor[row] - cutpoint)))
        })
}

impl Family for Ordinal {
    fn support(&self) -> Support {
        Support::Levels(self.scores.len())
    }

    fn scales(&self) -> usize {
        self.scores.len() - 2
    }

    // A level's chance is that of being above its lower cutpoint, times that of being below its
    // upper one, times `1 - exp(-gap)`.
    fn log_density(&self, given: Conditional, value: &Block, slopes: &mut [Block]) -> Block {
        let gaps = || (1..).map(f64::from).zip(given.scales.iter().copied());
        let (mut lower, mut upper) = (ZEROS, ZEROS);
        for (level, gap) in gaps() {
            lower = block!(row => lower[row] + gap * f64::from(value[row] > level));
            upper = block!(row => upper[row] + gap * f64::from(value[row] >= level));
        }
        let last = (self.scores.len() - 1) as f64;
        let (mut by_lower, mut by_upper) = (ZEROS, ZEROS);
        let mut density = block!(row => {
            let (has_lower, has_upper) = (f64::from(value[row] > 0.0), f64::from(value[row] < last));
            let above = ln_logistic(given.predictor[row] - lower[row]);
            let below = ln_logistic(upper[row] - given.predictor[row]);
            (by_lower[row], by_upper[row]) = (-has_lower * above.1, has_upper * below.1);
            has_lower * above.0 + has_upper * below.0
        });
        slopes[0] = block!(row => -by_lower[row] - by_upper[row]);
        for ((level, gap), slope) in gaps().zip(&mut slopes[1..]) {
            let (between, widening) = ln_one_minus_exp(gap);
            let here = block!(row => f64::from(value[row] == level));
            density = block!(row => density[row] + here[row] * between);
            *slope = block!(row => {
                let both_move = f64::from(value[row] > level) * (by_lower[row] + by_upper[row]);
                gap * (both_move + here[row] * (by_upper[row] + widening))
            });
        }
        density
    }

    fn mean(&self, given: Conditional) -> Block {
        let mut mean = [self.scores[0]; WIDTH];
        for (above, scores) in chances_above(given).zip(self.scores.windows(2)) {
            let rise = scores[1] - scores[0];
            mean = block!(row => mean[row] + rise * above[row]);
        }
        mean
    }

    fn masses(&self, given: Conditional) -> Option<Vec<Block>> {
        let mut masses = vec![ONES];
        for (level, above) in chances_above(given).enumerate() {
            masses[level] = block!(row => masses[level][row] - above[row]);
            masses.push(above);
        }
        Some(masses)
    }
}
