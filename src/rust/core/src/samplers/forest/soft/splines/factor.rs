//! One factor of a spline: a line, a hinge or a step in one predictor.

use pulp::Simd;

use crate::samplers::forest::soft::Tile;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// One above the knot, and otherwise zero.
    #[default]
    Above,
    Below,
    /// Their difference.
    Sign,
    /// The distance above the knot, and otherwise zero.
    Rise,
    Fall,
    /// Their difference.
    Line,
}

impl Kind {
    pub const ALL: [Self; 6] = [
        Self::Above,
        Self::Below,
        Self::Sign,
        Self::Rise,
        Self::Fall,
        Self::Line,
    ];
    /// The first kinds, which are all that a predictor with two values needs.
    pub const STEPS: usize = 3;

    /// The factor's level and its slope in the distance from the knot, below the knot and above it.
    #[inline(always)]
    pub fn pieces(self) -> [[f32; 2]; 2] {
        match self {
            Self::Above => [[0.0, 0.0], [1.0, 0.0]],
            Self::Below => [[1.0, 0.0], [0.0, 0.0]],
            Self::Sign => [[-1.0, 0.0], [1.0, 0.0]],
            Self::Rise => [[0.0, 0.0], [0.0, 1.0]],
            Self::Fall => [[0.0, -1.0], [0.0, 0.0]],
            Self::Line => [[0.0, 1.0], [0.0, 1.0]],
        }
    }

    /// Multiplies `column` by the factor in these `values`.
    #[inline(always)]
    pub fn multiply<S: Simd>(self, simd: S, column: &mut Tile, values: &Tile, knot: f32) {
        let ([below, above], knot) = (self.pieces(), simd.splat_f32s(knot));
        let levels = [simd.splat_f32s(below[0]), simd.splat_f32s(above[0])];
        let slopes = [simd.splat_f32s(below[1]), simd.splat_f32s(above[1])];
        column.update_vectors::<S>(
            #[inline(always)]
            |index, product| {
                let value = values.vector::<S>(index);
                let is_above = simd.less_than_f32s(knot, value);
                let level = simd.select_f32s_m32s(is_above, levels[1], levels[0]);
                let slope = simd.select_f32s_m32s(is_above, slopes[1], slopes[0]);
                let rise = simd.mul_f32s(slope, simd.sub_f32s(value, knot));
                simd.mul_f32s(product, simd.add_f32s(level, rise))
            },
        );
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Factor {
    pub axis: usize,
    pub kind: Kind,
    /// Which of the predictor's cuts the knot is at.
    pub place: u8,
}
