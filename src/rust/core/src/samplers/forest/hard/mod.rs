//! Forests of trees with hard splits and constant leaves, for a Gaussian or a probit response.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod chain;
mod kernel;
mod masks;
#[cfg(test)]
mod tests;
mod trees;

pub use chain::{HardChain, Noise, Settings};
pub use masks::{add_where, Masks, RowSet, BLOCK};
