//! The ladder for the regression samplers: gradients, known posteriors, and calibration.

use nalgebra::{DMatrix, DVector, Matrix2};

use super::design::{Design, Factor};
use super::families::tests::families;
use super::families::{Family, Gaussian, Logistic, Support};
use super::gibbs::GaussianModel;
use super::glm::{self, Posterior};
use super::pointwise::{pointwise, Quantity};
use super::prior::{CoefficientPrior, InverseWishart, Prior, ScalePrior};
use super::Fitted;
use crate::numerics::random::{stream, Draw, Stream};
use crate::numerics::special::logistic;
use crate::samplers::nuts::Target;
use crate::samplers::Schedule;
use crate::testing::{assert_close, assert_mean, mean_agrees};
use crate::Run;

const SCALE_PRIOR: ScalePrior = ScalePrior::InverseGamma {
    shape: 4.0,
    scale: 2.0,
};
const WISHART_FREEDOM: usize = 6;

fn schedule(warmup: usize, draws: usize) -> Schedule {
    Schedule {
        chains: 1,
        warmup,
        draws,
    }
}

fn prior(dimension: usize, sd: f64, degrees_of_freedom: f64) -> Prior {
    let map = DMatrix::identity(dimension, dimension) / sd;
    let coefficients = CoefficientPrior::new(
        map,
        vec![0.0; dimension],
        vec![degrees_of_freedom; dimension],
    );
    Prior {
        coefficients: coefficients.unwrap(),
        scale: SCALE_PRIOR,
        shrunk: vec![],
    }
}

fn wishart_scale() -> Matrix2<f64> {
    Matrix2::new(3.0, -1.0, -1.0, 2.0)
}

/// An intercept and one predictor, with the rows flagged in turn and no response yet.
fn predictors(rows: usize) -> Design {
    let source = (0..rows)
        .map(|row| (row as f64 * 0.7).sin() * 1.5)
        .collect();
    Design {
        rows,
        factors: vec![Factor {
            source,
            centre: 0.0,
            scale: 1.0,
        }],
        columns: vec![vec![], vec![0]],
        offset: vec![],
        response: vec![],
        flag: (0..rows).map(|row| (row % 2) as f64).collect(),
    }
}

/// Survival times are censored at two.
fn simulate(model: &Fitted, rows: usize, seed: u64) -> Design {
    let mut design = predictors(rows);
    let drawn = pointwise(
        model,
        &design,
        Quantity::Simulated,
        None,
        &Run::new(seed, 1),
    );
    design.response = drawn.unwrap().as_slice().to_vec();
    if model.family.support() == Support::Positive {
        design.flag = design
            .response
            .iter()
            .map(|&time| f64::from(time < 2.0))
            .collect();
        design
            .response
            .iter_mut()
            .for_each(|time| *time = time.min(2.0));
    }
    design
}

fn at(family: Box<dyn Family>, parameters: &[f64]) -> Fitted {
    let draws = DMatrix::from_column_slice(parameters.len(), 1, parameters);
    Fitted { family, draws }
}

fn gaussian<'a>(design: &Design, prior: &'a Prior, random_slope: bool) -> GaussianModel<'a> {
    GaussianModel {
        groups: design
            .grouped_products(random_slope, &Run::new(0, 1))
            .unwrap(),
        prior,
        random_effects: random_slope.then(|| InverseWishart {
            degrees_of_freedom: WISHART_FREEDOM as f64,
            scale: wishart_scale(),
        }),
        start: &[0.0, 0.0, 1.0],
    }
}

#[test]
fn gradients_equal_finite_differences_and_the_density_sums_its_rows() {
    for (family, scales) in families() {
        let coefficients = &[0.3, 0.5, -0.2, 0.4][..2 * family.predictors()];
        let model = at(family, &[coefficients, &scales].concat());
        let design = simulate(&model, 45, 1);
        let blocks = [design.block(0), design.block(1)];
        let prior = &prior(coefficients.len(), 2.0, 3.0);
        let target = Posterior {
            blocks: &blocks,
            columns: 2,
            family: &*model.family,
            prior,
        };
        let position = [
            coefficients,
            &scales.iter().map(|scale| scale.ln()).collect::<Vec<_>>(),
        ]
        .concat();
        let mut gradient = position.clone();
        let height = target.evaluate(&position, &mut gradient);
        for index in 0..position.len() {
            let nudged = |by: f64| {
                let mut moved = position.clone();
                moved[index] += by;
                target.evaluate(&moved, &mut position.clone())
            };
            assert_close(gradient[index], (nudged(1e-5) - nudged(-1e-5)) / 2e-5, 1e-5);
        }
        let of_prior = Posterior {
            blocks: &[],
            ..target
        }
        .evaluate(&position, &mut gradient);
        let rows = pointwise(
            &model,
            &design,
            Quantity::LogLikelihood,
            None,
            &Run::new(0, 1),
        );
        let constants: f64 = design
            .response
            .iter()
            .map(|&y| model.family.log_constant(y))
            .sum();
        assert_close(height - of_prior + constants, rows.unwrap().sum(), 1e-9);
    }
}

