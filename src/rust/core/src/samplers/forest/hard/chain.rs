//! One chain of a hard forest: the trees, and then the error variance or the probit's latents.

use pulp::Arch;

use super::kernel::Portable;
use super::trees::{to_fixed, Trees, Variances};
use crate::numerics::random::{Draw, Stream};
use crate::numerics::simd::{arch, vectorised};
use crate::samplers::forest::{probit, Bins, ForestDraws, TreePrior};

/// The kernel's units in the span of the response, which leaves room for residuals of four spans.
const UNITS_IN_SPAN: f64 = (1 << 20) as f64;

#[derive(Debug, Clone, Copy)]
pub enum Noise {
    /// The error variance has an inverse-gamma prior.
    Gaussian { shape: f64, scale: f64 },
    /// The response is 0 or 1.
    Probit,
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub trees: usize,
    pub prior: TreePrior,
    /// The prior SD of a leaf's value, whose mean is zero.
    pub leaf_sd: f64,
    pub noise: Noise,
    /// About how far apart the responses, or a probit's latents, can lie.
    pub span: f64,
}

pub struct HardChain<'a> {
    pub(super) trees: Trees<'a>,
    noise: Noise,
    unit: f64,
    variances: Variances,
    response: Vec<f64>,
    /// What the forest is fitted to, in fixed point: the response or the latents.
    pub(super) target: Vec<i32>,
    latents: Vec<f64>,
}

impl<'a> HardChain<'a> {
    /// Starts from a forest of zeros. A Gaussian response should lie around zero.
    pub fn new(bins: &'a Bins, response: &[f64], settings: &Settings) -> Self {
        let unit = settings.span / UNITS_IN_SPAN;
        let mut chain = Self {
            trees: Trees::new(bins, settings.prior.clone(), settings.trees),
            noise: settings.noise,
            unit,
            variances: Variances {
                error: unit.powi(-2),
                leaf: (settings.leaf_sd / unit).powi(2),
            },
            response: Vec::new(),
            target: vec![0; bins.rows()],
            latents: Vec::new(),
        };
        chain.set_response(response);
        chain
    }

    pub(super) fn set_response(&mut self, response: &[f64]) {
        self.response = response.to_vec();
        retarget(
            &mut self.target,
            &mut self.trees.residuals,
            response,
            self.unit,
        );
    }

    pub fn step(&mut self, rng: &mut Stream) {
        self.step_with(arch(), rng);
    }

    pub(super) fn step_with(&mut self, arch: Arch, rng: &mut Stream) {
        match self.noise {
            Noise::Gaussian { shape, scale } => {
                let residuals = &self.trees.residuals[..self.target.len()];
                let squares = vectorised!(sum_of_squares(residuals));
                let shape = shape + 0.5 * residuals.len() as f64;
                self.variances.error =
                    rng.inverse_gamma(shape, scale / self.unit.powi(2) + 0.5 * squares);
            }
            Noise::Probit => {
                let mut latents = std::mem::take(&mut self.latents);
                latents.clear();
                latents.extend(self.fitted());
                probit::draw_latent(&mut latents, &self.response, rng);
                retarget(
                    &mut self.target,
                    &mut self.trees.residuals,
                    &latents,
                    self.unit,
                );
                self.latents = latents;
            }
        }
        let (trees, variances) = (&mut self.trees, self.variances);
        match arch {
            #[cfg(target_arch = "x86_64")]
            Arch::V3(simd) => simd.vectorize(crate::numerics::simd::once(
                #[inline(always)]
                || trees.sweep(simd, variances, rng),
            )),
            _ => trees.sweep(Portable, variances, rng),
        }
    }

    /// The forest's value in each row.
    pub fn fitted(&self) -> impl Iterator<Item = f64> + '_ {
        let pairs = self.target.iter().zip(self.trees.residuals.iter());
        pairs.map(|(target, &residual)| f64::from(target.wrapping_sub(residual)) * self.unit)
    }

    /// The error SD, which is 1 for a probit.
    pub fn sigma(&self) -> f64 {
        self.variances.error.sqrt() * self.unit
    }

    /// Adds the forest as it stands to `draws`.
    pub fn keep(&self, draws: &mut ForestDraws) {
        for tree in &self.trees.trees {
            let values = tree
                .values
                .iter()
                .map(|&value| (f64::from(value) * self.unit) as f32);
            draws.push(&tree.structure, values);
        }
    }
}

fn retarget(target: &mut [i32], residuals: &mut [i32], values: &[f64], unit: f64) {
    let per_unit = unit.recip();
    for ((target, residual), value) in target.iter_mut().zip(residuals).zip(values) {
        let new = to_fixed(value * per_unit);
        *residual = residual.wrapping_add(new.wrapping_sub(*target));
        *target = new;
    }
}

#[inline(always)]
fn sum_of_squares(residuals: &[i32]) -> f64 {
    let mut total = 0.0;
    for stretch in residuals.chunks(1 << 12) {
        let squares = stretch.iter().map(|&residual| i64::from(residual).pow(2));
        total += squares.fold(0, i64::wrapping_add) as f64;
    }
    total
}
