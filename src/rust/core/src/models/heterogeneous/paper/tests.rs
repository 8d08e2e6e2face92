//! The fast summaries against slow, plain ones, which walk each tree for each person.

use nalgebra::DMatrix;

use super::*;
use crate::models::chain::{weighted_sums, Chain, People, Request, World};
use crate::models::heterogeneous::{Posterior, Sample, Variable};
use crate::numerics::random::{stream, Draw};
use crate::numerics::special::normal_cdf;
use crate::samplers::forest::Cuts;
use crate::samplers::forest::StoredTree;
use crate::testing::{assert_close, assert_mean};
use crate::Run;

const ROWS: usize = 150;
const DRAWS: usize = 60;

fn fitted(levels: usize) -> PaperPosterior {
    let mut rng = stream(1, "people", 0);
    let x = DMatrix::from_fn(ROWS, 2, |_, _| rng.normal());
    let mut variable = |levels: usize, mean: &dyn Fn(usize) -> f64| {
        let observe = |value: f64| {
            if levels == 2 {
                f64::from(value > 0.0)
            } else {
                value
            }
        };
        Variable {
            values: (0..ROWS)
                .map(|row| observe(mean(row) + 0.7 * rng.normal()))
                .collect(),
            levels,
        }
    };
    let exposure = variable(2, &|row| 0.5 * x[(row, 0)]);
    let mediator = variable(levels, &|row| {
        exposure.values[row] * (1.0 + x[(row, 1)]) - 0.5
    });
    let outcome = variable(levels, &|row| {
        mediator.values[row] * (x[(row, 0)] + 2.0 * exposure.values[row])
    });
    let arms = [vec![0.0; ROWS], vec![1.0; ROWS]];
    let people = Sample {
        x: People::new(
            ROWS,
            x.column_iter().map(|own| own.as_slice().to_vec()).collect(),
        )
        .unwrap(),
        covariate: vec![0, 1],
        exposure,
        mediator,
        outcome,
        arms,
    };
    let tuning = Tuning {
        trees: 10,
        k: 2.0,
        nu: 3.0,
        q: 0.9,
        alpha: 0.95,
        beta: 1.0,
    };
    let schedule = Schedule {
        chains: 2,
        warmup: 200,
        draws: DRAWS / 2,
        thin: 3,
    };
    let run = Run::new(1, 1);
    PaperPosterior::new(
        &run,
        fit(&run, &people, [tuning; 3], schedule).unwrap(),
        people,
    )
    .unwrap()
}

fn walk(StoredTree { nodes, values }: StoredTree, cuts: &[Cuts], point: &[f64]) -> f64 {
    let mut at = 0;
    while let Some(rule) = nodes[at].rule() {
        let variable = usize::from(rule.variable);
        at += 1;
        if point[variable] > cuts[variable].points()[usize::from(rule.cut)] {
            at += 1 + nodes[at + 1..]
                .iter()
                .position(|node| node.depth() == nodes[at].depth())
                .unwrap();
        }
    }
    values[nodes[..at].iter().filter(|node| node.is_leaf()).count()].into()
}

/// One person's potential outcome, given the draws of the outcome and the mediator and an error.
fn plain(posterior: &PaperPosterior, row: usize) -> impl Fn(usize, usize, usize, f64) -> f64 + '_ {
    let Model {
        cuts,
        exposure,
        mediator,
        outcome,
    } = &posterior.model;
    let predictor = move |forest: &Forest, draw, point: &[f64]| {
        forest.centre
            + forest
                .trees
                .draw(draw)
                .map(|tree| walk(tree, cuts, point))
                .sum::<f64>()
    };
    let mean = move |forest: &Forest, draw, point: &[f64]| match forest.sigma {
        Some(_) => predictor(forest, draw, point),
        None => normal_cdf(predictor(forest, draw, point)),
    };
    let average = |forest, point: &[f64]| {
        (0..DRAWS)
            .map(|draw| mean(forest, draw, point))
            .sum::<f64>()
            / DRAWS as f64
    };
    let [x0, x1] = [0, 1].map(|column| posterior.people().column(column)[row]);
    let score = average(exposure, &[x0, x1]);
    let [m0, m1] = [0.0, 1.0].map(|arm| average(mediator, &[x0, x1, score, arm]));
    move |world, outcome_draw, mediator_draw, error| {
        let latent = predictor(
            mediator,
            mediator_draw,
            &[x0, x1, score, (world % 2) as f64],
        ) + mediator.error_sd(mediator_draw) * error;
        let value = if mediator.sigma.is_some() {
            latent
        } else {
            f64::from(latent > 0.0)
        };
        mean(
            outcome,
            outcome_draw,
            &[x0, x1, score, (world / 2) as f64, m0, m1, value],
        )
    }
}

