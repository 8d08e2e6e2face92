//! Random streams, special functions, quadrature and vector kernels.

pub mod block;
pub mod linear;
pub mod quadrature;
pub mod random;
pub mod simd;
pub mod slice;
pub mod special;
pub mod summary;
