//! One Markov chain over a whole regression.

use super::design::{Design, Errors, Frame};
use super::equations::Equations;
use super::forest::{Forest, Rows};
use super::noise::Noise;
use super::slopes::Slopes;
use super::splines::{Space, Splines};
use super::tile::{to_column, values_of, Column, Tile};
use super::twins::Family;
use crate::numerics::random::Stream;
use crate::numerics::simd::vectorised;
use crate::samplers::forest::probit::draw_latent;
use crate::Result;

/// What a sweep does. All but the last are for the warm-up, and all before `Settling` search.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Phase {
    /// Without trees.
    Linear,
    /// The chances of splitting on each axis stay as they are.
    AnyAxis,
    Searching,
    Settling,
    Sampling,
}

#[derive(Clone)]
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

#[derive(Clone)]
pub struct Chain<'a> {
    pub(super) design: &'a Design,
    pub(super) frame: &'a Frame,
    pub(super) response: Vec<f64>,
    pub(super) parts: Vec<PartState>,
    pub(super) splines: Splines,
    /// The slopes that `move_twins` moves. They are fixed while draws are kept.
    pub(super) families: Vec<Family>,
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
            splines: Splines::new(Space::new(design, frame)),
            families: Vec::new(),
            noise,
            target: response.to_vec(),
            whitener,
            residual: to_column(response.iter().copied()),
            equations: Equations::default(),
        })
    }

    pub fn sweep(&mut self, rng: &mut Stream) {
        self.step(Phase::Sampling, rng);
    }

    pub(super) fn step(&mut self, phase: Phase, rng: &mut Stream) {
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
            if phase > Phase::Linear {
                state.forest.update_trees(&mut rows, rng);
                state.forest.update_prior(part, rng);
            }
            if phase > Phase::AnyAxis {
                state.forest.update_split_weights(part, rng);
            }
        }
        self.update_jointly(phase, rng);
        if phase < Phase::Sampling {
            self.splines.adapt();
            self.families = self.active_families();
        }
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
