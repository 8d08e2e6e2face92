//! Sparse linear terms. A slope is zero or normal with one of three SDs, and each group of terms
//! learns the shares of these classes, so that a few large effects and many small ones both fit.
//!
//! A term may also act as a step. Trees can fit one too, but once a slope has taken most of it, no
//! move of a tree alone would be accepted.

use pulp::Simd;

use super::design::Part;
use super::forest::Rows;
use super::shares::{draw_class, Shares};
use super::tile::{with_simd, Dot, Tile};
use crate::numerics::random::{Draw, Stream};

/// Each class's SD, as a share of the largest.
pub const CLASS_SDS: [f64; 4] = [0.0, 0.1, 0.3, 1.0];

/// Steps lie within this many units of a term's centre.
const STEP_REACH: f32 = 1.6;
const FORM_PROPOSALS: usize = 3;

#[derive(Debug, Clone)]
pub struct Slope {
    pub term: usize,
    pub group: usize,
    pub class: u8,
    /// Zero for a straight line, and otherwise the place of a step.
    pub form: u8,
    pub value: f32,
}

#[derive(Debug, Clone)]
pub struct Slopes {
    pub slopes: Vec<Slope>,
    pub shares: Vec<Shares<4>>,
    step_chances: Vec<f64>,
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
                form: 0,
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
            step_chances: part.groups.iter().map(|group| group.step_chance).collect(),
            largest_sd: part.slope_sd,
        }
    }

    pub fn variance(&self, class: u8) -> f64 {
        (self.largest_sd * CLASS_SDS[usize::from(class)]).powi(2)
    }

    /// A form from the prior.
    pub fn draw_form(&self, group: usize, rng: &mut Stream) -> u8 {
        if rng.uniform() < self.step_chances[group] {
            1 + rng.index(u8::MAX.into()) as u8
        } else {
            0
        }
    }

    /// Moves the form of a slope whose part of the mean has been taken out of the residual, with the
    /// slope integrated out. Returns the form and its `products`.
    fn move_form(&self, slope: &Slope, rows: &Rows, rng: &mut Stream) -> (u8, [f64; 2]) {
        let score = |form| {
            (
                form,
                with_simd!(simd => products(simd, slope.term, form, rows)),
            )
        };
        if slope.class == 0 {
            return score(self.draw_form(slope.group, rng));
        }
        let variance = self.variance(slope.class);
        let evidence = |[squares, product]: [f64; 2]| {
            let spread = 1.0 + squares * variance;
            0.5 * (product * product * variance / spread - spread.ln())
        };
        let mut state = score(slope.form);
        for proposal in 0..FORM_PROPOSALS {
            let form = if proposal > 0 && state.0 > 0 {
                let place =
                    f64::from(state.0) + (30.0 * rng.uniform().powi(2) * rng.normal()).round();
                if (1.0..=f64::from(u8::MAX)).contains(&place) {
                    place as u8
                } else {
                    state.0
                }
            } else if proposal == 0 {
                self.draw_form(slope.group, rng)
            } else {
                break;
            };
            if form != state.0 {
                let proposed = score(form);
                if rng.accept(evidence(proposed.1) - evidence(state.1)) {
                    state = proposed;
                }
            }
        }
        state
    }

    /// Draws each form and class with the slope integrated out, then the slope, and last the shares.
    pub fn update(&mut self, rows: &mut Rows, rng: &mut Stream) {
        let variances = [0, 1, 2, 3].map(|class| self.variance(class));
        for index in 0..self.slopes.len() {
            self.slopes[index].add_to_residual(1.0, rows);
            let (form, [squares, score]) = self.move_form(&self.slopes[index], rows, rng);
            let slope = &mut self.slopes[index];
            let posterior = variances.map(|variance| variance / (1.0 + squares * variance));
            let mut weights = self.shares[slope.group].weights;
            for (class, weight) in weights.iter_mut().enumerate() {
                // The largest class has the largest exponent.
                let exponent = 0.5 * score * score * (posterior[class] - posterior[3]);
                *weight *= exponent.exp() / (1.0 + squares * variances[class]).sqrt();
            }
            (slope.form, slope.class) = (form, draw_class(&weights, rng));
            let variance = posterior[usize::from(slope.class)];
            slope.value = (score * variance + variance.sqrt() * rng.normal()) as f32;
            slope.add_to_residual(-1.0, rows);
        }
        for (group, shares) in self.shares.iter_mut().enumerate() {
            let members = self.slopes.iter().filter(|slope| slope.group == group);
            shares.resample(members.map(|slope| slope.class), rng);
        }
    }
}

impl Slope {
    fn add_to_residual(&self, sign: f32, rows: &mut Rows) {
        if self.class == 0 {
            return;
        }
        let (term, mut column) = (&rows.frame.terms[self.term], Tile::ZERO);
        with_simd!(simd => for (tile, residual) in rows.residual.iter_mut().enumerate() {
            fill_column(simd, &mut column, &term[tile], self.form, &rows.root[tile]);
            residual.add_scaled(simd, sign * self.value, &column);
        });
    }
}

/// Writes `root` times a term in this `form`. A step rises by two, and is about centred.
#[inline(always)]
pub fn fill_column<S: Simd>(simd: S, column: &mut Tile, term: &Tile, form: u8, root: &Tile) {
    if form == 0 {
        return column.set_product(simd, term, root);
    }
    let place = (f32::from(form) - 128.0) / 127.0;
    let cut = simd.splat_f32s(STEP_REACH * place);
    let (low, high) = (
        simd.splat_f32s(0.9 * place - 1.0),
        simd.splat_f32s(0.9 * place + 1.0),
    );
    column.update_vectors::<S>(
        #[inline(always)]
        |index, _| {
            let is_low = simd.less_than_f32s(term.vector::<S>(index), cut);
            simd.mul_f32s(
                simd.select_f32s_m32s(is_low, low, high),
                root.vector::<S>(index),
            )
        },
    );
}

/// A term's column times itself, and times the residual.
#[inline(always)]
fn products(simd: impl Simd, term: usize, form: u8, rows: &Rows) -> [f64; 2] {
    let (mut sums, mut column) = ([Dot::default(); 2], Tile::ZERO);
    for (tile, residual) in rows.residual.iter().enumerate() {
        fill_column(
            simd,
            &mut column,
            &rows.frame.terms[term][tile],
            form,
            &rows.root[tile],
        );
        sums[0].add(simd, &column, &column);
        sums[1].add(simd, &column, residual);
    }
    [sums[0].total(), sums[1].total()]
}
