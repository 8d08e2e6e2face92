//! Products of a few lines, hinges and steps, as in multivariate adaptive regression splines. The
//! data choose how many there are.
//!
//! Where the signal is strong, trees freeze: each is moved with the others' leaves held fixed, so
//! none can give up what it has fitted, and each chain keeps its own rough copy of the truth.
//! Splines are moved with every linear coefficient integrated out, and leave the trees little to do.

mod factor;
mod library;
mod moves;
mod search;
mod space;
mod stored;

use std::sync::Arc;

pub use factor::{Factor, Kind};
pub use library::Library;
pub use moves::Mover;
pub use space::{Census, Space};
pub use stored::SplineDraws;

use super::shares::draw_class;
use crate::numerics::random::Stream;

pub const MOST_FACTORS: usize = 4;
/// The prior gives no weight to more splines than this, in all parts together.
pub const MOST_SPLINES: usize = 150;
/// The prior SDs that a coefficient may have, in its spline's `unit`, and their chances.
pub const CLASS_SDS: [f64; 4] = [0.1, 0.3, 1.0, 3.0];
pub const CLASS_CHANCES: [f64; 4] = [0.1, 0.3, 0.45, 0.15];

/// All of a spline but its coefficient. The order of its factors does not matter.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Shape {
    /// Which of the space's slots it is in.
    pub slot: usize,
    degree: usize,
    factors: [Factor; MOST_FACTORS],
}

impl Shape {
    /// Without factors yet.
    pub fn new(slot: usize) -> Self {
        Self {
            slot,
            ..Self::default()
        }
    }

    pub fn factors(&self) -> &[Factor] {
        &self.factors[..self.degree]
    }

    /// There must be room for another factor.
    pub fn with(mut self, factor: Factor) -> Self {
        self.factors[self.degree] = factor;
        self.degree += 1;
        self
    }

    fn without(mut self, index: usize) -> Self {
        self.degree -= 1;
        self.factors[index] = self.factors[self.degree];
        self.factors[self.degree] = Factor::default();
        self
    }

    /// In how many orders its factors can stand.
    fn orders(&self) -> f64 {
        (1..=self.degree).product::<usize>() as f64
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Spline {
    pub shape: Shape,
    pub class: u8,
    /// The SD of the part's large slopes, divided by the product's root mean square if that is over
    /// one. Otherwise a product of lines could be huge where nobody has the other exposure.
    pub unit: f64,
    pub value: f32,
}

impl Spline {
    /// The coefficient's prior precision.
    pub fn precision(&self) -> f64 {
        (self.unit * CLASS_SDS[usize::from(self.class)]).powi(-2)
    }
}

/// One chain's splines, in all its parts.
#[derive(Debug, Clone)]
pub struct Splines {
    pub space: Arc<Space>,
    pub list: Vec<Spline>,
    /// Fixed, as `moves` is, while draws are kept.
    pub library: Arc<Library>,
    /// How many moves a sweep makes.
    pub moves: usize,
    /// The shapes held during this stage of the warm-up.
    pub seen: Vec<Shape>,
}

impl Splines {
    pub fn new(space: Space) -> Self {
        Self {
            list: Vec::new(),
            library: Arc::default(),
            moves: moves_for(&space, 0),
            space: Arc::new(space),
            seen: Vec::new(),
        }
    }

    /// Notes the present shapes for the next library, and suits the number of moves to them.
    pub fn adapt(&mut self) {
        self.seen.extend(self.list.iter().map(|own| own.shape));
        self.moves = moves_for(&self.space, self.list.len());
    }

    /// Draws each class given its coefficient.
    pub fn update_classes(&mut self, rng: &mut Stream) {
        for spline in &mut self.list {
            let precision = |class: usize| (spline.unit * CLASS_SDS[class]).powi(-2);
            let weights: [f64; 4] = std::array::from_fn(|class| {
                // The widest class has the largest exponent.
                let exponent = f64::from(spline.value).powi(2) * (precision(3) - precision(class));
                CLASS_CHANCES[class] * precision(class).sqrt() * (0.5 * exponent).exp()
            });
            spline.class = draw_class(&weights, rng);
        }
    }
}

/// With many predictors the rest of a sweep is slow, and more moves cost little beside it.
fn moves_for(space: &Space, splines: usize) -> usize {
    2 + space.knots.len().min(100) / 3 + 3 * splines
}
