//! The probabilities of a few classes, under a Dirichlet prior.

use crate::numerics::random::{Draw, Stream};

#[derive(Debug, Clone)]
pub struct Shares<const K: usize> {
    shapes: [f64; K],
    /// Proportional to the probabilities.
    pub weights: [f64; K],
}

impl<const K: usize> Shares<K> {
    /// Starts at the prior mean. A class whose shape is zero never occurs.
    pub fn new(shapes: [f64; K]) -> Self {
        Self {
            shapes,
            weights: shapes,
        }
    }

    pub fn resample(&mut self, classes: impl Iterator<Item = u8>, rng: &mut Stream) {
        let mut shapes = self.shapes;
        classes.for_each(|class| shapes[usize::from(class)] += 1.0);
        self.weights = shapes.map(|shape| if shape > 0.0 { rng.gamma(shape) } else { 0.0 });
    }
}

/// Draws a class with probability proportional to its weight.
pub fn draw_class(weights: &[f64], rng: &mut Stream) -> u8 {
    let mut point = rng.uniform() * weights.iter().sum::<f64>();
    let passes = |weight: &f64| {
        point -= weight;
        point <= 0.0
    };
    weights.iter().position(passes).unwrap_or(weights.len() - 1) as u8
}
