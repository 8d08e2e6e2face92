//! Turns a predictor in any units into an axis for trees and into linear terms.
//!
//! Soft trees are smooth along their axes, so the axis matters. It is linear in a symmetric
//! predictor and follows the ranks of a skewed one, and it stops short of outliers.

use crate::samplers::forest::soft::{to_column, Column};

const SEGMENTS: usize = 10;

/// Each predictor's terms, in the order of a frame.
#[derive(Debug, Clone, Copy)]
pub enum Term {
    /// The predictor itself.
    Linear,
    /// Its axis, which for a skewed predictor is much like its logarithm.
    Axis,
    /// The square of its axis, less the linear trend.
    Square,
}

impl Term {
    pub const COUNT: usize = 3;

    pub fn of(self, predictor: usize) -> usize {
        predictor * Self::COUNT + self as usize
    }
}

#[derive(Debug, Clone)]
pub struct Scaling {
    /// Evenly spaced quantiles of the distinct values.
    knots: [f64; SEGMENTS + 1],
    /// The centre and the unit of each term.
    standards: [[f64; 2]; Term::COUNT],
    /// The slope of the squared axis on the axis.
    trend: f64,
}

/// What the training values say of how to use a predictor.
#[derive(Debug, Clone, Copy)]
pub struct Usage {
    pub distinct: usize,
    /// Whether `Term::Axis` differs enough from `Term::Linear` to be worth a slope.
    pub is_bent: bool,
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn standard(values: &[f64]) -> [f64; 2] {
    let centre = mean(values.iter().copied());
    // Dividing first keeps the squares of huge or tiny units finite.
    let reach = values
        .iter()
        .fold(0.0, |most, x| (x - centre).abs().max(most));
    let sd = reach * mean(values.iter().map(|x| ((x - centre) / reach).powi(2))).sqrt();
    [centre, if sd > 0.0 { sd } else { 1.0 }]
}

/// How far `value` is from `low` to `high`, within [0, 1].
fn progress(value: f64, low: f64, high: f64) -> f64 {
    if high > low {
        ((value - low) / (high - low)).clamp(0.0, 1.0)
    } else {
        0.0
    }
}

impl Scaling {
    pub const NUMBERS: usize = SEGMENTS + 1 + 2 * Term::COUNT + 1;

    pub fn new(values: &[f64]) -> (Self, Usage) {
        let mut distinct = values.to_vec();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        let last = distinct.len() - 1;
        let knots = std::array::from_fn(|knot| {
            let position = (knot * last) as f64 / SEGMENTS as f64;
            let below = distinct[position as usize];
            below + position.fract() * (distinct[last.min(position as usize + 1)] - below)
        });
        let mut scaling = Self {
            knots,
            standards: [standard(values); Term::COUNT],
            trend: 0.0,
        };
        let axis: Vec<f64> = values.iter().map(|&value| scaling.axis(value)).collect();
        scaling.standards[Term::Axis as usize] = standard(&axis);
        let axis: Vec<f64> = axis.iter().map(|&x| scaling.term(Term::Axis, x)).collect();
        scaling.trend = mean(axis.iter().map(|z| z.powi(3)));
        let squares: Vec<f64> = axis.iter().map(|z| z * (z - scaling.trend)).collect();
        scaling.standards[Term::Square as usize] = standard(&squares);
        let products = values.iter().zip(&axis);
        let correlation = mean(products.map(|(&x, z)| scaling.term(Term::Linear, x) * z));
        if distinct.len() == 2 {
            // By its SD, a rare level would be expected to have a huge effect.
            scaling.standards[Term::Linear as usize][1] = 0.5 * (distinct[1] - distinct[0]);
        }
        let usage = Usage {
            distinct: distinct.len(),
            is_bent: distinct.len() > 2 && correlation < 0.97,
        };
        (scaling, usage)
    }

    fn axis(&self, value: f64) -> f64 {
        let [least, low, .., high, most] = self.knots;
        let spread = high - low;
        let linear = progress(value, least.max(low - spread), most.min(high + spread));
        let segment = self.knots[1..SEGMENTS]
            .iter()
            .filter(|&&knot| knot < value)
            .count();
        let within = progress(value, self.knots[segment], self.knots[segment + 1]);
        let rank = (segment as f64 + within) / SEGMENTS as f64;
        let skewness = (high - self.knots[SEGMENTS / 2]) - (self.knots[SEGMENTS / 2] - low);
        let weight = progress(skewness.abs(), 0.0, 0.5 * spread);
        linear + weight * (rank - linear)
    }

    fn term(&self, term: Term, value: f64) -> f64 {
        let [centre, unit] = self.standards[term as usize];
        (value - centre) / unit
    }

    /// The axis, and the terms. New people's terms stay within a quarter of the range beyond it.
    pub fn apply(&self, values: &[f64]) -> (Column, [Column; Term::COUNT]) {
        let [least, .., most] = self.knots;
        let margin = 0.25 * (most - least);
        let held = values
            .iter()
            .map(|x| x.max(least - margin).min(most + margin));
        let axis: Vec<f64> = values.iter().map(|&value| self.axis(value)).collect();
        let standardised = || axis.iter().map(|&x| self.term(Term::Axis, x));
        let terms = [
            to_column(held.map(|x| self.term(Term::Linear, x))),
            to_column(standardised()),
            to_column(standardised().map(|z| self.term(Term::Square, z * (z - self.trend)))),
        ];
        (to_column(axis), terms)
    }

    pub fn to_numbers(&self) -> Vec<f64> {
        [&self.knots, self.standards.as_flattened(), &[self.trend]].concat()
    }

    /// Reads `Self::NUMBERS` numbers.
    pub fn from_numbers(numbers: &[f64]) -> Self {
        let (knots, rest) = numbers.split_at(SEGMENTS + 1);
        Self {
            knots: std::array::from_fn(|knot| knots[knot]),
            standards: std::array::from_fn(|term| [rest[2 * term], rest[2 * term + 1]]),
            trend: rest[2 * Term::COUNT],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn axis_of(values: &[f64]) -> Vec<f64> {
        let (scaling, _) = Scaling::new(values);
        let scaling = Scaling::from_numbers(&scaling.to_numbers());
        values.iter().map(|&value| scaling.axis(value)).collect()
    }

    #[test]
    fn the_middle_half_keeps_its_room_under_skew_and_outliers() {
        let even: Vec<f64> = (0..=100).map(f64::from).collect();
        let skewed: Vec<f64> = even.iter().map(|x| (x / 5.0).exp()).collect();
        let slipped = [&even[..100], &[1e9]].concat();
        for values in [even, skewed, slipped] {
            let axis = axis_of(&values);
            assert!(axis[75] - axis[25] > 0.25);
            assert_eq!([axis[0], axis[100]], [0.0, 1.0]);
        }
    }

    #[test]
    fn two_values_lie_at_the_ends_and_a_constant_is_finite() {
        assert_eq!(axis_of(&[3.0, 3.0, 3.0, 7.0]), [0.0, 0.0, 0.0, 1.0]);
        let (_, terms) = Scaling::new(&[5.0; 4]).0.apply(&[5.0, 1e300]);
        assert!(terms.iter().all(|term| term[0][..2] == [0.0; 2]));
    }
}
