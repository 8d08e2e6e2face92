//! The mediation models: their posteriors and their potential outcomes.
pub mod chain;
pub mod heterogeneous;
pub mod regression;