#[test]
fn a_small_logistic_posterior_matches_a_grid_and_separation_is_noticed() {
    for separated in [false, true] {
        let mut design = predictors(12);
        let values = design.factors[0].source.clone();
        let event = |(row, x): (usize, &f64)| f64::from((*x > 0.2) != (!separated && row % 5 == 0));
        design.response = values.iter().enumerate().map(event).collect();
        let (mut total, mut moments) = (0.0, [0.0; 3]);
        for cell in 0..400 * 400 {
            let [a, b] = [cell / 400, cell % 400].map(|step| f64::from(step) / 10.0 - 20.0);
            let chance = |(x, y): (&f64, &f64)| logistic((2.0 * y - 1.0) * (a + b * x));
            let likelihood: f64 = values.iter().zip(&design.response).map(chance).product();
            let weight = likelihood * (-(a * a + b * b) / 18.0).exp();
            total += weight;
            moments = [0, 1, 2].map(|index| moments[index] + weight * [a, b, b * b][index]);
        }
        let (prior, run) = (prior(2, 3.0, f64::INFINITY), Run::new(5, 1));
        let fit = glm::sample(
            &design,
            &Logistic,
            &prior,
            &[0.0; 2],
            &schedule(500, 40_000),
            "",
            &run,
        )
        .unwrap();
        assert_mean(
            fit.draws.row(0).iter().copied(),
            moments[0] / total,
            "intercept",
        );
        assert_mean(
            fit.draws.row(1).iter().copied(),
            moments[1] / total,
            "slope",
        );
        assert_mean(
            fit.draws.row(1).iter().map(|b| b * b),
            moments[2] / total,
            "square",
        );
        assert_eq!(fit.drift[1].abs() > 0.1, separated);
    }
}

#[test]
fn a_flat_gaussian_posterior_is_the_conjugate_one() {
    let design = simulate(
        &at(Box::new(Gaussian { by_arm: false }), &[1.0, 2.0, 0.5]),
        20,
        2,
    );
    let flat = Prior {
        coefficients: prior(2, 1.0, 1.0).coefficients.only(&[]),
        scale: SCALE_PRIOR,
        shrunk: vec![],
    };
    let draws = gaussian(&design, &flat, false)
        .sample(&schedule(100, 40_000), "", &Run::new(1, 1))
        .unwrap();

    let x = DMatrix::from_fn(20, 2, |row, column| {
        design.factors[0].source[row].powi(column as i32)
    });
    let (y, inverse) = (
        DVector::from_vec(design.response),
        x.tr_mul(&x).try_inverse().unwrap(),
    );
    let estimate = &inverse * x.tr_mul(&y);
    let variance = (2.0 + 0.5 * (y - x * &estimate).norm_squared()) / (4.0 + 9.0 - 1.0);
    assert_mean(draws.row(2).iter().map(|sd| sd * sd), variance, "variance");
    assert_mean(draws.row(1).iter().copied(), estimate[1], "slope");
    let squares = draws.row(1).map(|slope| (slope - estimate[1]).powi(2));
    assert_mean(
        squares.iter().copied(),
        variance * inverse[(1, 1)],
        "slope's variance",
    );
}

