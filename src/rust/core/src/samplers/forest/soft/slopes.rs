//! Sparse linear terms. A slope is zero or normal with one of three SDs, and each group of terms
//! learns the shares of these classes, so that a few large effects and many small ones both fit.
//!
//! A term may also act as a step, in a product or in a ridge. Trees can fit those too, but seldom
//! find them: once a slope has taken most of a step, and where neither factor of a product matters
//! alone, no single move of a tree is accepted.

use pulp::Simd;

use super::design::{Part, TermGroup};
use super::forest::Rows;
use super::forms::Form;
use super::shares::{draw_class, Shares};
use super::terms::Terms;
use super::tile::{with_simd, Dot, Tile};
use crate::numerics::random::{Draw, Stream};

/// Each class's SD, as a share of the largest.
pub const CLASS_SDS: [f64; 4] = [0.0, 0.1, 0.3, 1.0];
/// Of more slopes than this, a sweep tries only a share of those that are zero, but at least a fifth.
const SLOPES_TRIED: f64 = 30.0;

#[derive(Debug, Clone)]
pub struct Slope {
    pub group: usize,
    pub class: u8,
    pub form: Form,
    pub value: f32,
}

#[derive(Debug, Clone)]
pub struct Slopes {
    pub slopes: Vec<Slope>,
    pub shares: Vec<Shares<4>>,
    pub terms: Terms,
    groups: Vec<TermGroup>,
    largest_sd: f64,
    /// The chance of trying a slope that is zero. To keep the balance, a slope that is drawn to be
    /// zero becomes so with the same chance.
    pub turnover: f64,
}

impl Slopes {
    pub fn new(part: &Part) -> Self {
        let mut slopes = Vec::new();
        for (group, members) in part.groups.iter().enumerate() {
            slopes.extend(members.terms.iter().map(|_| Slope {
                group,
                class: 0,
                form: Form::default(),
                value: 0.0,
            }));
        }
        Self {
            turnover: (SLOPES_TRIED / slopes.len() as f64).clamp(0.2, 1.0),
            slopes,
            shares: part
                .groups
                .iter()
                .map(|group| Shares::new(group.shapes))
                .collect(),
            terms: Terms::new(part),
            groups: part.groups.clone(),
            largest_sd: part.slope_sd,
        }
    }

    pub fn variance(&self, class: u8) -> f64 {
        (self.largest_sd * CLASS_SDS[usize::from(class)]).powi(2)
    }

    /// A form from the prior.
    pub fn draw_form(&self, group: usize, rng: &mut Stream) -> Form {
        let TermGroup { terms, forms, .. } = &self.groups[group];
        forms.draw(terms.len(), rng)
    }

    /// Moves the form of a slope whose part of the mean has been taken out of the residual, with the
    /// slope integrated out. Returns the form and its `products`.
    fn move_form(&self, index: usize, rows: &Rows, rng: &mut Stream) -> (Form, [f64; 2]) {
        let slope = &self.slopes[index];
        let score = |form| {
            (
                form,
                with_simd!(simd => self.products(simd, (index, form), rows)),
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
        let forms = &self.groups[slope.group].forms;
        for proposal in 0..=forms.refinements() {
            let form = match proposal {
                0 => self.draw_form(slope.group, rng),
                _ => forms.refine(state.0, rng),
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
            let may_turn = rng.uniform() < self.turnover;
            if self.slopes[index].class == 0 && !may_turn {
                continue;
            }
            self.add_to_residual(index, 1.0, rows);
            let (form, [squares, score]) = self.move_form(index, rows, rng);
            let slope = &mut self.slopes[index];
            let posterior = variances.map(|variance| variance / (1.0 + squares * variance));
            let mut weights = self.shares[slope.group].weights;
            for (class, weight) in weights.iter_mut().enumerate() {
                // The largest class has the largest exponent.
                let exponent = 0.5 * score * score * (posterior[class] - posterior[3]);
                *weight *= exponent.exp() / (1.0 + squares * variances[class]).sqrt();
            }
            slope.form = form;
            match draw_class(&weights, rng) {
                0 if !may_turn => (),
                class => slope.class = class,
            }
            let variance = posterior[usize::from(slope.class)];
            slope.value = (score * variance + variance.sqrt() * rng.normal()) as f32;
            self.add_to_residual(index, -1.0, rows);
        }
        for (group, shares) in self.shares.iter_mut().enumerate() {
            let members = self.slopes.iter().filter(|slope| slope.group == group);
            shares.resample(members.map(|slope| slope.class), rng);
        }
    }

    fn add_to_residual(&self, index: usize, sign: f32, rows: &mut Rows) {
        let (slope, mut column) = (&self.slopes[index], Tile::ZERO);
        if slope.class == 0 {
            return;
        }
        with_simd!(simd => for (tile, residual) in rows.residual.iter_mut().enumerate() {
            let place = (rows.frame, tile);
            self.terms.fill(simd, &mut column, (index, slope.form), place, &rows.root[tile]);
            residual.add_scaled(simd, sign * slope.value, &column);
        });
    }

    /// A slope's column in some form times itself, and times the residual.
    #[inline(always)]
    fn products(&self, simd: impl Simd, slope: (usize, Form), rows: &Rows) -> [f64; 2] {
        let (mut sums, mut column) = ([Dot::default(); 2], Tile::ZERO);
        for (tile, residual) in rows.residual.iter().enumerate() {
            let place = (rows.frame, tile);
            self.terms
                .fill(simd, &mut column, slope, place, &rows.root[tile]);
            sums[0].add(simd, &column, &column);
            sums[1].add(simd, &column, residual);
        }
        [sums[0].total(), sums[1].total()]
    }
}
