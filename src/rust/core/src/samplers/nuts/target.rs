//! What NUTS samples.

/// A log density over unconstrained parameters.
pub trait Target: Sync {
    fn dimension(&self) -> usize;

    /// The log density up to a constant. Overwrites `gradient`.
    fn evaluate(&self, position: &[f64], gradient: &mut [f64]) -> f64;
}
