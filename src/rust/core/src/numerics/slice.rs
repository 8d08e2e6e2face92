//! One update of a scalar by slice sampling with stepping out (Neal 2003).

use super::random::{Draw, Stream};

const MOST_STEPS: usize = 32;
const MOST_SHRINKS: usize = 200;

/// The next state after `current`. Any `width` is valid; a few posterior SDs is quickest.
pub fn slice_step(
    current: f64,
    width: f64,
    rng: &mut Stream,
    mut log_density: impl FnMut(f64) -> f64,
) -> f64 {
    let level = log_density(current) - rng.exponential();
    let mut left = current - width * rng.uniform();
    let mut right = left + width;
    let steps_left = rng.index(MOST_STEPS);
    for (end, step, steps) in [
        (&mut left, -width, steps_left),
        (&mut right, width, MOST_STEPS - 1 - steps_left),
    ] {
        for _ in 0..steps {
            if log_density(*end) > level {
                *end += step;
            } else {
                break;
            }
        }
    }
    for _ in 0..MOST_SHRINKS {
        let candidate = left + (right - left) * rng.uniform();
        if log_density(candidate) > level {
            return candidate;
        }
        *(if candidate < current {
            &mut left
        } else {
            &mut right
        }) = candidate;
    }
    current
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::stream;
    use crate::testing::assert_mean;

    #[test]
    fn samples_the_log_of_a_gamma_variable() {
        let (mut rng, mut state) = (stream(1, "slice", 0), 0.0);
        let draws: Vec<f64> = (0..40_000)
            .map(|_| {
                state = slice_step(state, 0.3, &mut rng, |x| 3.0 * x - x.exp());
                state.exp()
            })
            .collect();
        assert_mean(draws.iter().copied(), 3.0, "mean");
        assert_mean(draws.iter().map(|x| x * x), 12.0, "second moment");
    }
}
