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

/// Evaluates an expression compiled for `arch()`. It reaches only what is `#[inline(always)]`.
macro_rules! vectorised {
    ($body:expr) => {
        $crate::numerics::simd::arch().dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorised;
