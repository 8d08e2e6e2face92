//! Gibbs steps across parts, which can trade off against each other and one at a time move slowly.

use pulp::Simd;

use super::chain::{Chain, PartState, Phase};
use super::design::{Basis, Frame};
use super::slopes::Slopes;
use super::splines::Mover;
use super::tile::{with_simd, Tile};
use crate::numerics::random::{Draw, Stream};

/// A step costs the square of its size, so it takes a random few of the slopes without a family.
const MOST_JOINT_SLOPES: usize = 20;

/// One of a part's coefficients.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unknown {
    Offset,
    Intercept,
    Slope(usize),
    /// The number is among all parts' splines.
    Spline(usize),
    /// What the forest is multiplied by: the non-centred update of its scale (Yu and Meng 2011).
    Forest,
}

impl Chain<'_> {
    /// Moves the splines and draws their coefficients, together with the intercepts, the slopes that
    /// are not zero and the forests' multipliers. Then it draws the offsets, together with those
    /// coefficients of the first part, which has none.
    pub(super) fn update_jointly(&mut self, phase: Phase, rng: &mut Stream) {
        let mut unknowns = self.choose_unknowns(phase > Phase::Linear, rng);
        self.draw_with_splines(&mut unknowns, phase, rng);
        let has_offset = |part: &usize| self.design.parts[*part].offset_sd > 0.0;
        let shifted: Vec<usize> = (1..self.parts.len()).filter(has_offset).collect();
        if !shifted.is_empty() {
            unknowns.retain(|&(part, unknown)| part == 0 && !matches!(unknown, Unknown::Spline(_)));
            unknowns.extend(shifted.into_iter().map(|part| (part, Unknown::Offset)));
            self.draw_jointly(&unknowns, rng);
        }
    }

    fn draw_with_splines(
        &mut self,
        unknowns: &mut Vec<(usize, Unknown)>,
        phase: Phase,
        rng: &mut Stream,
    ) {
        let coefficients = (unknowns.iter())
            .map(|&(part, unknown)| self.value_and_precision(part, unknown, rng))
            .collect();
        let mut columns = vec![self.whitener.clone(); unknowns.len()];
        with_simd!(simd => for (column, unknown) in columns.iter_mut().zip(unknowns.chunks(1)) {
            for (tile, values) in column.chunks_mut(1).enumerate() {
                fill_columns(simd, &self.parts, self.frame, &self.whitener[tile], unknown, tile, values);
            }
        });
        let rows = [&self.whitener[..], &self.residual];
        let mut mover = Mover::new(&mut self.splines, self.frame, rows, columns, coefficients);
        if phase < Phase::Settling {
            mover.search(rng);
        }
        mover.make_moves(rng);
        let mut regression = mover.finish();
        unknowns.extend((0..self.splines.list.len()).map(|index| (0, Unknown::Spline(index))));
        self.move_twins(&mut regression, unknowns, rng);
        let values;
        (values, self.residual) = regression.draw(rng);
        self.set(unknowns, values);
        self.splines.update_classes(rng);
    }

    fn draw_jointly(&mut self, unknowns: &[(usize, Unknown)], rng: &mut Stream) {
        let (mut values, precisions): (Vec<f32>, Vec<f64>) = unknowns
            .iter()
            .map(|&(part, unknown)| self.value_and_precision(part, unknown, rng))
            .unzip();
        let mut columns = vec![Tile::ZERO; unknowns.len()];
        self.equations.reset(unknowns.len());
        with_simd!(simd => for (tile, residual) in self.residual.iter_mut().enumerate() {
            fill_columns(simd, &self.parts, self.frame, &self.whitener[tile], unknowns, tile, &mut columns);
            residual.add_columns(simd, 1.0, &columns, &values);
            self.equations.add(simd, &columns, residual);
        });
        self.equations.solve(|index| precisions[index]);
        self.equations.draw(&mut values, rng);
        with_simd!(simd => for (tile, residual) in self.residual.iter_mut().enumerate() {
            fill_columns(simd, &self.parts, self.frame, &self.whitener[tile], unknowns, tile, &mut columns);
            residual.add_columns(simd, -1.0, &columns, &values);
        });
        self.set(unknowns, values);
    }

    fn set(&mut self, unknowns: &[(usize, Unknown)], values: Vec<f32>) {
        for (&(part, unknown), value) in unknowns.iter().zip(values) {
            let state = &mut self.parts[part];
            match unknown {
                Unknown::Offset => state.offset = value,
                Unknown::Intercept => state.intercept = value,
                Unknown::Slope(index) => state.slopes.slopes[index].value = value,
                Unknown::Spline(index) => self.splines.list[index].value = value,
                Unknown::Forest => state.forest.rescale(value.into()),
            }
        }
    }

    fn choose_unknowns(&self, with_trees: bool, rng: &mut Stream) -> Vec<(usize, Unknown)> {
        let (mut unknowns, mut single) = (Vec::new(), Vec::new());
        for (part, state) in self.parts.iter().enumerate() {
            let slopes = state.slopes.slopes.iter().enumerate();
            for (index, _) in slopes.filter(|(_, slope)| slope.class > 0) {
                let has_family = self.families.iter().any(|own| own.contains(&(part, index)));
                let list = if has_family {
                    &mut unknowns
                } else {
                    &mut single
                };
                list.push((part, Unknown::Slope(index)));
            }
        }
        while single.len() > MOST_JOINT_SLOPES {
            single.swap_remove(rng.index(single.len()));
        }
        unknowns.extend(single);
        for (index, part) in self.design.parts.iter().enumerate() {
            if let Basis::Product(_) = part.basis {
                unknowns.push((index, Unknown::Intercept));
            }
            if with_trees {
                unknowns.push((index, Unknown::Forest));
            }
        }
        unknowns
    }

    fn value_and_precision(&self, part: usize, unknown: Unknown, rng: &mut Stream) -> (f32, f64) {
        let (state, part) = (&self.parts[part], &self.design.parts[part]);
        match unknown {
            Unknown::Offset => (state.offset, part.offset_sd.powi(-2)),
            Unknown::Intercept => (state.intercept, part.intercept_sd.powi(-2)),
            Unknown::Slope(index) => {
                let slope = &state.slopes.slopes[index];
                (slope.value, state.slopes.variance(slope.class).recip())
            }
            Unknown::Spline(_) => unreachable!("a mover knows the splines' priors"),
            Unknown::Forest => {
                // A Cauchy variable is normal given a gamma precision, which is drawn here.
                let square = (state.forest.scale / part.forest_scale).powi(2);
                (1.0, square * 2.0 * rng.exponential() / (1.0 + square))
            }
        }
    }
}

