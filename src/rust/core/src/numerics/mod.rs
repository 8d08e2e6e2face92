//! Random streams, special functions, quadrature and vector kernels.

pub mod random;
pub mod simd;
pub mod slice;
pub mod summary;
