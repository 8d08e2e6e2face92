//! Random streams that are the same on every platform, and the draws that samplers share.

use rand::{Rng, RngCore, SeedableRng};
use rand_distr::{Exp1, Gamma, Open01, StandardNormal};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

pub type Stream = Xoshiro256PlusPlus;

/// A stream of its own for each seed, purpose and index.
pub fn stream(seed: u64, purpose: &str, index: u64) -> Stream {
    let words = purpose.bytes().map(u64::from).chain([index]);
    let scramble = |word| SplitMix64::seed_from_u64(word).next_u64();
    Stream::seed_from_u64(words.fold(seed, |key, word| scramble(key) ^ word))
}

pub trait Draw: Rng + Sized {
    /// Uniform on the open interval (0, 1).
    fn uniform(&mut self) -> f64 {
        self.sample(Open01)
    }

    fn normal(&mut self) -> f64 {
        self.sample(StandardNormal)
    }

    fn exponential(&mut self) -> f64 {
        self.sample(Exp1)
    }

    /// Gamma with rate 1; NaN unless `shape` is positive.
    fn gamma(&mut self, shape: f64) -> f64 {
        Gamma::new(shape, 1.0).map_or(f64::NAN, |gamma| self.sample(gamma))
    }

    fn inverse_gamma(&mut self, shape: f64, scale: f64) -> f64 {
        scale / self.gamma(shape)
    }

    /// Uniform on `0..count`.
    fn index(&mut self, count: usize) -> usize {
        self.random_range(0..count)
    }

    /// The Metropolis decision. A ratio of NaN is rejected.
    fn accept(&mut self, log_ratio: f64) -> bool {
        log_ratio >= 0.0 || -self.exponential() < log_ratio
    }
}

impl Draw for Stream {}
