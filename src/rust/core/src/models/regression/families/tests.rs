use statrs::distribution::{self, Continuous, ContinuousCDF, Discrete, DiscreteCDF};

use super::*;
use crate::numerics::block::{ONES, WIDTH};
use crate::testing::assert_close;

/// Every family but the Gaussian, with scales that suit it.
pub fn families() -> Vec<(Box<dyn Family>, Vec<f64>)> {
    let scores = vec![0.0, 1.0, 2.0, 3.0];
    vec![
        (Box::new(Logistic), vec![]),
        (Box::new(Probit), vec![]),
        (Box::new(Poisson), vec![]),
        (Box::new(NegativeBinomial), vec![0.7]),
        (Box::new(Hurdle), vec![0.6]),
        (Box::new(Ordinal { scores }), vec![0.8, 1.3]),
        (Box::new(weibull(SurvivalMeasure::Survival)), vec![0.8]),
    ]
}

fn weibull(measure: SurvivalMeasure) -> Weibull {
    Weibull {
        measure,
        horizon: 2.0,
    }
}

fn predictors() -> [Block; 2] {
    [
        block!(row => row as f64 / 10.0 - 1.5),
        block!(row => 1.0 - row as f64 / 20.0),
    ]
}

fn full_log_density(family: &dyn Family, given: Conditional, value: f64) -> Block {
    let mut slopes = vec![ZEROS; family.predictors() + family.scales()];
    let varying = family.log_density(given, &[value; WIDTH], &mut slopes);
    varying.map(|part| part + family.log_constant(value))
}

#[test]
fn masses_means_and_quantiles_follow_from_the_density() {
    let predictors = predictors();
    for (family, scales) in families() {
        let given = Conditional::new(&predictors, &scales, &ONES);
        let Some(masses) = family.masses(given) else {
            continue;
        };
        for row in 0..WIDTH {
            let (mut below, mut mean) = (0.0, 0.0);
            for (value, mass) in (0..)
                .map(f64::from)
                .zip(masses.iter().map(|mass| mass[row]))
            {
                assert_close(
                    mass,
                    full_log_density(&*family, given, value)[row].exp(),
                    1e-9,
                );
                if mass > 1e-4 {
                    let score = crate::numerics::special::normal_quantile(below + 0.5 * mass);
                    assert_eq!(family.quantile(given, &[score; WIDTH])[row], value);
                }
                (below, mean) = (below + mass, mean + value * mass);
            }
            assert_close(below, 1.0, 1e-7);
            assert_close(family.mean(given)[row], mean, 1e-5);
        }
    }
}

#[test]
fn counts_match_statrs_for_small_and_large_means() {
    let score = block!(row => row as f64 / 5.0 - 3.1);
    for mean in [2.5_f64, 45.0, 3000.0] {
        let predictors = [[mean.ln(); WIDTH], ZEROS];
        let given = Conditional::new(&predictors, &[0.5], &ZEROS);
        let poisson = distribution::Poisson::new(mean).unwrap();
        let spread = distribution::NegativeBinomial::new(4.0, 4.0 / (4.0 + mean)).unwrap();
        assert_close(
            full_log_density(&Poisson, given, 7.0)[0],
            poisson.ln_pmf(7),
            1e-8,
        );
        assert_close(
            full_log_density(&NegativeBinomial, given, 7.0)[0],
            spread.ln_pmf(7),
            1e-5,
        );
        let check = |quantiles: Block, cdf: &dyn Fn(u64) -> f64| {
            for (value, rank) in quantiles
                .iter()
                .map(|&x| x as u64)
                .zip(score.map(normal_cdf))
            {
                assert!(cdf(value) >= rank && (value == 0 || cdf(value - 1) < rank));
            }
        };
        check(Poisson.quantile(given, &score), &|value| poisson.cdf(value));
        check(NegativeBinomial.quantile(given, &score), &|value| {
            spread.cdf(value)
        });
    }
}

#[test]
fn the_weibull_matches_statrs_and_the_area_under_its_survival_curve() {
    let predictors = predictors();
    for scale in [0.2, 0.8] {
        let scales = [scale];
        let given = Conditional::new(&predictors, &scales, &ONES);
        let family = weibull(SurvivalMeasure::Survival);
        let restricted = weibull(SurvivalMeasure::RestrictedMean).mean(given);
        for row in 0..WIDTH {
            let peer = distribution::Weibull::new(1.0 / scale, predictors[0][row].exp()).unwrap();
            assert_close(
                full_log_density(&family, given, 0.4)[row],
                peer.ln_pdf(0.4),
                1e-9,
            );
            assert_close(family.mean(given)[row], peer.sf(2.0), 1e-10);
            assert_close(
                peer.cdf(family.quantile(given, &ONES)[row]),
                normal_cdf(1.0),
                1e-9,
            );
            let heights = (0..4000).map(|step| peer.sf((f64::from(step) + 0.5) / 2000.0));
            assert_close(restricted[row], heights.sum::<f64>() / 2000.0, 1e-6);
        }
    }
}
