//! Shows that the sampler is right, from its cached state to simulation-based calibration.

use std::collections::HashMap;
use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use super::forest::{Forest, Rows, WIDTH_SHAPES};
use super::gates::WIDTHS;
use super::noise::{Stump, FACTOR_SHAPE, STUMPS, STUMP_CHANCE};
use super::shares::draw_class;
use super::splines::{Library, Spline, CLASS_CHANCES};
use super::tile::{with_simd, Dot};
use super::*;
use crate::numerics::random::{stream, Draw, Stream};
use crate::samplers::forest::{Rule, Tree};
use crate::testing::{assert_close, assert_mean, mean_agrees};

const CUT_COUNTS: [u8; 3] = [1, 3, 255];

fn frame(rows: usize, rng: &mut Stream) -> Frame {
    let mut column = |draw: fn(&mut Stream) -> f64| to_column((0..rows).map(|_| draw(rng)));
    let axes = vec![
        column(|rng| rng.index(2) as f64),
        column(Draw::uniform),
        column(Draw::uniform),
    ];
    let mut terms: Vec<Column> = (0..3).map(|_| column(Draw::normal)).collect();
    // Splines' predictors have unequal numbers of knots.
    terms.push(column(|rng| rng.index(2) as f64));
    terms.push(column(|rng| rng.index(4) as f64 - 1.5));
    let inputs = vec![column(|rng| 1.2 * rng.index(3) as f64 - 1.0)];
    Frame {
        rows,
        axes,
        terms,
        inputs,
    }
}

fn design(errors: Errors) -> Design {
    let group = |terms: &[usize], forms| TermGroup {
        terms: terms.to_vec(),
        shapes: [1.0, 0.5, 0.5, 1.0],
        forms,
    };
    let part = |basis, terms: &[usize]| Part {
        offset_sd: if basis == Basis::Product(vec![0]) {
            0.7
        } else {
            0.0
        },
        splines: if terms.is_empty() { 0.0 } else { 1.0 },
        basis,
        intercept_sd: 0.5,
        slope_sd: 0.8,
        groups: vec![group(terms, Forms::Steps(0.4))],
        trees: 2,
        forest_scale: 0.1,
        split_shapes: vec![0.5, 1.0, 1.5],
    };
    let mut parts = vec![
        part(Basis::Product(vec![]), &[0, 1]),
        part(Basis::Product(vec![0]), &[1]),
        part(Basis::Curves(0), &[]),
    ];
    parts[1].groups.push(group(&[0, 1, 2], Forms::Products));
    let ridges = Forms::Ridges(vec![[0.8, 0.3], [-0.6, 0.2]]);
    parts[0].groups.push(group(&[1, 2], ridges));
    let cut_counts = CUT_COUNTS.to_vec();
    Design {
        parts,
        errors,
        cut_counts,
        spline_terms: vec![3, 4, 2],
        least_support: 0.0,
        alpha: 0.8,
        beta: 1.5,
    }
}

fn continuous(df: f64) -> Errors {
    let (variance_prior, axes) = ([4.0, 4.0], vec![0, 2]);
    Errors::Continuous {
        variance_prior,
        axes,
        df,
    }
}

/// The mean of each row of a frame of one tile, from the stored form of the chain's state.
fn fresh_mean(chain: &Chain) -> Vec<f64> {
    let mut draws = Draws::new(chain.design);
    draws.push(chain);
    let mut workspace = Workspace::default();
    let [section] = draws.sections(0, std::array::from_ref(chain.frame), 0, &mut workspace);
    values_of(&[section.at(&chain.frame.inputs[0][0])], chain.frame.rows).collect()
}

/// Splines from the prior: each part's number is geometric, as its prior mean is one.
fn draw_splines(chain: &Chain, rng: &mut Stream) -> Vec<Spline> {
    let (space, mut splines) = (&chain.splines.space, Vec::new());
    for slots in [0..1, 1..space.slots.len()] {
        while rng.uniform() < 0.5 {
            let slot = slots.start + rng.index(slots.len());
            let shape = space.draw_shape(slot, &space.census(&splines), rng);
            let class = draw_class(&CLASS_CHANCES, rng);
            let spline = space.spline(shape, class, chain.frame);
            let value = (rng.normal() / spline.precision().sqrt()) as f32;
            splines.push(Spline { value, ..spline });
        }
    }
    splines
}

