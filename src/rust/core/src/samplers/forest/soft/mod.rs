//! Varying-coefficient regression by soft trees (Linero and Yang 2018).
//!
//! The mean is a sum of *parts*. Each is a known basis, such as the product of two inputs, times an
//! intercept, sparse linear terms, splines and a forest with a learned scale.

mod chain;
mod collapsed;
mod curve;
mod design;
mod equations;
mod forest;
mod forms;
mod gates;
mod joint;
mod noise;
mod shares;
mod slopes;
mod splines;
mod stored;
mod tails;
mod team;
mod terms;
#[cfg(test)]
mod tests;
mod tile;
mod twins;

pub use chain::Chain;
pub use design::{Basis, Design, Errors, Frame, Part, TermGroup};
pub use forms::{Forms, SCORE_TERMS};
pub use splines::SplineDraws;
pub use stored::{Draws, PartDraws, Section, Workspace};
pub use tails::Tails;
pub use team::Team;
pub use terms::Terms;
pub(crate) use tile::with_simd;
pub use tile::{to_column, values_of, Column, Tile, TILE};
