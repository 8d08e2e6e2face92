//! Sums of regression trees (Chipman, George and McCulloch 2010).
//!
//! Hard and soft trees share their structure, prior, moves and storage. A kernel adds the leaves:
//! it scores a `Proposal` against the data and draws the leaf values.

mod bins;
mod draws;
pub mod hard;
mod moves;
mod prior;
pub mod probit;
pub mod soft;
mod tree;
mod weights;

pub use bins::{Bins, Cuts};
pub use draws::{ForestDraws, StoredTree};
pub use moves::{Move, Proposal};
pub use prior::TreePrior;
pub use tree::{Node, Rule, Tree, MOST_LEAVES};
pub use weights::SplitWeights;