/// Replaces the chain's state by an independent draw from the prior.
fn draw_prior(chain: &mut Chain, rng: &mut Stream) {
    for (part, state) in chain.design.parts.iter().zip(&mut chain.parts) {
        let is_product = matches!(part.basis, Basis::Product(_));
        state.intercept = if is_product {
            (part.intercept_sd * rng.normal()) as f32
        } else {
            0.0
        };
        state.offset = (part.offset_sd * rng.normal()) as f32;
        for shares in &mut state.slopes.shares {
            shares.resample(std::iter::empty(), rng);
        }
        for index in 0..state.slopes.slopes.len() {
            let group = state.slopes.slopes[index].group;
            let class = draw_class(&state.slopes.shares[group].weights, rng);
            state.slopes.slopes[index].class = class;
            state.slopes.slopes[index].form = state.slopes.draw_form(group, rng);
            state.slopes.slopes[index].value =
                (state.slopes.variance(class).sqrt() * rng.normal()) as f32;
        }
        let forest = &mut state.forest;
        forest.scale = part.forest_scale * (rng.normal() / rng.normal()).abs();
        forest.widths.resample(std::iter::empty(), rng);
        forest
            .prior
            .resample_weights(std::iter::empty(), &part.split_shapes, rng);
        for tree in 0..part.trees {
            forest.shapes[tree] = forest.draw_shape(rng);
            let sd = forest.scale / (part.trees as f64).sqrt();
            let leaves = 0..forest.shapes[tree].tree.leaf_count();
            forest.values[tree] = leaves.map(|_| (sd * rng.normal()) as f32).collect();
        }
    }
    chain.splines.list = draw_splines(chain, rng);
    if let Some(noise) = &mut chain.noise {
        noise.precision = rng.gamma(4.0) / 4.0;
        for index in 0..STUMPS {
            let (axis, cut) = noise.draw_cut(chain.frame, rng);
            let factors = [(); 2].map(|()| (rng.gamma(FACTOR_SHAPE) / FACTOR_SHAPE) as f32);
            let is_on = rng.uniform() < STUMP_CHANCE;
            noise.stumps[index] = if is_on {
                Stump { axis, cut, factors }
            } else {
                Stump::OFF
            };
        }
    }
}

/// Replaces the response by a draw given the chain's state, with errors `inflation` times too large.
fn draw_response(chain: &mut Chain, inflation: f64, rng: &mut Stream) {
    let rows = chain.frame.rows;
    let mut errors: Vec<f64> = (0..rows).map(|_| inflation * rng.normal()).collect();
    if let (Some(noise), &Errors::Continuous { df, .. }) = (&chain.noise, &chain.design.errors) {
        for (error, precision) in errors
            .iter_mut()
            .zip(values_of(&noise.precisions(chain.frame), rows))
        {
            let latent = if df.is_finite() {
                rng.gamma(df / 2.0) / (df / 2.0)
            } else {
                1.0
            };
            *error /= (precision * latent).sqrt();
        }
    }
    chain.target = fresh_mean(chain)
        .iter()
        .zip(&errors)
        .map(|(mean, error)| mean + error)
        .collect();
    chain.response = chain
        .target
        .iter()
        .map(|&z| f64::from(u8::from(z > 0.0)))
        .collect();
    chain.whitener = to_column(vec![1.0; rows]);
    chain.residual = to_column(errors);
}

fn spline_features(splines: &[Spline]) -> Vec<f64> {
    let mut sums = vec![0.0; 20];
    for spline in splines {
        let factors = spline.shape.factors();
        sums[spline.shape.slot] += 1.0;
        sums[3 + factors.len()] += 1.0;
        sums[8] += f64::from(spline.class);
        sums[9] += f64::from(spline.value.abs().min(1.0));
        for factor in factors {
            sums[10 + factor.axis] += 1.0;
            sums[13 + factor.kind as usize] += 1.0;
            sums[19] += f64::from(factor.place);
        }
    }
    sums
}

/// Makes the chain propose from a few shapes, far more often than the prior would.
fn stock_library(chain: &mut Chain, rng: &mut Stream) {
    let seen: Vec<Spline> = (0..8).flat_map(|_| draw_splines(chain, rng)).collect();
    chain.splines.library = Arc::new(Library::new(seen.iter().map(|spline| spline.shape)));
}