/// The SD in each arm and their correlation, from the prior of the mixed model.
fn random_slope_truth(rng: &mut Stream) -> [f64; 3] {
    let root = wishart_scale()
        .try_inverse()
        .unwrap()
        .cholesky()
        .unwrap()
        .l();
    let vectors = root * DMatrix::from_fn(2, WISHART_FREEDOM, |_, _| rng.normal());
    let v = (&vectors * vectors.transpose()).try_inverse().unwrap();
    let reference = rng.inverse_gamma(4.0, 2.0) + v[(0, 0)];
    let exposed = reference + 2.0 * v[(0, 1)] + v[(1, 1)];
    [
        reference.sqrt(),
        exposed.sqrt(),
        (reference + v[(0, 1)]) / (reference * exposed).sqrt(),
    ]
}

/// Simulation-based calibration (Talts et al. 2018): whether the truth's rank among the draws has
/// the mean and the variance of a uniform variable, for each parameter.
fn is_calibrated(
    replicates: u64,
    replicate: impl Fn(u64, &mut Stream) -> (Vec<f64>, DMatrix<f64>),
) -> bool {
    const KEPT: usize = 20;
    let ranks_in = |seed| {
        let (truth, draws) = replicate(seed, &mut stream(seed, "truth", 0));
        let thinned = |index| {
            draws
                .row(index)
                .iter()
                .step_by(draws.ncols() / KEPT)
                .copied()
                .collect::<Vec<_>>()
        };
        let rank = |(index, truth): (usize, &f64)| {
            thinned(index).iter().filter(|&draw| draw < truth).count() as f64
        };
        truth.iter().enumerate().map(rank).collect::<Vec<_>>()
    };
    let ranks: Vec<Vec<f64>> = (0..replicates).map(ranks_in).collect();
    let (centre, variance) = (KEPT as f64 / 2.0, (KEPT * (KEPT + 2)) as f64 / 12.0);
    (0..ranks[0].len()).all(|index| {
        let centred = || ranks.iter().map(|ranks| ranks[index] - centre);
        mean_agrees(centred(), 0.0) && mean_agrees(centred().map(|rank| rank * rank), variance)
    })
}

/// The truth has Student t coefficients of scale 0.7; the sampler is told `assumed_scale`.
fn gaussian_is_calibrated(replicates: u64, random_slope: bool, assumed_scale: f64) -> bool {
    is_calibrated(replicates, |seed, rng| {
        let mut truth = [0; 2]
            .map(|_| 0.7 * rng.normal() * rng.inverse_gamma(2.0, 2.0).sqrt())
            .to_vec();
        if random_slope {
            truth.extend(random_slope_truth(rng));
        } else {
            truth.push(rng.inverse_gamma(4.0, 2.0).sqrt());
        }
        let family = Box::new(Gaussian {
            by_arm: random_slope,
        });
        let design = simulate(&at(family, &truth[..truth.len().min(4)]), 14, seed);
        let prior = prior(2, assumed_scale, 4.0);
        let model = gaussian(&design, &prior, random_slope);
        (
            truth,
            model
                .sample(&schedule(50, 100), "", &Run::new(seed, 1))
                .unwrap(),
        )
    })
}

fn check_every_family(replicates: u64) {
    assert!(gaussian_is_calibrated(replicates, false, 0.7), "Gaussian");
    assert!(
        gaussian_is_calibrated(replicates, true, 0.7),
        "random slope"
    );
    for index in 0..families().len() {
        let calibrated = is_calibrated(replicates, |seed, rng| {
            let family = families().swap_remove(index).0;
            let coefficients = 2 * family.predictors();
            let mut truth: Vec<f64> = (0..coefficients).map(|_| 0.7 * rng.normal()).collect();
            truth.extend((0..family.scales()).map(|_| rng.inverse_gamma(4.0, 2.0).sqrt()));
            let (model, start) = (at(family, &truth), vec![0.0; truth.len()]);
            let (design, prior) = (
                simulate(&model, 30, seed),
                prior(coefficients, 0.7, f64::INFINITY),
            );
            let fit = glm::sample(
                &design,
                &*model.family,
                &prior,
                &start,
                &schedule(150, 100),
                "",
                &Run::new(seed, 1),
            );
            (truth, fit.unwrap().draws)
        });
        assert!(calibrated, "family {index}");
    }
}

#[test]
fn every_family_ranks_the_truth_evenly() {
    check_every_family(400);
}

#[test]
fn a_planted_mistake_upsets_the_ranks() {
    assert!(!gaussian_is_calibrated(400, false, 0.2));
}

#[test]
#[ignore = "slow: tools/calibrate runs it"]
fn calibration_of_every_family() {
    check_every_family(10_000);
}
