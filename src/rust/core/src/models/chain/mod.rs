//! G-computation, for every kind of fit: a chain of nodes, one integrator, and the reducers.
//!
//! The mediators are integrated out by closed forms, sums and quadrature. Only where that would
//! be too much work, or a term is not smooth, does it simulate, and then it measures its error.

mod averages;
mod effects;
mod equation;
mod first_sum;
mod individuals;
mod integrator;
mod linear;
mod node;
mod people;
mod plan;
mod points;
mod population;
mod recent;
mod simulation;
mod sizing;
mod sweep;
mod system;
mod world;

pub use averages::{group_means, Means};
pub(crate) use effects::moments;
pub use effects::{person_effects, weighted_sums, Contrast, Summary};
pub use equation::{Basis, Equation, Source};
pub use node::{Cursor, Degree, Grain, Node, Parents};
pub use people::People;
pub use population::{population_means, Limits};
pub use system::{Chain, Confounding};
pub use world::{Request, Twin, World};
