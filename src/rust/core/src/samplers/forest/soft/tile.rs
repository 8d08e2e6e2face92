//! A fixed number of rows in single precision: the unit of every soft-tree kernel.
//!
//! A tree's leaves fit in the fastest cache for one tile, whatever the number of rows.

use std::ops::{Deref, DerefMut};

use pulp::Simd;

pub const TILE: usize = 128;

/// Like `vectorised!`, and names the instruction set for kernels that spell out their vector
/// operations. The compiler does not find them reliably where tiles might overlap.
macro_rules! with_simd {
    ($simd:ident => $body:expr) => {
        match $crate::numerics::simd::arch() {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            pulp::Arch::V3($simd) => $simd.vectorize($crate::numerics::simd::once(
                #[inline(always)]
                || $body,
            )),
            _ => {
                let $simd = pulp::Scalar;
                $body
            }
        }
    };
}
pub(crate) use with_simd;

#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(align(64))]
pub struct Tile([f32; TILE]);

/// A value for each row, padded with zeros to whole tiles.
pub type Column = Vec<Tile>;

pub fn to_column(values: impl IntoIterator<Item = f64>) -> Column {
    let mut column = Column::new();
    for (row, value) in values.into_iter().enumerate() {
        if row % TILE == 0 {
            column.push(Tile::ZERO);
        }
        column[row / TILE][row % TILE] = value as f32;
    }
    column
}

/// The first `rows` values of a column.
pub fn values_of(column: &[Tile], rows: usize) -> impl Iterator<Item = f64> + '_ {
    let padded = column.iter().flat_map(|tile| tile.iter());
    padded.take(rows).map(|&value| value.into())
}

impl Tile {
    pub const ZERO: Self = Self([0.0; TILE]);
    pub const ONE: Self = Self([1.0; TILE]);

    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> f32) -> Self {
        let mut tile = Self::ZERO;
        tile.set(value);
        tile
    }

    #[inline(always)]
    pub fn set(&mut self, value: impl Fn(usize) -> f32) {
        self.update(|row, _| value(row));
    }

    /// Replaces each value by a function of its row and itself.
    #[inline(always)]
    pub fn update(&mut self, value: impl Fn(usize, f32) -> f32) {
        for row in 0..TILE {
            self.0[row] = value(row, self.0[row]);
        }
    }

    /// Like `update`, for each vector of rows.
    #[inline(always)]
    pub fn update_vectors<S: Simd>(&mut self, mut value: impl FnMut(usize, S::f32s) -> S::f32s) {
        for (index, vector) in S::as_mut_simd_f32s(&mut self.0).0.iter_mut().enumerate() {
            *vector = value(index, *vector);
        }
    }

    #[inline(always)]
    pub fn vector<S: Simd>(&self, index: usize) -> S::f32s {
        S::as_simd_f32s(&self.0).0[index]
    }

    #[inline(always)]
    pub fn add_scaled<S: Simd>(&mut self, simd: S, scale: f32, other: &Self) {
        let scale = simd.splat_f32s(scale);
        self.update_vectors::<S>(
            #[inline(always)]
            |index, value| simd.add_f32s(value, simd.mul_f32s(scale, other.vector::<S>(index))),
        );
    }

    /// Adds `sign` times each column times its coefficient.
    #[inline(always)]
    pub fn add_columns(
        &mut self,
        simd: impl Simd,
        sign: f32,
        columns: &[Self],
        coefficients: &[f32],
    ) {
        for (index, coefficient) in coefficients.iter().enumerate() {
            self.add_scaled(simd, sign * coefficient, &columns[index]);
        }
    }

    #[inline(always)]
    pub fn set_product<S: Simd>(&mut self, simd: S, left: &Self, right: &Self) {
        self.update_vectors::<S>(
            #[inline(always)]
            |index, _| simd.mul_f32s(left.vector::<S>(index), right.vector::<S>(index)),
        );
    }
}

impl Deref for Tile {
    type Target = [f32; TILE];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Tile {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// A dot product over many tiles: single precision within each, double precision across them, and
/// the same order of additions on every instruction set.
#[derive(Debug, Clone, Copy, Default)]
pub struct Dot([f64; 4]);

impl Dot {
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, left: &Tile, right: &Tile) {
        let mut sums = [0.0; TILE / 4];
        let vectors = S::as_mut_simd_f32s(&mut sums).0;
        let apart = vectors.len();
        for (first, sum) in vectors.iter_mut().enumerate() {
            *sum = simd.mul_f32s(left.vector::<S>(first), right.vector::<S>(first));
            for index in [first + apart, first + 2 * apart, first + 3 * apart] {
                let product = simd.mul_f32s(left.vector::<S>(index), right.vector::<S>(index));
                *sum = simd.add_f32s(*sum, product);
            }
        }
        let mut lanes = [0.0; 8];
        for lane in 0..8 {
            lanes[lane] = (sums[lane] + sums[lane + 8]) + (sums[lane + 16] + sums[lane + 24]);
        }
        for lane in 0..4 {
            self.0[lane] += f64::from(lanes[lane] + lanes[lane + 4]);
        }
    }

    #[inline(always)]
    pub fn total(&self) -> f64 {
        (self.0[0] + self.0[2]) + (self.0[1] + self.0[3])
    }
}

/// How many tiles `dot` sums in single precision.
pub const DOT_TILES: usize = 8;

/// Like `Dot`, and faster where whole columns are at hand.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, left: &[Tile], right: &[Tile]) -> f64 {
    let mut total = 0.0;
    for (left, right) in left.chunks(DOT_TILES).zip(right.chunks(DOT_TILES)) {
        let mut sums = [0.0; TILE / 4];
        let vectors = S::as_mut_simd_f32s(&mut sums).0;
        let apart = vectors.len();
        for (left, right) in left.iter().zip(right) {
            for quarter in 0..4 {
                for (first, sum) in vectors.iter_mut().enumerate() {
                    let index = first + quarter * apart;
                    let product = simd.mul_f32s(left.vector::<S>(index), right.vector::<S>(index));
                    *sum = simd.add_f32s(*sum, product);
                }
            }
        }
        let mut lanes = [0.0; 8];
        for lane in 0..8 {
            lanes[lane] = (sums[lane] + sums[lane + 8]) + (sums[lane + 16] + sums[lane + 24]);
        }
        let pair = |lane: usize| f64::from(lanes[lane] + lanes[lane + 4]);
        total += (pair(0) + pair(2)) + (pair(1) + pair(3));
    }
    total
}