/// Bounded functions of every kind of unknown, since the forests' scales have no mean.
fn features(chain: &Chain) -> Vec<f64> {
    let squash = |x: f64| x * x / (1.0 + x * x);
    let mut features: Vec<f64> = fresh_mean(chain)[..2]
        .iter()
        .map(|&mean| squash(mean))
        .collect();
    for state in &chain.parts {
        let (forest, shape) = (&state.forest, &state.forest.shapes[0]);
        let root = shape.tree.nodes()[0].rule();
        features.extend([
            squash(state.intercept.into()),
            squash(state.offset.into()),
            squash(10.0 * forest.scale),
            squash(10.0 * f64::from(forest.values[0][0])),
            shape.tree.leaf_count() as f64,
            shape.width.into(),
            root.map_or(0.0, |rule| f64::from(rule.cut).powi(2)),
            forest.prior.weights().shares()[0],
            (shape.curve.rank - 0.5).abs(),
            shape.curve.shape as f64,
        ]);
        for slope in &state.slopes.slopes {
            features.extend([slope.class.into(), squash(slope.value.into())]);
            let form = slope.form;
            features
                .extend([form.place.min(1), form.place.abs_diff(128), form.width].map(f64::from));
            features.push(form.weights[0].into());
        }
    }
    features.extend(spline_features(&chain.splines.list));
    if let Some(noise) = &chain.noise {
        let stumps = noise.stumps.iter().filter(|stump| stump.is_on()).count();
        let first_row = f64::from(noise.precisions(chain.frame)[0][0]);
        features.extend([noise.precision, stumps as f64, squash(first_row)]);
    }
    features
}

/// Geweke's (2004) test: alternating a sweep with a fresh response must keep the prior. Each short
/// run starts from the prior, so that the runs are independent.
fn keeps_the_prior(errors: Errors, rows: usize, inflation: f64) -> bool {
    let rng = &mut stream(1, "geweke", rows as u64);
    let (design, frame) = (design(errors), frame(rows, rng));
    let mut chain = Chain::new(&design, &frame, &vec![0.0; rows], rng).unwrap();
    stock_library(&mut chain, rng);
    chain.parts[1].slopes.turnover = 0.4;
    chain.families = vec![vec![(0, 1), (1, 0)]; 3];
    let mut changes: Vec<Vec<f64>> = Vec::new();
    for _ in 0..2400 {
        draw_prior(&mut chain, rng);
        let before = features(&chain);
        for _ in 0..12 {
            draw_response(&mut chain, inflation, rng);
            chain.sweep(rng);
        }
        changes.push(
            features(&chain)
                .iter()
                .zip(before)
                .map(|(now, then)| now - then)
                .collect(),
        );
    }
    (0..changes[0].len()).all(|feature| mean_agrees(changes.iter().map(|all| all[feature]), 0.0))
}

#[test]
fn the_joint_distribution_is_kept_under_each_kind_of_error() {
    assert!(keeps_the_prior(continuous(f64::INFINITY), 12, 1.0));
    assert!(keeps_the_prior(continuous(4.0), 13, 1.0));
    assert!(keeps_the_prior(Errors::Probit, 14, 1.0));
}

#[test]
fn without_data_splines_keep_their_prior_whatever_the_library() {
    let rng = &mut stream(1, "splines", 0);
    let (design, frame) = (design(Errors::Probit), frame(40, rng));
    let mut chain = Chain::new(&design, &frame, &[0.0; 40], rng).unwrap();
    let nothing = [Tile::ZERO];
    chain.splines.moves = 60;
    let mut run = |_| {
        stock_library(&mut chain, rng);
        chain.splines.list = draw_splines(&chain, rng);
        let before = spline_features(&chain.splines.list);
        let mut mover =
            splines::Mover::new(&mut chain.splines, &frame, [&nothing; 2], vec![], vec![]);
        mover.make_moves(rng);
        let (values, _) = mover.finish().draw(rng);
        for (spline, value) in chain.splines.list.iter_mut().zip(values) {
            spline.value = value;
        }
        chain.splines.update_classes(rng);
        let after = spline_features(&chain.splines.list);
        Vec::from_iter(after.iter().zip(before).map(|(now, then)| now - then))
    };
    let changes: Vec<Vec<f64>> = (0..30_000).map(&mut run).collect();
    assert!(changes.iter().filter(|all| all[19] != 0.0).count() > 15_000);
    for feature in 0..changes[0].len() {
        assert_mean(
            changes.iter().map(|all| all[feature]),
            0.0,
            &format!("feature {feature}"),
        );
    }
}

