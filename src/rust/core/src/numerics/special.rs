//! Special functions without branches or calls, so that a loop over them becomes vector code.
//!
//! The standard library's versions are calls, which are several times slower in such a loop and
//! differ between platforms.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

pub const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_7;

/// Adding this leaves a small number's nearest integer in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// The polynomial with these coefficients, the constant first.
#[inline(always)]
fn polynomial<const N: usize>(coefficients: [f64; N], x: f64) -> f64 {
    // Even and odd powers apart halve the chain of dependent operations.
    let square = x * x;
    let mut halves = [0.0; 2];
    let mut power = N;
    while power > 0 {
        power -= 1;
        let half = &mut halves[power % 2];
        *half = if power + 2 >= N {
            coefficients[power]
        } else {
            *half * square + coefficients[power]
        };
    }
    halves[0] + x * halves[1]
}

/// `exp(x)` as a numerator and a denominator near one, by Padé's approximant, so that a caller
/// can fold in a division of its own. It saturates beyond 700 either way, and so is never zero.
#[inline(always)]
pub fn exp_fraction(x: f64) -> (f64, f64) {
    let (power_of_two, remainder) = reduce(x);
    pade(power_of_two, remainder)
}

/// `exp_fraction` of many numbers. Short passes let the processor overlap more of them.
#[inline(always)]
pub fn exp_fractions<const N: usize>(x: impl Fn(usize) -> f64) -> ([f64; N], [f64; N]) {
    let (mut first, mut second) = ([0.0; N], [0.0; N]);
    for index in 0..N {
        (first[index], second[index]) = reduce(x(index));
    }
    for index in 0..N {
        (first[index], second[index]) = pade(first[index], second[index]);
    }
    (first, second)
}

/// A power of two and a small remainder, whose `exp` times that power is `exp(x)`.
#[inline(always)]
fn reduce(x: f64) -> (f64, f64) {
    let x = x.clamp(-700.0, 700.0);
    let rounded = x * LOG2_E + ROUNDER;
    let power_of_two = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    (power_of_two, x - (rounded - ROUNDER) * LN_2)
}

#[inline(always)]
fn pade(power_of_two: f64, remainder: f64) -> (f64, f64) {
    let square = remainder * remainder;
    let even = polynomial([1.0, 1.0 / 9.0, 1.0 / 1008.0], square);
    let odd = remainder * polynomial([0.5, 1.0 / 72.0, 1.0 / 30_240.0], square);
    ((even + odd) * power_of_two, even - odd)
}

#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let (numerator, denominator) = exp_fraction(x);
    numerator / denominator
}

/// For positive numbers. Zero gives about -709.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const ATANH_SERIES: [f64; 8] = [
        2.0,
        2.0 / 3.0,
        2.0 / 5.0,
        2.0 / 7.0,
        2.0 / 9.0,
        2.0 / 11.0,
        2.0 / 13.0,
        2.0 / 15.0,
    ];
    let lowest = FRAC_1_SQRT_2.to_bits();
    let bits = x.to_bits().wrapping_add(1_f64.to_bits() - lowest);
    let exponent = f64::from_bits(ROUNDER.to_bits() | bits >> 52) - (ROUNDER + 1023.0);
    let mantissa = f64::from_bits((bits & ((1 << 52) - 1)) + lowest);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    // The last term passes NaN on.
    exponent * LN_2 + ratio * polynomial(ATANH_SERIES, ratio * ratio) + 0.0 * x
}

/// `ln(1 + x)` for `x >= 0`, precise where `x` is tiny.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    let (series, plain) = (x * polynomial([1.0, -0.5, 1.0 / 3.0], x), ln(1.0 + x));
    if x < 1e-4 {
        series
    } else {
        plain
    }
}

#[inline(always)]
pub fn logistic(x: f64) -> f64 {
    let (numerator, denominator) = exp_fraction(x);
    numerator / (numerator + denominator)
}

/// `ln(logistic(x))` and its derivative.
#[inline(always)]
pub fn ln_logistic(x: f64) -> (f64, f64) {
    let small = exp(-x.abs());
    let (bound, numerator) = if x < 0.0 { (x, 1.0) } else { (0.0, small) };
    (bound - ln(1.0 + small), numerator / (1.0 + small))
}

/// `ln(1 - exp(-x))` for positive `x`, and its derivative.
#[inline(always)]
pub fn ln_one_minus_exp(x: f64) -> (f64, f64) {
    let rest = exp(-x);
    let series = x * polynomial([1.0, -0.5, 1.0 / 6.0, -1.0 / 24.0], x);
    let complement = if x < 1e-3 { series } else { 1.0 - rest };
    (ln(complement), rest / complement)
}

