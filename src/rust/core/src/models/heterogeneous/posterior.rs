//! What a fitted model must tell about people, a block of rows at a time, so that memory never
//! grows as rows x draws.

use std::ops::Range;

use super::People;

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
}