#[test]
fn every_chain_finds_a_product_whose_factors_do_nothing_alone() {
    let rng = &mut stream(1, "hidden", 0);
    let (design, frame) = (design(continuous(f64::INFINITY)), frame(TILE, rng));
    let sign =
        |term: usize, knot: f32, row: usize| f64::from((frame.terms[term][0][row] - knot).signum());
    let truth = |row| sign(2, 0.0, row) * sign(3, 0.5, row) * sign(4, 0.0, row);
    let response: Vec<f64> = (0..TILE)
        .map(|row| truth(row) + 0.3 * rng.normal())
        .collect();
    let (start, run) = (
        Chain::new(&design, &frame, &response, rng).unwrap(),
        crate::Run::new(1, 1),
    );
    let mut team = Team::new(&start, (0..4).map(|index| run.stream("hidden", index)));
    team.warm_up(200, &run).unwrap();
    for means in team.each(&run, |chain, _| Ok(fresh_mean(chain))).unwrap() {
        let squares: f64 = (0..TILE).map(|row| (means[row] - truth(row)).powi(2)).sum();
        // One draw is nearer to the truth than the data are.
        assert!((squares / TILE as f64).sqrt() < 0.3);
    }
}

#[test]
fn a_planted_mistake_is_found() {
    assert!(!keeps_the_prior(continuous(f64::INFINITY), 12, 1.05));
}

#[test]
fn the_cached_residual_equals_a_fresh_one() {
    let rng = &mut stream(1, "cache", 0);
    let (design, frame) = (design(continuous(4.0)), frame(100, rng));
    let response: Vec<f64> = values_of(&frame.axes[2], 100)
        .map(|x| (9.0 * x).sin() * 5.0)
        .collect();
    let mut chain = Chain::new(&design, &frame, &response, rng).unwrap();
    (0..2000).for_each(|_| chain.sweep(rng));
    let (means, errors) = (fresh_mean(&chain), chain.errors());
    for (row, error) in values_of(&errors, 100).enumerate() {
        assert_close(means[row] + error, response[row], 1e-3);
    }
    assert!(chain.residual[0][100..]
        .iter()
        .all(|&padding| padding == 0.0));
}

#[test]
fn vector_kernels_equal_portable_ones_to_the_last_bit() {
    fn run(simd: impl pulp::Simd, frame: &Frame, tree: &Tree) -> ([Tile; 3], f64) {
        let (mut leaves, mut dot) = ([frame.terms[0][0]; 3], Dot::default());
        gates::spread(simd, tree.nodes(), 3, &CUT_COUNTS, frame, 0, &mut leaves);
        let mut sum = Tile::ZERO;
        sum.add_columns(simd, 1.0, &leaves, &[0.3, -1.7, 0.9]);
        dot.add(simd, &sum, &frame.terms[1][0]);
        (leaves, dot.total())
    }
    let (frame, mut tree) = (frame(TILE, &mut stream(1, "bits", 0)), Tree::default());
    tree.grow(
        0,
        Rule {
            variable: 2,
            cut: 99,
        },
    );
    tree.grow(
        1,
        Rule {
            variable: 1,
            cut: 1,
        },
    );
    assert_eq!(
        with_simd!(simd => run(simd, &frame, &tree)),
        run(pulp::Scalar, &frame, &tree)
    );
}

/// The log marginal likelihood of a tree whose leaves have unit variance, by plain algebra.
fn plain_evidence(tree: &Tree, width: usize, frame: &Frame, response: &[f64]) -> f64 {
    let leaves: Vec<usize> = tree.leaves().collect();
    let share = |row: usize, leaf: usize| -> f64 {
        let gate = |(rule, is_left): (Rule, bool)| {
            let count = f64::from(CUT_COUNTS[usize::from(rule.variable)]);
            let gap = f64::from(frame.axes[usize::from(rule.variable)][0][row])
                - (f64::from(rule.cut) + 1.0) / (count + 1.0);
            let half_width = if count == 1.0 {
                1e-9
            } else {
                f64::from(WIDTHS[width])
            };
            let x = (0.5 + 0.5 * gap / half_width).clamp(0.0, 1.0);
            (f64::from(u8::from(is_left)) - x * x * (3.0 - 2.0 * x)).abs()
        };
        tree.path(leaves[leaf]).map(gate).product()
    };
    let columns = DMatrix::from_fn(frame.rows, leaves.len(), share);
    let covariance = &columns * columns.transpose() + DMatrix::identity(frame.rows, frame.rows);
    let (factor, response) = (
        covariance.cholesky().unwrap(),
        DVector::from_column_slice(response),
    );
    -0.5 * (factor.determinant().ln() + response.dot(&factor.solve(&response)))
}

