//! One Markov chain over a whole regression.

use pulp::Simd;

use super::design::{Basis, Design, Errors, Frame};
use super::equations::Equations;
use super::forest::{Forest, Rows};
use super::noise::Noise;
use super::slopes::Slopes;
use super::tile::{to_column, values_of, with_simd, Column, Tile};
use crate::numerics::random::{Draw, Stream};
use crate::numerics::simd::vectorised;
use crate::samplers::forest::probit::draw_latent;
use crate::{Result, Run};

/// The joint step costs the square of its size, so it takes a random few of many slopes.
const MOST_JOINT_SLOPES: usize = 20;

pub(super) struct PartState {
    pub intercept: f32,
    pub slopes: Slopes,
    pub forest: Forest,
    /// The basis divided by each row's error SD.
    root: Column,
}

/// A coefficient that the joint step draws.
#[derive(Clone, Copy)]
enum Unknown {
    Intercept,
    Slope(usize),
    /// What the forest is multiplied by.
    Forest,
}

pub struct Chain<'a> {
    pub(super) design: &'a Design,
    pub(super) frame: &'a Frame,
    pub(super) response: Vec<f64>,
    pub(super) parts: Vec<PartState>,
    /// `None` under the probit link.
    pub(super) noise: Option<Noise>,
    /// The response, or its latent normal variable.
    pub(super) target: Vec<f64>,
    /// One over each row's error SD, and zero in the padding.
    pub(super) whitener: Column,
    /// The target less its mean, times `whitener`.
    pub(super) residual: Column,
    equations: Equations,
}

impl<'a> Chain<'a> {
    pub fn new(
        design: &'a Design,
        frame: &'a Frame,
        response: &[f64],
        rng: &mut Stream,
    ) -> Result<Self> {
        let whitener = to_column(response.iter().map(|_| 1.0));
        let mut parts = Vec::new();
        for part in &design.parts {
            parts.push(PartState {
                intercept: 0.0,
                slopes: Slopes::new(part),
                forest: Forest::new(design, part, frame, rng)?,
                root: whitener.clone(),
            });
        }
        let noise = match &design.errors {
            Errors::Probit => None,
            Errors::Continuous {
                variance_prior,
                axes,
                df,
            } => Some(Noise::new(frame.rows, *variance_prior, axes, *df)),
        };
        Ok(Self {
            design,
            frame,
            response: response.to_vec(),
            parts,
            noise,
            target: response.to_vec(),
            whitener,
            residual: to_column(response.iter().copied()),
            equations: Equations::default(),
        })
    }

    /// The linear terms go first, so that trees do not settle on what a slope fits better. Trees
    /// then try every axis for a while, before the sparse prior narrows their choice.
    pub fn warm_up(&mut self, sweeps: usize, run: &Run, rng: &mut Stream) -> Result<()> {
        for sweep in 0..sweeps {
            self.step(sweep >= sweeps / 10, sweep >= sweeps / 2, rng);
            run.advance(1)?;
        }
        Ok(())
    }

    pub fn sweep(&mut self, rng: &mut Stream) {
        self.step(true, true, rng);
    }

    fn step(&mut self, with_trees: bool, with_split_weights: bool, rng: &mut Stream) {
        self.update_errors(rng);
        for (part, state) in self.design.parts.iter().zip(&mut self.parts) {
            state.root.copy_from_slice(&self.whitener);
            vectorised!(for (tile, root) in state.root.iter_mut().enumerate() {
                part.basis.multiply(root, self.frame, tile, None);
            });
            let mut rows = Rows {
                frame: self.frame,
                root: &state.root,
                residual: &mut self.residual,
            };
            state.slopes.update(&mut rows, rng);
            if with_trees {
                state.forest.update_trees(&mut rows, rng);
                state.forest.update_prior(part, rng);
            }
            if with_split_weights {
                state.forest.update_split_weights(part, rng);
            }
        }
        self.update_jointly(with_trees, rng);
    }

    /// The target less its mean.
    pub(super) fn errors(&self) -> Column {
        let unwhiten = |(residual, whitener): (&Tile, &Tile)| {
            Tile::from_fn(|row| residual[row] / whitener[row].max(f32::MIN_POSITIVE))
        };
        self.residual
            .iter()
            .zip(&self.whitener)
            .map(unwhiten)
            .collect()
    }