/// The normal tail beyond `x >= 0`, times `exp(x^2 / 2)`. A least-squares fit at Chebyshev points,
/// with a relative error under 4e-12.
#[inline(always)]
fn scaled_tail(x: f64) -> f64 {
    const FIT: [f64; 17] = [
        7.552851304155637e-1,
        -6.078966419486185e-1,
        3.871374007732067e-1,
        -1.865218590886122e-1,
        6.039657404520486e-2,
        -7.54017294661504e-3,
        -3.479683421685003e-3,
        1.630715938309909e-3,
        1.332964257616466e-4,
        -2.307445857718871e-4,
        -1.761901469363578e-6,
        3.445737259847933e-5,
        4.464467568889781e-7,
        -5.134649271891921e-6,
        -3.229634012979329e-7,
        5.201099627546561e-7,
        6.038094056101033e-8,
    ];
    let inverse = 1.0 / (x + 4.0);
    polynomial(FIT, (x - 4.0) * inverse) * inverse
}

#[inline(always)]
pub fn normal_cdf(x: f64) -> f64 {
    let tail = scaled_tail(x.abs()) * exp(-0.5 * x * x);
    if x < 0.0 {
        tail
    } else {
        1.0 - tail
    }
}

/// `ln(normal_cdf(x))` and its derivative.
#[inline(always)]
pub fn ln_normal_cdf(x: f64) -> (f64, f64) {
    let (scaled, exponent) = (scaled_tail(x.abs()), -0.5 * x * x);
    let kernel = exp(exponent);
    let (factor, rest, numerator) = if x < 0.0 {
        (scaled, exponent, 1.0)
    } else {
        (1.0 - scaled * kernel, 0.0, kernel)
    };
    (ln(factor) + rest, numerator * exp(-LN_SQRT_TAU) / factor)
}

/// Scalar, and held within 8.3 of zero.
pub fn normal_quantile(probability: f64) -> f64 {
    let inside = probability.clamp(1e-16, 1.0 - 1e-16);
    -statrs::function::erf::erfc_inv(2.0 * inside) / FRAC_1_SQRT_2
}

/// The log of the gamma function at positive `x`, and its derivative: Stirling's series at `x + 8`.
#[inline(always)]
pub fn ln_gamma(x: f64) -> (f64, f64) {
    let (mut product, mut slope) = (x, 1.0);
    for shift in 1..8 {
        slope = slope * (x + f64::from(shift)) + product;
        product *= x + f64::from(shift);
    }
    let shifted = x + 8.0;
    let (log, inverse) = (ln(shifted), 1.0 / shifted);
    let square = inverse * inverse;
    let series = [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0];
    let slope_series = [1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0, -1.0 / 240.0];
    (
        (shifted - 0.5) * log - shifted + LN_SQRT_TAU + inverse * polynomial(series, square)
            - ln(product),
        log - 0.5 * inverse - square * polynomial(slope_series, square) - slope / product,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;
    use statrs::function::{erf, gamma};

    fn grid(from: f64, to: f64) -> impl Iterator<Item = f64> {
        (0..=2000).map(move |step| from + (to - from) * f64::from(step) / 2000.0)
    }

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        for x in grid(-699.0, 699.0).chain(grid(-2.0, 2.0)) {
            assert_close(exp(x) / x.exp(), 1.0, 2e-13);
            assert_close(ln(x.exp()), x, 1e-13 * (1.0 + x.abs()));
        }
        assert!(exp(f64::NAN).is_nan() && ln(f64::NAN).is_nan());
    }

    #[test]
    fn the_normal_and_gamma_functions_match_statrs() {
        for x in grid(-30.0, 8.0) {
            let expected = 0.5 * erf::erfc(-x * FRAC_1_SQRT_2);
            assert_close(normal_cdf(x) / expected, 1.0, 1e-9);
            assert_close(ln_normal_cdf(x).0, expected.ln(), 1e-9);
        }
        for x in grid(-5.0, 5.0) {
            assert_close(normal_quantile(normal_cdf(x)), x, 1e-8);
        }
        for x in grid(-8.0, 12.0).map(f64::exp) {
            assert_close(ln_gamma(x).0, gamma::ln_gamma(x), 1e-10 * (1.0 + x));
            assert_close(ln_gamma(x).1, gamma::digamma(x), 1e-8);
        }
    }

    #[test]
    fn derivatives_equal_finite_differences() {
        for (function, from) in [
            (ln_logistic as fn(f64) -> (f64, f64), -40.0),
            (ln_normal_cdf, -40.0),
            (ln_one_minus_exp, 0.05),
        ] {
            for x in grid(from, 40.0) {
                let difference = (function(x + 1e-5).0 - function(x - 1e-5).0) / 2e-5;
                assert_close(function(x).1, difference, 1e-6);
            }
        }
    }
}
