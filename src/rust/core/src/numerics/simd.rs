//! Chooses vector instructions at run time.
//!
//! Kernels sum in a fixed lane order and never fuse a multiply with an add, so that the portable
//! and the vector path agree to the last bit.

use std::sync::LazyLock;

use pulp::Arch;

/// The best instruction set here, or the portable one if `THROUGHLINE_PORTABLE` is set.
pub fn arch() -> Arch {
    static ARCH: LazyLock<Arch> = LazyLock::new(|| {
        if std::env::var_os("THROUGHLINE_PORTABLE").is_some() {
            Arch::Scalar
        } else {
            Arch::new()
        }
    });
    *ARCH
}

/// Makes a closure `FnOnce` alone. Any other is called through a shim that is not always inlined,
/// and whose body would then be compiled without the vector instructions.
#[inline(always)]
pub fn once<T>(body: impl FnOnce() -> T) -> impl FnOnce() -> T {
    body
}

/// Evaluates an expression compiled for `arch()`. It reaches only what is `#[inline(always)]`.
macro_rules! vectorised {
    ($body:expr) => {
        $crate::numerics::simd::arch().dispatch($crate::numerics::simd::once(
            #[inline(always)]
            || $body,
        ))
    };
}
pub(crate) use vectorised;
