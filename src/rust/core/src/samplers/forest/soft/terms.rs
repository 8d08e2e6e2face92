//! The column that each of a part's slopes multiplies: a term, a step in it, or its product with
//! another. A byte, the slope's form, says which.

use std::ops::Range;

use pulp::Simd;

use super::design::{Forms, Frame, Part};
use super::tile::Tile;

/// Steps lie within this many units of a term's centre.
const STEP_REACH: f32 = 1.6;

#[derive(Debug, Clone)]
pub struct Terms {
    /// Each slope's term in the frame.
    pub list: Vec<usize>,
    /// The slopes of the group with `Forms::Products`. The form of one of them counts on, in a
    /// circle, to its partner. That of any other is zero for a line, or else the place of a step.
    pub paired: Range<usize>,
}

impl Terms {
    pub fn new(part: &Part) -> Self {
        let (mut list, mut paired) = (Vec::new(), 0..0);
        for group in &part.groups {
            if let Forms::Products = group.forms {
                paired = list.len()..list.len() + group.terms.len();
            }
            list.extend(&group.terms);
        }
        Self { list, paired }
    }

    /// Writes `root` times the column of a slope in this `form`, for one tile of the frame.
    #[inline(always)]
    pub fn fill<S: Simd>(
        &self,
        simd: S,
        column: &mut Tile,
        (slope, form): (usize, u8),
        (frame, tile): (&Frame, usize),
        root: &Tile,
    ) {
        let term = &frame.terms[self.list[slope]][tile];
        if self.paired.contains(&slope) {
            let place = (slope - self.paired.start + 1 + usize::from(form)) % self.paired.len();
            let partner = &frame.terms[self.list[self.paired.start + place]][tile];
            column.update_vectors::<S>(
                #[inline(always)]
                |index, _| {
                    let both = simd.mul_f32s(term.vector::<S>(index), partner.vector::<S>(index));
                    simd.mul_f32s(both, root.vector::<S>(index))
                },
            );
        } else if form == 0 {
            column.set_product(simd, term, root);
        } else {
            fill_step(simd, column, term, form, root);
        }
    }
}

/// A step rises by two, and is about centred.
#[inline(always)]
fn fill_step<S: Simd>(simd: S, column: &mut Tile, term: &Tile, form: u8, root: &Tile) {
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
