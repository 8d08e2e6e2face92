//! The kept draws of one part's splines, and their form as plain numbers.
//!
//! Each draw is its number of splines, and then for each one its coefficient, its origin, its number
//! of factors, and each factor's term, kind and knot.

use pulp::Simd;

use super::{Kind, Splines};
use crate::samplers::forest::soft::{Frame, Tile};
use crate::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SplineDraws {
    numbers: Vec<f64>,
    /// Where each draw starts. A part that was stored without splines has none.
    starts: Vec<usize>,
}

impl SplineDraws {
    pub fn push(&mut self, splines: &Splines, part: usize) {
        let (space, start) = (&splines.space, self.numbers.len());
        self.starts.push(start);
        self.numbers.push(0.0);
        for spline in &splines.list {
            let (slot, factors) = (&space.slots[spline.shape.slot], spline.shape.factors());
            if slot.part == part {
                self.numbers[start] += 1.0;
                let head = [spline.value, slot.origin, factors.len() as f32];
                self.numbers.extend(head.map(f64::from));
                for factor in factors {
                    let (term, kind) = (space.knots[factor.axis].term, factor.kind as u8);
                    self.numbers
                        .extend([term as f64, kind.into(), space.knot(factor).into()]);
                }
            }
        }
    }

    /// Adds the draws of another chain.
    pub fn append(&mut self, other: &Self) {
        let offset = self.numbers.len();
        self.starts
            .extend(other.starts.iter().map(|start| start + offset));
        self.numbers.extend(&other.numbers);
    }

    pub fn into_numbers(self) -> Vec<f64> {
        self.numbers
    }

    pub fn from_numbers(numbers: Vec<f64>) -> Result<Self> {
        let (mut starts, mut rest) = (Vec::new(), &numbers[..]);
        while let [count, splines @ ..] = rest {
            starts.push(numbers.len() - rest.len());
            let end = (0..*count as usize).try_fold(splines, |rest, _| Some(split_first(rest)?.2));
            rest = end.ok_or_else(|| Error::Invalid("the stored splines are damaged".into()))?;
        }
        Ok(Self { numbers, starts })
    }

    /// Whether they fit this many draws, and frames with this many terms.
    pub fn is_intact(&self, draws: usize, terms: usize) -> bool {
        let fits = |own: &[f64]| (own[0] as usize) < terms && (own[1] as usize) < Kind::ALL.len();
        let mut splines = (0..self.starts.len()).flat_map(|draw| self.splines(draw));
        [0, draws].contains(&self.starts.len())
            && self.numbers.iter().all(|number| number.is_finite())
            && splines.all(|(_, factors)| factors.chunks_exact(3).all(fits))
    }

    /// Each spline's coefficient and origin, and the numbers of its factors.
    #[inline(always)]
    fn splines(&self, draw: usize) -> impl Iterator<Item = ([f32; 2], &[f64])> {
        let (count, mut rest) = self.starts.get(draw).map_or((0, &[][..]), |&start| {
            (self.numbers[start] as usize, &self.numbers[start + 1..])
        });
        (0..count).map_while(move |_| {
            let (head, factors, later) = split_first(rest)?;
            rest = later;
            Some((head, factors))
        })
    }

    /// For a frame of one tile, adds the splines to what multiplies the basis, and their origins'
    /// share to the `level`.
    #[inline(always)]
    pub fn add(&self, simd: impl Simd, draw: usize, frame: &Frame, [value, level]: [&mut Tile; 2]) {
        for ([coefficient, origin], factors) in self.splines(draw) {
            let mut product = Tile::ONE;
            for factor in factors.chunks_exact(3) {
                let values = &frame.terms[factor[0] as usize][0];
                Kind::ALL[factor[1] as usize].multiply(
                    simd,
                    &mut product,
                    values,
                    factor[2] as f32,
                );
            }
            value.add_scaled(simd, coefficient, &product);
            level.add_scaled(simd, coefficient * origin, &product);
        }
    }
}

/// The first spline's coefficient and origin, the numbers of its factors, and what follows them.
#[inline(always)]
fn split_first(numbers: &[f64]) -> Option<([f32; 2], &[f64], &[f64])> {
    let (&[coefficient, origin, degree], rest) = numbers.split_first_chunk()?;
    let (factors, later) = rest.split_at_checked((degree as usize).checked_mul(3)?)?;
    Some(([coefficient as f32, origin as f32], factors, later))
}
