//! A fixed number of rows in single precision: the unit of every soft-tree kernel.
//!
//! A tree's leaves fit in the fastest cache for one tile, whatever the number of rows.

use std::ops::{Deref, DerefMut};

pub const TILE: usize = 128;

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

    #[inline(always)]
    pub fn add_scaled(&mut self, scale: f32, other: &Self) {
        self.update(|row, value| value + scale * other[row]);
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
pub struct Dot([f64; 8]);

impl Dot {
    #[inline(always)]
    pub fn add(&mut self, left: &Tile, right: &Tile) {
        for lane in 0..8 {
            let product = |step: usize| left[8 * step + lane] * right[8 * step + lane];
            let four = |step| {
                (product(step) + product(step + 1)) + (product(step + 2) + product(step + 3))
            };
            self.0[lane] += f64::from((four(0) + four(4)) + (four(8) + four(12)));
        }
    }

    #[inline(always)]
    pub fn total(&self) -> f64 {
        let half = |lane: usize| self.0[lane] + self.0[lane + 4];
        (half(0) + half(2)) + (half(1) + half(3))
    }
}
