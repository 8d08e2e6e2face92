//! The structured model. With `u` the centred exposure, and each letter a part of a soft-tree
//! regression:
//!
//! ```text
//! m = a(x, ps) + u b(x) + error
//! y = c(x, ps, expected m, effect on m) + u d(x) + m e(x) + u m f(x) + g(x, u, m) + error
//! ```
//!
//! The origins of `u` and `m` in the terms of `b`, `d` and `e` are learned.
//! A continuous exposure adds curves in `u` to both. The mediator is integrated out in each draw.

mod agreement;
mod coding;
mod design;
mod fit;
mod model;
mod nodes;
mod posterior;
mod scaling;
mod score;

pub use coding::Coding;
pub use design::{PartPrior, Priors};
pub use fit::{fit, Fit, NoiseSummary, Settings};
pub use model::Model;
pub use posterior::Bound;
pub use scaling::Scaling;
