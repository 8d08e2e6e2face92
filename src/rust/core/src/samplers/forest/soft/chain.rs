//! One Markov chain over a whole regression.

use super::design::{Design, Errors, Frame};
use super::equations::Equations;
use super::forest::{Forest, Rows};
use super::noise::Noise;
use super::slopes::Slopes;
use super::tile::{to_column, values_of, Column, Tile};
use crate::numerics::random::Stream;
use crate::numerics::simd::vectorised;
use crate::samplers::forest::probit::draw_latent;
use crate::{Result, Run};

pub(super) struct PartState {
    pub offset: f32,
    pub intercept: f32,
    pub slopes: Slopes,
    pub forest: Forest,
    /// The basis plus the offset, as at the start of the sweep.
    pub basis: Column,
    /// That, divided by each row's error SD.
    pub root: Column,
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
    pub(super) equations: Equations,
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
                offset: 0.0,
                intercept: 0.0,
                basis: whitener.clone(),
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
            let offset = state.offset;
            vectorised!(for (tile, whitener) in self.whitener.iter().enumerate() {
                let mut basis = Tile::ONE;
                part.basis.multiply(&mut basis, self.frame, tile, None);
                basis.update(|_, value| value + offset);
                state.root[tile] = Tile::from_fn(|row| basis[row] * whitener[row]);
                state.basis[tile] = basis;
            });
            let mut rows = Rows {
                frame: self.frame,
                whitener: &self.whitener,
                basis: &state.basis,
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
}
