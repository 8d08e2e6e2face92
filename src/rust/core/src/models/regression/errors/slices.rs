//! The shape of a distribution, as its means between fixed quantiles.

use crate::models::regression::families::shaped::{share_below, SLICES};

/// One arm's standardised errors, cut into slices.
pub(super) struct Slices {
    pub count: f64,
    pub centre: f64,
    /// The errors at the ends of the slices.
    pub bounds: [f64; SLICES + 1],
    pub means: [f64; SLICES],
}

impl Slices {
    pub fn new(mut errors: Vec<f64>) -> Self {
        errors.sort_unstable_by(f64::total_cmp);
        let count = errors.len() as f64;
        let centre = errors.iter().sum::<f64>() / count;
        let ranks: [f64; SLICES + 1] = std::array::from_fn(|slice| count * share_below(slice));
        let mean = |slice: usize| {
            let (from, to) = (ranks[slice], ranks[slice + 1]);
            let part =
                |rank: usize| (to.min(rank as f64 + 1.0) - from.max(rank as f64)) * errors[rank];
            (from as usize..to.ceil() as usize).map(part).sum::<f64>() / (to - from) - centre
        };
        Self {
            bounds: ranks.map(|rank| errors[(rank as usize).min(errors.len() - 1)]),
            means: std::array::from_fn(mean),
            count,
            centre,
        }
    }

    pub fn uncentred(&self) -> [f64; SLICES] {
        self.means.map(|mean| mean + self.centre)
    }
}
