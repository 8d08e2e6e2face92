//! Samplers and g-computation for Bayesian causal mediation analysis.
//!
//! Imports point one way: `models` use `samplers`, and both use `run` and `numerics`.
//! Nothing here prints, knows of R, or has a default that a user could set.

mod error;
pub mod models;
pub mod numerics;
mod run;
pub mod samplers;
pub mod shapley;
#[cfg(test)]
mod testing;

pub use error::{Error, Result};
pub use run::{Progress, Run};