const CONTRASTS: [[usize; 2]; 5] = [[0, 3], [0, 2], [2, 3], [1, 3], [0, 1]];

fn worlds() -> Vec<World> {
    let world = |index: usize| World {
        arms: vec![index % 2, index / 2],
        twin: None,
        fixed: vec![None],
        loading: 0.0,
    };
    (0..4).map(world).collect()
}

#[test]
fn nested_summaries_are_those_of_all_the_contrasts() {
    for levels in [0, 2] {
        let (posterior, errors) = (fitted(levels), nested::standard_errors(DRAWS));
        let summaries = posterior
            .own_effects(&worlds(), &CONTRASTS, 0.9, &Run::new(1, 2))
            .unwrap()
            .unwrap();
        for row in [0, 77, 149] {
            let outcome = plain(&posterior, row);
            for (&[from, to], summary) in CONTRASTS.iter().zip(&summaries[5 * row..]) {
                let contrast = |pair: usize| {
                    let at = |world| {
                        outcome(
                            world,
                            pair / DRAWS,
                            pair % DRAWS,
                            errors[pair % DRAWS].into(),
                        )
                    };
                    at(to) - at(from)
                };
                let mut all: Vec<f64> = (0..DRAWS * DRAWS).map(contrast).collect();
                all.sort_by(f64::total_cmp);
                let mean = all.iter().sum::<f64>() / 3600.0;
                let variance = all.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 3599.0;
                let actual = [
                    summary.mean,
                    summary.sd,
                    summary.limits[0],
                    summary.limits[1],
                ];
                for (actual, expected) in actual.into_iter().zip([
                    mean,
                    variance.sqrt(),
                    0.05 * all[179] + 0.95 * all[180],
                    0.95 * all[3419] + 0.05 * all[3420],
                ]) {
                    assert_close(actual, expected, 1e-5);
                }
            }
        }
    }
}

#[test]
fn integrating_the_error_out_equals_simulating_it() {
    for levels in [0, 2] {
        let (posterior, run) = (fitted(levels), Run::new(1, 1));
        let (nodes, people) = posterior.nodes(&run).unwrap();
        let chain = Chain::new(nodes, vec![5, 50], vec![0.0; 2], None).unwrap();
        let request = Request {
            worlds: worlds(),
            tolerance: 0.0,
            budget: f64::INFINITY,
            draw_noise: 1.0,
        };
        let one = DMatrix::from_fn(ROWS, 1, |row, _| f64::from(row == 131));
        let effects = weighted_sums(&chain, &people, &request, &CONTRASTS, &one, &run).unwrap();
        let (outcome, mut rng) = (plain(&posterior, 131), stream(2, "errors", 0));
        for (&[from, to], effect) in CONTRASTS.iter().zip(effects) {
            for (draw, found) in [5, 50].into_iter().zip(effect.iter()) {
                let gaps = (0..20_000).map(|_| {
                    let error = rng.normal();
                    let value = outcome(to, draw, draw, error) - outcome(from, draw, draw, error);
                    ((value - found) * 1e5).round()
                });
                assert_mean(gaps, 0.0, "an effect");
            }
        }
    }
}