    /// Each row's error divided by its scale.
    pub fn standardised_errors(&self) -> Vec<f64> {
        let mut errors = self.errors();
        if let Some(noise) = &self.noise {
            for (errors, precision) in errors.iter_mut().zip(noise.precisions(self.frame)) {
                errors.update(|row, error| error * precision[row].sqrt());
            }
        }
        values_of(&errors, self.frame.rows).collect()
    }

    fn update_errors(&mut self, rng: &mut Stream) {
        let errors = self.errors();
        if let Some(noise) = &mut self.noise {
            noise.update(self.frame, &errors, &mut self.whitener, rng);
            for (tile, residual) in self.residual.iter_mut().enumerate() {
                let (errors, whitener) = (&errors[tile], &self.whitener[tile]);
                residual.set(|row| errors[row] * whitener[row]);
            }
        } else {
            for (target, error) in self
                .target
                .iter_mut()
                .zip(values_of(&errors, self.frame.rows))
            {
                *target -= error;
            }
            let means = self.target.clone();
            draw_latent(&mut self.target, &self.response, rng);
            self.residual = to_column(self.target.iter().zip(means).map(|(z, mean)| z - mean));
        }
    }

    /// Draws the intercepts, the slopes that are not zero, and a multiplier for each forest, all at
    /// once. The parts can trade off against each other, and one at a time they would move slowly.
    /// The multiplier is the non-centred update of a forest's scale (Yu and Meng 2011).
    fn update_jointly(&mut self, with_trees: bool, rng: &mut Stream) {
        let unknowns = self.choose_unknowns(with_trees, rng);
        let (mut values, precisions): (Vec<f32>, Vec<f64>) = unknowns
            .iter()
            .map(|&(part, unknown)| self.value_and_precision(part, unknown, rng))
            .unzip();
        let mut columns = vec![Tile::ZERO; unknowns.len()];
        self.equations.reset(unknowns.len());
        with_simd!(simd => for (tile, residual) in self.residual.iter_mut().enumerate() {
            fill_columns(simd, &self.parts, self.frame, &unknowns, tile, &mut columns);
            residual.add_columns(simd, 1.0, &columns, &values);
            self.equations.add(simd, &columns, residual);
        });
        self.equations.solve(|index| precisions[index]);
        self.equations.draw(&mut values, rng);
        with_simd!(simd => for (tile, residual) in self.residual.iter_mut().enumerate() {
            fill_columns(simd, &self.parts, self.frame, &unknowns, tile, &mut columns);
            residual.add_columns(simd, -1.0, &columns, &values);
        });
        for ((part, unknown), value) in unknowns.into_iter().zip(values) {
            let state = &mut self.parts[part];
            match unknown {
                Unknown::Intercept => state.intercept = value,
                Unknown::Slope(index) => state.slopes.slopes[index].value = value,
                Unknown::Forest => state.forest.rescale(value.into()),
            }
        }
    }

    fn choose_unknowns(&self, with_trees: bool, rng: &mut Stream) -> Vec<(usize, Unknown)> {
        let mut unknowns = Vec::new();
        for (part, state) in self.parts.iter().enumerate() {
            let active =
                (state.slopes.slopes.iter().enumerate()).filter(|(_, slope)| slope.class > 0);
            unknowns.extend(active.map(|(index, _)| (part, Unknown::Slope(index))));
        }
        while unknowns.len() > MOST_JOINT_SLOPES {
            unknowns.swap_remove(rng.index(unknowns.len()));
        }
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
            Unknown::Intercept => (state.intercept, part.intercept_sd.powi(-2)),
            Unknown::Slope(index) => {
                let slope = &state.slopes.slopes[index];
                (slope.value, state.slopes.variance(slope.class).recip())
            }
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
    unknowns: &[(usize, Unknown)],
    tile: usize,
    columns: &mut [Tile],
) {
    for (column, &(part, unknown)) in columns.iter_mut().zip(unknowns) {
        let (state, root) = (&parts[part], &parts[part].root[tile]);
        match unknown {
            Unknown::Intercept => *column = *root,
            Unknown::Slope(index) => {
                let term = &frame.terms[state.slopes.slopes[index].term][tile];
                column.set_product(simd, root, term);
            }
            Unknown::Forest => *column = state.forest.fit[tile],
        }
    }
}
