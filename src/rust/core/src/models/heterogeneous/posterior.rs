//! What a fitted model must tell about people, a block of rows at a time, so that memory never
//! grows as rows x draws.

use std::ops::Range;

use super::{effects, People, Request, Summary};
use crate::{Result, Run};

/// A block has at most this many rows, and starts at a multiple of it.
pub const BLOCK_ROWS: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Response {
    Exposure,
    Mediator,
    Outcome,
}

/// A fitted model bound to some people. Values are in standardised units, or are probabilities.
/// Draws come in order, chain after chain, and each slice has one value for each of `rows`.
pub trait Posterior: Sync {
    fn people(&self) -> &People;

    fn draws(&self) -> usize;

    /// Visits each draw of `E[Y(a, M(b)) | x]`, for the worlds `ab` = 00, 01, 10 and 11.
    fn potential_outcomes(&self, rows: Range<usize>, visit: &mut dyn FnMut([&[f32]; 4]));

    /// Visits each draw of a response's mean given what precedes it, as observed. For the exposure
    /// it may instead visit the posterior mean alone.
    fn fitted(&self, response: Response, rows: Range<usize>, visit: &mut dyn FnMut(&[f32]));

    /// Summarises each effect of each person, person after person, and shows `visit` the draws of
    /// `potential_outcomes` on the way.
    fn effects(
        &self,
        _run: &Run,
        rows: Range<usize>,
        request: &Request,
        visit: &mut dyn FnMut([&[f32]; 4]),
    ) -> Result<Vec<Summary>> {
        Ok(effects::summarise_draws(self, rows, request, visit))
    }
}

/// Folds the blocks of `rows` rows in parallel. The parts do not depend on the number of cores.
pub(super) fn fold_blocks<T: Send>(
    run: &Run,
    rows: usize,
    start: impl Fn() -> T + Sync,
    add: impl Fn(&mut T, Range<usize>) -> Result<()> + Sync,
) -> Result<Vec<T>> {
    const MOST_PARTS: usize = 16;
    let blocks = rows.div_ceil(BLOCK_ROWS);
    let parts = blocks.min(MOST_PARTS);
    run.map(parts, |part| {
        let mut state = start();
        for block in part * blocks / parts..(part + 1) * blocks / parts {
            let block = block * BLOCK_ROWS..rows.min((block + 1) * BLOCK_ROWS);
            add(&mut state, block.clone())?;
            run.advance(block.len())?;
        }
        Ok(state)
    })
}
