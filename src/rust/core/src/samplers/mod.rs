//! Markov chain samplers, which know nothing of mediation.
pub mod forest;
pub mod nuts;
mod schedule;

pub use schedule::Schedule;
