//! The latent normal variables behind a probit model (Albert and Chib 1993).

use crate::numerics::random::{Draw, Stream};

/// Past this bound, few plain normal draws would be accepted.
const FAR_TAIL: f64 = 1.2;
const BATCH: usize = 256;

/// Replaces each mean by a draw from N(mean, 1) that is positive exactly if its event is 1.
pub fn draw_latent(means: &mut [f64], events: &[f64], rng: &mut Stream) {
    for (means, events) in means.chunks_mut(BATCH).zip(events.chunks(BATCH)) {
        // Rejected rows queue up for another round, since a branch on each would be mispredicted.
        let (mut queue, mut waiting) = ([0u8; BATCH], 0);
        let mut bounds = [0.0; BATCH];
        let mut draws = [0.0; BATCH];
        for (row, (mean, event)) in means.iter().zip(events).enumerate() {
            bounds[row] = (1.0 - 2.0 * event) * mean;
            if bounds[row] > FAR_TAIL {
                draws[row] = far_tail(bounds[row], rng);
            } else {
                queue[waiting] = row as u8;
                waiting += 1;
            }
        }
        while waiting > 0 {
            for place in 0..std::mem::take(&mut waiting) {
                let row = usize::from(queue[place]);
                let draw = rng.normal();
                // Above a positive bound, either sign of the draw will serve.
                draws[row] = if bounds[row] > 0.0 { draw.abs() } else { draw };
                queue[waiting] = row as u8;
                waiting += usize::from(draws[row] < bounds[row]);
            }
        }
        for ((mean, event), draw) in means.iter_mut().zip(events).zip(draws) {
            *mean += (2.0 * event - 1.0) * draw;
        }
    }
}

/// A standard normal above `bound`, by rejection from an exponential (Robert 1995).
fn far_tail(bound: f64, rng: &mut Stream) -> f64 {
    let rate = 0.5 * (bound + (bound * bound + 4.0).sqrt());
    loop {
        let draw = bound + rng.exponential() / rate;
        if !draw.is_finite() || rng.exponential() >= 0.5 * (draw - rate).powi(2) {
            return draw;
        }
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{Continuous, ContinuousCDF, Normal};

    use super::*;
    use crate::numerics::random::stream;
    use crate::testing::assert_mean;

    #[test]
    fn draws_have_the_moments_of_a_truncated_normal() {
        let (mut rng, normal) = (stream(1, "probit", 0), Normal::standard());
        for mean in [-5.0, -0.9, -0.3, 0.0, 0.4, 2.0] {
            for (event, sign) in [(0.0, -1.0), (1.0, 1.0)] {
                let mut latent = vec![mean; 20_000];
                draw_latent(&mut latent, &vec![event; 20_000], &mut rng);
                assert!(latent.iter().all(|z| z * sign >= 0.0));
                let first = mean + sign * normal.pdf(mean) / normal.cdf(sign * mean);
                assert_mean(latent.iter().copied(), first, "mean");
                assert_mean(
                    latent.iter().map(|z| z * z),
                    1.0 + mean * first,
                    "second moment",
                );
            }
        }
    }
}
