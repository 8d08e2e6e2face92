//! Evenly spread normal scores, for integrals that must be precise for each person.

use crate::numerics::block::Block;
use crate::numerics::random::{Draw, Stream};
use crate::numerics::special::normal_quantile;

pub(super) const POINTS: usize = 4096;

/// The step of each slot's Kronecker sequence is the root of a prime.
fn steps() -> impl Iterator<Item = f64> {
    let is_prime = |&number: &u32| (2..number).all(|factor| number % factor != 0);
    (2..).filter(is_prime).map(|prime| f64::from(prime).sqrt())
}

/// Each slot's step and present rank. From a random start, an average over them has no bias.
pub(super) struct Sequences(Vec<(f64, f64)>);

impl Sequences {
    pub fn shifted(slots: usize, rng: &mut Stream) -> Self {
        Self(
            steps()
                .take(slots)
                .map(|step| (step, rng.uniform()))
                .collect(),
        )
    }

    pub fn next_block(&mut self, slot: usize) -> Block {
        let (step, rank) = &mut self.0[slot];
        std::array::from_fn(|_| {
            *rank = (*rank + *step).fract();
            normal_quantile(rank.max(1e-12))
        })
    }
}

/// The same sequences from a fixed start, each point followed by
/// its mirror image. Any short run of it is spread evenly too.
pub(super) struct Points(Vec<Vec<f64>>);

impl Points {
    /// The first `count` points, which repeat.
    pub fn new(slots: usize, count: usize) -> Self {
        let sequence = |step: f64| {
            let score = |index: usize| normal_quantile(((index as f64 + 0.5) * step).fract());
            let pairs = (0..count.div_ceil(2)).map(score);
            pairs.flat_map(|score| [score, -score]).collect()
        };
        Self(steps().take(slots).map(sequence).collect())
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
