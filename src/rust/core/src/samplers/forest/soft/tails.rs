//! Chooses the errors' distribution from the residuals of a trial fit with normal errors.
//!
//! Student's t resists outliers, but its centre is the mean only if the errors are symmetric. Since
//! effects are differences of means, skewed errors keep the normal likelihood, whose estimate of a
//! mean is consistent for any distribution.

use statrs::function::gamma::ln_gamma;

const CANDIDATES: [f64; 4] = [3.0, 4.0, 6.0, 10.0];
/// How much higher than the normal's the log likelihood of Student's t must be.
const LEAST_GAIN: f64 = 4.0;
/// By how many standard errors its centre may differ from the mean.
const MOST_SKEW: f64 = 2.3;

/// The rows that a spline needs for each unit of the errors' kurtosis beyond `MILD_KURTOSIS`.
const SUPPORT_FOR_KURTOSIS: f64 = 12.0;
const MILD_KURTOSIS: f64 = 4.0;
/// It never needs more than this share of the rows.
const MOST_SUPPORT: f64 = 0.25;

#[derive(Debug, Clone, Copy)]
pub struct Tails {
    /// Infinite for normal errors.
    pub df: f64,
    /// As `Design::least_support`. Under a normal likelihood, narrow splines would otherwise take
    /// the largest of heavy-tailed errors for effects.
    pub least_support: f64,
}

impl Tails {
    pub const NORMAL: Self = Self {
        df: f64::INFINITY,
        least_support: 0.0,
    };

    pub fn choose(residuals: &[f64], may_be_student: bool) -> Self {
        let df = if may_be_student {
            degrees_of_freedom(residuals)
        } else {
            f64::INFINITY
        };
        let moment = |power| average(residuals, |x| x.powi(power));
        let excess = if df.is_finite() {
            0.0
        } else {
            moment(4) / moment(2).powi(2) - MILD_KURTOSIS
        };
        Self {
            df,
            least_support: (SUPPORT_FOR_KURTOSIS * excess)
                .clamp(0.0, MOST_SUPPORT * residuals.len() as f64),
        }
    }
}

/// The degrees of freedom that fit `residuals` best, or infinity for normal errors.
fn degrees_of_freedom(residuals: &[f64]) -> f64 {
    let mean = average(residuals, |x| x);
    let centred: Vec<f64> = residuals.iter().map(|x| x - mean).collect();
    let variance = average(&centred, |x| x * x);
    let normal = -0.5 * (std::f64::consts::TAU * variance).ln() - 0.5;
    let fits = CANDIDATES.map(|df| Student::fit(&centred, df, variance));
    let best = fits
        .iter()
        .max_by(|a, b| a.log_density.total_cmp(&b.log_density));
    best.filter(|fit| (fit.log_density - normal) * centred.len() as f64 > LEAST_GAIN)
        .filter(|fit| fit.skew(&centred).abs() < MOST_SKEW)
        .map_or(f64::INFINITY, |fit| fit.df)
}

fn average(values: &[f64], function: impl Fn(f64) -> f64) -> f64 {
    values.iter().map(|&x| function(x)).sum::<f64>() / values.len() as f64
}

/// A t distribution centred at zero.
struct Student {
    df: f64,
    /// The degrees of freedom times the squared scale.
    spread: f64,
    /// The mean over the values that it was fitted to.
    log_density: f64,
}

impl Student {
    /// By the EM algorithm.
    fn fit(values: &[f64], df: f64, variance: f64) -> Self {
        let mut spread = df * variance;
        for _ in 0..20 {
            spread *= (df + 1.0) * average(values, |x| x * x / (spread + x * x));
        }
        let log_density = ln_gamma(0.5 * (df + 1.0))
            - ln_gamma(0.5 * df)
            - 0.5 * (std::f64::consts::PI * spread).ln()
            - 0.5 * (df + 1.0) * average(values, |x| (x * x / spread).ln_1p());
        Self {
            df,
            spread,
            log_density,
        }
    }

    /// Hausman's statistic for the difference between the mean and the centre under Student's t.
    fn skew(&self, centred: &[f64]) -> f64 {
        let slope = average(centred, |x| {
            (self.spread - x * x) / (self.spread + x * x).powi(2)
        });
        let influence = |x: f64| x - x / (self.spread + x * x) / slope;
        let variance = average(centred, |x| influence(x).powi(2)) / centred.len() as f64;
        average(centred, influence) / variance.sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::{stream, Draw, Stream};

    #[test]
    fn only_symmetric_heavy_tails_get_students_t() {
        let mut rng = stream(1, "tails", 0);
        let mut choose = |draw: fn(&mut Stream) -> f64| {
            degrees_of_freedom(&(0..2000).map(|_| draw(&mut rng)).collect::<Vec<_>>())
        };
        assert!(choose(|rng| rng.normal() / (rng.gamma(1.5) / 1.5).sqrt()) <= 4.0);
        assert!(choose(|rng| rng.normal()).is_infinite());
        assert!(choose(|rng| rng.normal().exp()).is_infinite());
    }
}
