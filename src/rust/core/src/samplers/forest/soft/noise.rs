//! The errors of a continuous response: normal or Student's t, with a variance that may differ
//! between rows. The precision is a product of a few stumps (after Pratola et al. 2020), each of
//! which is switched off unless the data call for it.

use pulp::Simd;
use rand::Rng;
use statrs::function::gamma::ln_gamma;

use super::design::Frame;
use super::tile::{to_column, values_of, with_simd, Column, Dot, Tile, TILE};
use crate::numerics::random::{Draw, Stream};
use crate::numerics::simd::vectorised;

pub const STUMPS: usize = 6;
const STUMP_PROPOSALS: usize = 8;
/// The prior probability that a stump is on.
pub const STUMP_CHANCE: f64 = 0.05;
/// The shape and the rate of the gamma prior on a stump's two factors.
pub const FACTOR_SHAPE: f64 = 4.0;
/// Added to each squared error, so that no precision grows without limit where the response is
/// constant, as when nobody unexposed has any of the mediator.
const LEAST_SQUARE: f32 = 1e-5;

#[derive(Debug, Clone, Copy)]
pub struct Stump {
    pub axis: usize,
    pub cut: f32,
    /// What the precision is multiplied by, at most and above the cut.
    pub factors: [f32; 2],
}

impl Stump {
    pub const NUMBERS: usize = 4;
    pub const OFF: Self = Self {
        axis: 0,
        cut: 0.0,
        factors: [1.0; 2],
    };

    pub fn to_numbers(self) -> [f64; Self::NUMBERS] {
        [self.axis as f32, self.cut, self.factors[0], self.factors[1]].map(f64::from)
    }

    #[inline(always)]
    pub fn from_numbers(numbers: &[f64]) -> Self {
        Self {
            axis: numbers[0] as usize,
            cut: numbers[1] as f32,
            factors: [numbers[2] as f32, numbers[3] as f32],
        }
    }

    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.factors != Self::OFF.factors
    }

    #[inline(always)]
    pub fn multiply(&self, out: &mut Tile, frame: &Frame, tile: usize) {
        if self.is_on() {
            let (axis, cut, [below, above]) = (frame.axes[self.axis][tile], self.cut, self.factors);
            out.update(|row, value| value * if axis[row] > cut { above } else { below });
        }
    }

    fn multiply_column(&self, column: &mut [Tile], frame: &Frame) {
        vectorised!(for (tile, values) in column.iter_mut().enumerate() {
            self.multiply(values, frame, tile);
        });
    }
}

#[derive(Debug, Clone)]
pub struct Noise {
    /// The precision before the stumps' factors.
    pub precision: f64,
    pub stumps: [Stump; STUMPS],
    variance_prior: [f64; 2],
    axes: Vec<usize>,
    df: f64,
    /// One for each row, and zero in the padding.
    present: Column,
    /// Each row's latent precision under Student's t.
    latent: Column,
    /// Each squared error times its precision.
    squares: Column,
}

/// The number of rows on one side of a cut, and the sum of their `squares`.
type Side = [f64; 2];

impl Noise {
    pub fn new(rows: usize, variance_prior: [f64; 2], axes: &[usize], df: f64) -> Self {
        let present = to_column((0..rows).map(|_| 1.0));
        Self {
            precision: 1.0,
            stumps: [Stump::OFF; STUMPS],
            variance_prior,
            axes: axes.to_vec(),
            df,
            latent: present.clone(),
            squares: present.clone(),
            present,
        }
    }

    /// Each row's precision, leaving the latent ones aside.
    pub fn precisions(&self, frame: &Frame) -> Column {
        let overall = |present: &Tile| Tile::from_fn(|row| present[row] * self.precision as f32);
        let mut column: Column = self.present.iter().map(overall).collect();
        for stump in &self.stumps {
            stump.multiply_column(&mut column, frame);
        }
        column
    }

    /// Updates everything given the `errors`, and writes one over each row's SD to `whitener`.
    pub fn update(
        &mut self,
        frame: &Frame,
        errors: &[Tile],
        whitener: &mut [Tile],
        rng: &mut Stream,
    ) {
        self.squares = self.precisions(frame);
        for (squares, errors) in self.squares.iter_mut().zip(errors) {
            squares.update(|row, value| value * (errors[row] * errors[row] + LEAST_SQUARE));
        }
        if self.df.is_finite() {
            self.update_latent(frame.rows, rng);
        }
        if !self.axes.is_empty() {
            (0..STUMPS).for_each(|index| self.update_stump(index, frame, rng));
        }
        let [shape, scale] = self.variance_prior;
        let squares = self.sum_of_squares() / self.precision;
        self.precision = rng.gamma(shape + 0.5 * frame.rows as f64) / (scale + 0.5 * squares);
        let precisions = self.precisions(frame);
        for ((whitener, precision), latent) in whitener.iter_mut().zip(precisions).zip(&self.latent)
        {
            whitener.set(|row| (precision[row] * latent[row]).sqrt());
        }
    }

