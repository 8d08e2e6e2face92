//! Sparse linear terms. A slope is zero or normal with one of three SDs, and each group of terms
//! learns the shares of these classes, so that a few large effects and many small ones both fit.

use pulp::Simd;

use super::design::Part;
use super::forest::Rows;
use super::shares::{draw_class, Shares};
use super::tile::{with_simd, Dot, Tile};
use crate::numerics::random::{Draw, Stream};

/// Each class's SD, as a share of the largest.
pub const CLASS_SDS: [f64; 4] = [0.0, 0.1, 0.3, 1.0];

#[derive(Debug, Clone)]
pub struct Slope {
    pub term: usize,
    pub group: usize,
    pub class: u8,
    pub value: f32,
}

#[derive(Debug, Clone)]
pub struct Slopes {
    pub slopes: Vec<Slope>,
    pub shares: Vec<Shares<4>>,
    largest_sd: f64,
}

impl Slopes {
    pub fn new(part: &Part) -> Self {
        let mut slopes = Vec::new();
        for (group, members) in part.groups.iter().enumerate() {
            slopes.extend(members.terms.iter().map(|&term| Slope {
                term,
                group,
                class: 0,
                value: 0.0,
            }));
        }
        Self {
            slopes,
            shares: part
                .groups
                .iter()
                .map(|group| Shares::new(group.shapes))
                .collect(),
            largest_sd: part.slope_sd,
        }
    }

    pub fn variance(&self, class: u8) -> f64 {
        (self.largest_sd * CLASS_SDS[usize::from(class)]).powi(2)
    }

    /// Draws each class with its slope integrated out, then the slope, and last the shares.
    pub fn update(&mut self, rows: &mut Rows, rng: &mut Stream) {
        let variances = [0, 1, 2, 3].map(|class| self.variance(class));
        for slope in &mut self.slopes {
            let term = &rows.frame.terms[slope.term];
            let [squares, product] = with_simd!(simd => products(simd, term, rows));
            let score = product + squares * f64::from(slope.value);
            let posterior = variances.map(|variance| variance / (1.0 + squares * variance));
            let mut weights = self.shares[slope.group].weights;
            for (class, weight) in weights.iter_mut().enumerate() {
                // The largest class has the largest exponent.
                let exponent = 0.5 * score * score * (posterior[class] - posterior[3]);
                *weight *= exponent.exp() / (1.0 + squares * variances[class]).sqrt();
            }
            slope.class = draw_class(&weights, rng);
            let variance = posterior[usize::from(slope.class)];
            let value = (score * variance + variance.sqrt() * rng.normal()) as f32;
            if value != slope.value {
                with_simd!(simd => subtract(simd, value - slope.value, term, rows));
                slope.value = value;
            }
        }
        for (group, shares) in self.shares.iter_mut().enumerate() {
            let members = self.slopes.iter().filter(|slope| slope.group == group);
            shares.resample(members.map(|slope| slope.class), rng);
        }
    }
}

/// A term's column times itself, and times the residual.
#[inline(always)]
fn products(simd: impl Simd, term: &[Tile], rows: &Rows) -> [f64; 2] {
    let (mut sums, mut column) = ([Dot::default(); 2], Tile::ZERO);
    for (tile, residual) in rows.residual.iter().enumerate() {
        column.set_product(simd, &term[tile], &rows.root[tile]);
        sums[0].add(simd, &column, &column);
        sums[1].add(simd, &column, residual);
    }
    [sums[0].total(), sums[1].total()]
}

#[inline(always)]
fn subtract(simd: impl Simd, change: f32, term: &[Tile], rows: &mut Rows) {
    let mut column = Tile::ZERO;
    for (tile, residual) in rows.residual.iter_mut().enumerate() {
        column.set_product(simd, &term[tile], &rows.root[tile]);
        residual.add_scaled(simd, -change, &column);
    }
}
