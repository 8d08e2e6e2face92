//! The column that each of a part's slopes multiplies: a term, a step in it, its product with
//! another, or a ridge across several.

use std::ops::Range;

use pulp::Simd;

use super::design::{Frame, Part};
use super::forms::{Form, Forms, RIDGE_WIDTHS};
use super::gates::smoothstep;
use super::tile::Tile;
use crate::numerics::special::{exp, normal_cdf, LN_SQRT_TAU};

/// Steps lie within this many units of a term's centre.
const STEP_REACH: f32 = 1.6;

#[derive(Debug, Clone)]
pub struct Terms {
    /// Each slope's term in the frame.
    pub list: Vec<usize>,
    /// The slopes of the group of products. The place of each counts on, in a circle, to its partner.
    pub paired: Range<usize>,
    /// The slopes of the group of ridges.
    pub ridged: Range<usize>,
}

impl Terms {
    pub fn new(part: &Part) -> Self {
        let (mut list, mut paired, mut ridged) = (Vec::new(), 0..0, 0..0);
        for group in &part.groups {
            let slopes = list.len()..list.len() + group.terms.len();
            match group.forms {
                Forms::Products => paired = slopes,
                Forms::Ridges(_) => ridged = slopes,
                _ => (),
            }
            list.extend(&group.terms);
        }
        Self {
            list,
            paired,
            ridged,
        }
    }

    /// Where a slope's form starts among the stored bytes of a draw. Only a ridge needs more than one.
    #[inline(always)]
    pub fn form_start(&self, slope: usize) -> usize {
        let ridges_before = slope.min(self.ridged.end).saturating_sub(self.ridged.start);
        slope + ridges_before * (Form::BYTES - 1)
    }

    /// Writes `root` times the column of a slope in this `form`, for one tile of the frame.
    #[inline(always)]
    pub fn fill<S: Simd>(
        &self,
        simd: S,
        column: &mut Tile,
        (slope, form): (usize, Form),
        (frame, tile): (&Frame, usize),
        root: &Tile,
    ) {
        let term = &frame.terms[self.list[slope]][tile];
        if self.paired.contains(&slope) {
            let place =
                (slope - self.paired.start + 1 + usize::from(form.place)) % self.paired.len();
            let partner = &frame.terms[self.list[self.paired.start + place]][tile];
            column.update_vectors::<S>(
                #[inline(always)]
                |index, _| {
                    let both = simd.mul_f32s(term.vector::<S>(index), partner.vector::<S>(index));
                    simd.mul_f32s(both, root.vector::<S>(index))
                },
            );
        } else if self.ridged.contains(&slope) {
            *column = Tile::ZERO;
            let squares: f32 = form
                .weights
                .iter()
                .map(|&weight| f32::from(weight).powi(2))
                .sum();
            for (&term, weight) in self.list[self.ridged.clone()].iter().zip(form.weights) {
                let weight = f32::from(weight) / squares.sqrt().max(1.0);
                column.add_scaled(simd, weight, &frame.terms[term][tile]);
            }
            bend_into_ridge(column, form, root);
        } else if form.place == 0 {
            column.set_product(simd, term, root);
        } else {
            fill_step(simd, column, term, form, root);
        }
    }
}

#[inline(always)]
fn signed_place(form: Form) -> f32 {
    (f32::from(form.place) - 128.0) / 127.0
}

/// A soft step in a score, less its trend if the score were standard normal. Lines fit the trend,
/// and a ridge that competed with them for it would seldom be accepted.
#[inline(always)]
fn bend_into_ridge(score: &mut Tile, form: Form, root: &Tile) {
    let (cut, width) = (
        STEP_REACH * signed_place(form),
        RIDGE_WIDTHS[usize::from(form.width)],
    );
    let blur = f64::from(1.0 + width * width / 5.0).sqrt();
    let standard_cut = f64::from(cut) / blur;
    let level = normal_cdf(-standard_cut) as f32;
    let trend = (exp(-0.5 * standard_cut * standard_cut - LN_SQRT_TAU) / blur) as f32;
    let steepness = 0.5 / width;
    score.update(|row, score| {
        let step = smoothstep((score - cut) * steepness + 0.5);
        2.0 * (step - level - trend * score) * root[row]
    });
}

/// A step rises by two, and is about centred.
#[inline(always)]
fn fill_step<S: Simd>(simd: S, column: &mut Tile, term: &Tile, form: Form, root: &Tile) {
    let place = signed_place(form);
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
