//! What a fitted model must tell about people, a block of rows at a time, so that memory never
//! grows as rows x draws.

use std::ops::Range;

use super::sample::{Response, Sample};
use crate::models::chain::{Contrast, Grain, Node, People, Summary, World};
use crate::numerics::block::{Block, WIDTH};
use crate::{Result, Run};

/// A block has at most this many rows, and starts at a multiple of it.
pub const BLOCK_ROWS: usize = 128;

pub(super) const GRAIN: Grain = Grain {
    blocks: BLOCK_ROWS / WIDTH,
    draws: 256,
};

/// The mediator's node and the outcome's, and the people in the columns that those read.
pub type Nodes<'a> = (Vec<Box<dyn Node + 'a>>, People);

/// A fitted model bound to some people. Values are in standardised units, or are probabilities.
/// Draws come in order, chain after chain.
pub trait Posterior: Sync {
    fn people(&self) -> &Sample;

    fn draws(&self) -> usize;

    fn nodes(&self, run: &Run) -> Result<Nodes<'_>>;

    /// Each effect's summary, person after person, if the method has intervals of its own for
    /// individuals.
    fn own_effects(
        &self,
        _worlds: &[World],
        _contrasts: &[Contrast],
        _probability: f64,
        _run: &Run,
    ) -> Result<Option<Vec<Summary>>> {
        Ok(None)
    }

    /// Visits each draw of a response's mean given what precedes it, as observed, in each of `rows`.
    /// For the exposure it may instead visit the posterior mean alone.
    fn fitted(&self, response: Response, rows: Range<usize>, visit: &mut dyn FnMut(&[f32]));

    /// The posterior mean of what `fitted` visits.
    fn fitted_mean(&self, response: Response, rows: Range<usize>) -> Vec<f64> {
        let (mut sums, mut count) = (vec![0.0; rows.len()], 0.0);
        self.fitted(response, rows, &mut |draw| {
            sums.iter_mut()
                .zip(draw)
                .for_each(|(sum, &mean)| *sum += f64::from(mean));
            count += 1.0;
        });
        sums.iter().map(|sum| sum / count).collect()
    }
}

/// The rows of a forest's block that make one of the integrator's.
#[inline(always)]
pub(super) fn part(values: &[f32; BLOCK_ROWS], block: usize) -> &[f32; WIDTH] {
    &pulp::as_arrays(values).0[block]
}

#[inline(always)]
pub(super) fn widen(values: &[f32; WIDTH]) -> Block {
    let mut wide = [0.0; WIDTH];
    for row in 0..WIDTH {
        wide[row] = values[row].into();
    }
    wide
}

#[inline(always)]
pub(super) fn narrow(values: &Block) -> [f32; WIDTH] {
    let mut narrow = [0.0; WIDTH];
    for row in 0..WIDTH {
        narrow[row] = values[row] as f32;
    }
    narrow
}

/// Folds the blocks of `rows` rows in parallel.
pub(super) fn fold_blocks<T: Send>(
    run: &Run,
    rows: usize,
    start: impl Fn() -> T + Sync,
    add: impl Fn(&mut T, Range<usize>) -> Result<()> + Sync,
) -> Result<Vec<T>> {
    run.fold(rows, BLOCK_ROWS, start, add, |state| state)
}
