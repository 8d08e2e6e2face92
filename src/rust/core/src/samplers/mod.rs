//! Markov chain samplers, which know nothing of mediation.
pub mod forest;
