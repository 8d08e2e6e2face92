//! Each person's mediation effects, from forests for the mediator and the outcome.
//!
//! A fitted model, bound to some people, is a `Posterior`. Every summary is written once over it.

mod people;
mod posterior;

pub use people::{People, Variable};
pub use posterior::{Posterior, Response, BLOCK_ROWS};
