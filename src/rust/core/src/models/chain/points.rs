//! Evenly spread normal scores, for integrals that must be precise for each person.

use crate::numerics::block::Block;
use crate::numerics::special::normal_quantile;

pub(super) const POINTS: usize = 4096;

/// For each slot, a Kronecker sequence whose step is the root of a prime, each point followed by
/// its mirror image. Any short run of it is spread evenly too.
pub(super) struct Points(Vec<Vec<f64>>);

impl Points {
    /// The first `count` points, which repeat.
    pub fn new(slots: usize, count: usize) -> Self {
        let primes = (2_u32..).filter(|&number| (2..number).all(|factor| number % factor != 0));
        let sequence = |prime: u32| {
            let step = f64::from(prime).sqrt();
            let score = |index: usize| normal_quantile(((index as f64 + 0.5) * step).fract());
            let pairs = (0..count.div_ceil(2)).map(score);
            pairs.flat_map(|score| [score, -score]).collect()
        };
        Self(primes.take(slots).map(sequence).collect())
    }

    /// This many `sets` of scores. Each row takes the run of points that starts at `first(row)`.
    pub fn sets(&self, sets: usize, first: impl Fn(usize) -> usize) -> Vec<Block> {
        let mut scores = Vec::with_capacity(sets * self.0.len());
        for set in 0..sets {
            for slot in &self.0 {
                scores.push(std::array::from_fn(|row| {
                    slot[(first(row) + set) % slot.len()]
                }));
            }
        }
        scores
    }
}