#[test]
fn one_tree_matches_its_enumerated_posterior() {
    let rng = &mut stream(1, "enumerated", 0);
    let (mut design, frame) = (design(Errors::Probit), frame(16, rng));
    // The two axes have unequal numbers of cuts.
    (design.parts[0].trees, design.parts[0].split_shapes) = (1, vec![1.0, 1.0, 0.0]);
    let step = |x: f64| if x > 0.5 { 1.5 } else { -1.0 };
    let response: Vec<f64> = values_of(&frame.axes[1], 16).map(step).collect();
    let mut forest = Forest::new(&design, &design.parts[0], &frame, rng).unwrap();
    forest.scale = 1.0;

    let mut trees = vec![Tree::default()];
    let mut posterior = HashMap::new();
    while let Some(tree) = trees.pop() {
        let weights: Vec<f64> = (0..WIDTHS.len())
            .map(|width| {
                plain_evidence(&tree, width, &frame, &response) + forest.prior.log_density(&tree)
            })
            .zip(WIDTH_SHAPES)
            .map(|(log_weight, shape)| shape * log_weight.exp())
            .collect();
        if posterior.insert(tree.clone(), weights).is_some() {
            continue;
        }
        for (leaf, variable) in tree.leaves().flat_map(|leaf| [(leaf, 0), (leaf, 1)]) {
            for cut in forest.prior.open_cuts(&tree, leaf, variable) {
                trees.push(tree.clone());
                trees.last_mut().unwrap().grow(leaf, Rule { variable, cut });
            }
        }
    }

    let (root, mut residual) = (to_column([1.0; 16]), to_column(response));
    let mut rows = Rows {
        frame: &frame,
        whitener: &root,
        basis: &root,
        root: &root,
        residual: &mut residual,
    };
    let visit = |_| {
        forest.update_trees(&mut rows, rng);
        (
            forest.shapes[0].tree.clone(),
            usize::from(forest.shapes[0].width),
        )
    };
    let visited: Vec<(Tree, usize)> = (0..200_000).map(visit).collect();
    let total: f64 = posterior.values().flatten().sum();
    let mut compared = 0;
    for (tree, weights) in &posterior {
        for (width, weight) in weights
            .iter()
            .enumerate()
            .filter(|(_, &weight)| weight > 0.002 * total)
        {
            let is_there =
                |state: &(Tree, usize)| f64::from(u8::from(state.1 == width && state.0 == *tree));
            assert_mean(
                visited.iter().map(is_there),
                weight / total,
                "a tree's probability",
            );
            compared += 1;
        }
    }
    assert!(compared > 15);
}

/// The truth's rank among the draws is uniform if chains from their usual start reach the posterior
/// (Talts et al. 2018). This compares the ranks' mean and their spread with the uniform's.
#[test]
#[ignore = "slow"]
fn soft_forest_calibration() {
    const DRAWS: usize = 19;
    for errors in [continuous(f64::INFINITY), continuous(4.0), Errors::Probit] {
        let rng = &mut stream(1, "soft calibration", 0);
        let (design, frame) = (design(errors), frame(60, rng));
        let mut replicate = || -> Vec<f64> {
            let mut truth = Chain::new(&design, &frame, &[0.0; 60], rng).unwrap();
            draw_prior(&mut truth, rng);
            draw_response(&mut truth, 1.0, rng);
            let response = if truth.noise.is_some() {
                &truth.target
            } else {
                &truth.response
            };
            let (start, run) = (
                Chain::new(&design, &frame, response, rng).unwrap(),
                crate::Run::new(1, 1),
            );
            let mut team = Team::new(&start, [run.stream("warm-up", rng.index(1 << 30))]);
            team.warm_up(400, &run).unwrap();
            let mut chain = team
                .each(&run, |chain, _| Ok(chain.clone()))
                .unwrap()
                .remove(0);
            let truth = features(&truth);
            let (mut below, mut tied) = (vec![0; truth.len()], vec![0; truth.len()]);
            for _ in 0..DRAWS {
                (0..50).for_each(|_| chain.sweep(rng));
                for (feature, value) in features(&chain).into_iter().enumerate() {
                    below[feature] += usize::from(value < truth[feature]);
                    tied[feature] += usize::from(value == truth[feature]);
                }
            }
            let rank = |(below, tied): (&usize, usize)| {
                (below + rng.index(tied + 1)) as f64 + rng.uniform()
            };
            below
                .iter()
                .zip(tied)
                .map(rank)
                .map(|rank| rank / (DRAWS + 1) as f64)
                .collect()
        };
        let ranks: Vec<Vec<f64>> = (0..600).map(|_| replicate()).collect();
        for feature in 0..ranks[0].len() {
            let centred = || ranks.iter().map(|all| all[feature] - 0.5);
            assert_mean(
                centred(),
                0.0,
                &format!("the mean rank of feature {feature}"),
            );
            assert_mean(
                centred().map(f64::abs),
                0.25,
                &format!("the spread of feature {feature}"),
            );
        }
    }
}
