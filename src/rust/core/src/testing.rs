//! Comparisons for tests, with tolerances that come from the Monte Carlo error.

const BATCHES: usize = 40;
/// A right sampler exceeds this many standard errors about once in 17,000 comparisons.
const MOST_STANDARD_ERRORS: f64 = 4.5;

/// The distance of a chain's mean from `expected`, in batch-means standard errors.
pub fn standard_errors_from(draws: impl IntoIterator<Item = f64>, expected: f64) -> f64 {
    let draws: Vec<f64> = draws.into_iter().collect();
    let size = draws.len() / BATCHES;
    let average = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let means: Vec<f64> = draws.chunks_exact(size).map(average).collect();
    let mean = average(&means);
    let squares: f64 = means.iter().map(|batch| (batch - mean).powi(2)).sum();
    let error = (squares / (means.len() * (means.len() - 1)) as f64).sqrt();
    (mean - expected).abs() / error.max(f64::EPSILON)
}

/// Whether a chain's mean is within Monte Carlo error of `expected`.
pub fn mean_agrees(draws: impl IntoIterator<Item = f64>, expected: f64) -> bool {
    standard_errors_from(draws, expected) < MOST_STANDARD_ERRORS
}

#[track_caller]
pub fn assert_mean(draws: impl IntoIterator<Item = f64>, expected: f64, what: &str) {
    let distance = standard_errors_from(draws, expected);
    assert!(
        distance < MOST_STANDARD_ERRORS,
        "{what}: {distance:.1} standard errors from {expected}"
    );
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}