#[inline(always)]
fn fill_columns(
    simd: impl Simd,
    parts: &[PartState],
    frame: &Frame,
    whitener: &Tile,
    unknowns: &[(usize, Unknown)],
    tile: usize,
    columns: &mut [Tile],
) {
    for (column, &(part, unknown)) in columns.iter_mut().zip(unknowns) {
        let (state, root) = (&parts[part], &parts[part].root[tile]);
        let Slopes { slopes, terms, .. } = &state.slopes;
        match unknown {
            Unknown::Offset => {
                *column = state.forest.fit[tile];
                column.add_scaled(simd, state.intercept, whitener);
                let mut term = Tile::ZERO;
                for (index, slope) in slopes.iter().enumerate().filter(|(_, own)| own.class > 0) {
                    terms.fill(
                        simd,
                        &mut term,
                        (index, slope.form),
                        (frame, tile),
                        whitener,
                    );
                    column.add_scaled(simd, slope.value, &term);
                }
            }
            Unknown::Intercept => *column = *root,
            Unknown::Spline(_) => unreachable!("a mover fills the splines' columns"),
            Unknown::Slope(index) => {
                terms.fill(
                    simd,
                    column,
                    (index, slopes[index].form),
                    (frame, tile),
                    root,
                );
            }
            Unknown::Forest => {
                column.set_product(simd, &state.forest.fit[tile], &state.basis[tile])
            }
        }
    }
}