    fn update_latent(&mut self, rows: usize, rng: &mut Stream) {
        let gamma = rand_distr::Gamma::new(0.5 * (self.df + 1.0), 2.0).expect("df is positive");
        let draw = |square| rng.sample(gamma) / (self.df + square);
        self.latent = to_column(values_of(&self.squares, rows).map(draw));
        for (squares, latent) in self.squares.iter_mut().zip(&self.latent) {
            squares.update(|row, value| value * latent[row]);
        }
    }

    /// A cut from the prior, which puts it at the value of a random row.
    pub fn draw_cut(&self, frame: &Frame, rng: &mut Stream) -> (usize, f32) {
        let axis = self.axes[rng.index(self.axes.len())];
        (axis, random_value(frame, axis, rng))
    }

    /// Moves a stump with its factors integrated out, and then draws them. One that is off proposes
    /// to be on; one that is on proposes equally to be off or elsewhere, and then tries other cuts.
    fn update_stump(&mut self, index: usize, frame: &Frame, rng: &mut Stream) {
        let old = self.stumps[index];
        let factors = old.factors.map(f32::recip);
        Stump { factors, ..old }.multiply_column(&mut self.squares, frame);
        let total = self.sum_of_squares();
        let score = |place: Option<(usize, f32)>| {
            let Some((axis, cut)) = place else {
                // A stump that is off is twice as likely to propose the way back.
                return (None, (2.0 * (1.0 - STUMP_CHANCE)).ln() - 0.5 * total);
            };
            let above = with_simd!(simd => self.above(simd, &frame.axes[axis], cut));
            let sides = [
                [frame.rows as f64 - above[0], (total - above[1]).max(0.0)],
                above,
            ];
            let evidence: f64 = sides.map(log_evidence).iter().sum();
            (Some((axis, cut, sides)), STUMP_CHANCE.ln() + evidence)
        };
        let mut state = score(old.is_on().then_some((old.axis, old.cut)));
        let mut place = (!old.is_on() || rng.uniform() < 0.5).then(|| self.draw_cut(frame, rng));
        for _ in 0..STUMP_PROPOSALS {
            let proposed = score(place);
            if rng.accept(proposed.1 - state.1) {
                state = proposed;
            }
            let Some((axis, ..)) = state.0 else { break };
            place = Some((axis, random_value(frame, axis, rng)));
        }
        self.stumps[index] = state.0.map_or(Stump::OFF, |(axis, cut, sides)| {
            let factors = sides.map(|[count, squares]| {
                (rng.gamma(FACTOR_SHAPE + 0.5 * count) / (FACTOR_SHAPE + 0.5 * squares)) as f32
            });
            Stump { axis, cut, factors }
        });
        self.stumps[index].multiply_column(&mut self.squares, frame);
    }

    fn sum_of_squares(&self) -> f64 {
        let mut sum = Dot::default();
        with_simd!(simd => for squares in &self.squares {
            sum.add(simd, squares, &Tile::ONE);
        });
        sum.total()
    }

    #[inline(always)]
    fn above(&self, simd: impl Simd, axis: &[Tile], cut: f32) -> Side {
        let mut sums = [Dot::default(); 2];
        for ((axis, present), squares) in axis.iter().zip(&self.present).zip(&self.squares) {
            let is_above = Tile::from_fn(|row| if axis[row] > cut { 1.0 } else { 0.0 });
            sums[0].add(simd, &is_above, present);
            sums[1].add(simd, &is_above, squares);
        }
        [sums[0].total(), sums[1].total()]
    }
}

fn random_value(frame: &Frame, axis: usize, rng: &mut Stream) -> f32 {
    let row = rng.index(frame.rows);
    frame.axes[axis][row / TILE][row % TILE]
}

fn log_evidence([count, squares]: Side) -> f64 {
    let shape = FACTOR_SHAPE + 0.5 * count;
    FACTOR_SHAPE * FACTOR_SHAPE.ln() - ln_gamma(FACTOR_SHAPE) + ln_gamma(shape)
        - shape * (FACTOR_SHAPE + 0.5 * squares).ln()
}
