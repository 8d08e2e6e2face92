//! The ladder of checks that the hard forest samples its posterior.

use std::collections::HashSet;

use pulp::Arch;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::*;
use crate::numerics::random::{stream, Draw, Stream};
use crate::samplers::forest::{Bins, Cuts, ForestDraws, Tree, TreePrior};
use crate::testing::{assert_close, assert_mean, mean_agrees};

const GAUSSIAN: Noise = Noise::Gaussian {
    shape: 4.0,
    scale: 3.0,
};

/// Variables with these numbers of values, which cycle at different rates.
fn design(rows: usize, levels: &[usize]) -> Bins {
    let (mut bins, mut period) = (Bins::new(rows), 1);
    for &count in levels {
        let values: Vec<f64> = (0..rows).map(|row| (row / period % count) as f64).collect();
        bins.push(&values, &Cuts::at_quantiles(&values));
        period *= count;
    }
    bins
}

fn settings(bins: &Bins, trees: usize, noise: Noise) -> Settings {
    let weights = vec![1.0; bins.cut_counts().len()];
    let prior = TreePrior::new(0.9, 1.0, bins.cut_counts(), &weights).unwrap();
    Settings {
        trees,
        prior,
        leaf_sd: 0.7,
        noise,
        span: 16.0,
    }
}

/// Each row's leaf, found by checking every leaf's path.
fn leaves_of(tree: &Tree, bins: &Bins) -> Vec<usize> {
    let holds = |node, row: usize| {
        (tree.path(node))
            .all(|(rule, left)| (bins.column(rule.variable.into())[row] <= rule.cut) == left)
    };
    (0..bins.rows())
        .map(|row| tree.leaves().position(|node| holds(node, row)).unwrap())
        .collect()
}

#[test]
fn cached_state_is_right_and_the_same_for_every_kernel() {
    let bins = design(9001, &[40, 15, 15]);
    let mut rng = stream(1, "data", 0);
    let signal = |row: usize| (row % 40) as f64 / 5.0 * (row as f64 / 900.0).sin();
    let response: Vec<f64> = (0..9001)
        .map(|row| signal(row) + 0.1 * rng.normal())
        .collect();
    let run = |arch| {
        let mut chain = HardChain::new(&bins, &response, &settings(&bins, 3, GAUSSIAN));
        let (mut rng, mut draws) = (stream(1, "chain", 0), ForestDraws::new(3));
        (0..1500).for_each(|_| chain.step_with(arch, &mut rng));
        chain.keep(&mut draws);
        (chain, draws)
    };
    let (chain, draws) = run(Arch::new());
    assert_eq!(draws, run(Arch::Scalar).1);
    let mut residuals = chain.target.clone();
    for tree in &chain.trees.trees {
        let leaves = leaves_of(&tree.structure, &bins);
        assert!(leaves
            .iter()
            .zip(&*tree.leaves)
            .all(|(&fresh, &cached)| fresh == cached.into()));
        residuals
            .iter_mut()
            .zip(leaves)
            .for_each(|(residual, leaf)| *residual -= tree.values[leaf]);
    }
    assert_eq!(residuals, chain.trees.residuals[..9001]);
    assert!(chain
        .trees
        .trees
        .iter()
        .any(|tree| tree.structure.leaf_count() > 16));
    let masks = Masks::new(&bins, 256..384);
    let stored = Masks::evaluate(&draws, 0, |rule| masks.right(rule));
    for (stored, fitted) in stored.into_iter().zip(chain.fitted().skip(256)) {
        assert_close(stored.into(), fitted, 1e-5);
    }
}

fn all_trees(prior: &TreePrior, variables: u16) -> Vec<Tree> {
    let (mut found, mut seen, mut next) = (vec![Tree::default()], HashSet::new(), 0);
    while let Some(tree) = found.get(next).cloned() {
        for (node, variable) in tree
            .leaves()
            .flat_map(|node| (0..variables).map(move |v| (node, v)))
        {
            for cut in prior.open_cuts(&tree, node, variable) {
                let mut grown = tree.clone();
                grown.grow(node, crate::samplers::forest::Rule { variable, cut });
                if seen.insert(grown.clone()) {
                    found.push(grown);
                }
            }
        }
        next += 1;
    }
    found
}

/// Whether one tree with unit error variance visits its enumerated posterior, once `factor` has
/// multiplied each tree's weight there.
fn matches_enumeration(factor: impl Fn(&Tree) -> f64) -> bool {
    // One cell of the 2 x 4 grid has no row, so some trees have an empty leaf.
    let bins = design(7, &[2, 4]);
    let response = [-1.1, 0.9, 0.2, 1.7, -0.4, 2.2, 1.0];
    let settings = settings(
        &bins,
        1,
        Noise::Gaussian {
            shape: 1e12,
            scale: 1e12,
        },
    );
    let weight = |tree: &Tree| {
        let leaves = leaves_of(tree, &bins);
        let of_leaf = |leaf| {
            let held: Vec<f64> = (0..7)
                .filter(|&row| leaves[row] == leaf)
                .map(|row| response[row])
                .collect();
            let (variance, sum) = (settings.leaf_sd.powi(2), held.iter().sum::<f64>());
            let spread = 1.0 + held.len() as f64 * variance;
            f64::from(!held.is_empty()) * (0.5 * variance * sum * sum / spread).exp()
                / spread.sqrt()
        };
        let likelihood: f64 = (0..tree.leaf_count()).map(of_leaf).product();
        settings.prior.log_density(tree).exp() * likelihood * factor(tree)
    };
    let trees = all_trees(&settings.prior, 2);
    assert_close(
        trees
            .iter()
            .map(|tree| settings.prior.log_density(tree).exp())
            .sum(),
        1.0,
        1e-12,
    );
    let total: f64 = trees.iter().map(weight).sum();
    let (mut chain, mut rng) = (
        HardChain::new(&bins, &response, &settings),
        stream(2, "chain", 0),
    );
    let mut next = |_| {
        (0..5).for_each(|_| chain.step(&mut rng));
        chain.trees.trees[0].structure.clone()
    };
    let visits: Vec<Tree> = (0..200_000).map(&mut next).collect();
    let agrees = |feature: &dyn Fn(&Tree) -> bool| {
        let expected: f64 = trees.iter().filter(|tree| feature(tree)).map(weight).sum();
        mean_agrees(
            visits.iter().map(|tree| f64::from(feature(tree))),
            expected / total,
        )
    };
    let mut likely = trees.iter().filter(|tree| weight(tree) > 0.005 * total);
    (1..=6).all(|count| agrees(&|tree| tree.leaf_count() == count))
        && likely.all(|target| agrees(&|tree| tree == target))
}

#[test]
fn one_tree_matches_its_enumerated_posterior() {
    assert!(matches_enumeration(|_| 1.0));
}

/// A change move without its proposal ratio favours variables with few cuts. This plants a far
/// smaller bias of that kind.
#[test]
fn the_enumeration_notices_a_planted_mistake() {
    let favoured = |tree: &Tree| tree.splits().filter(|(_, rule)| rule.variable == 0).count();
    assert!(!matches_enumeration(
        |tree| 1.2f64.powi(favoured(tree) as i32)
    ));
}

/// What the joint tests follow: the forest in two rows, the error SD and the number of leaves.
fn features(fitted: &[f64], sigma: f64, leaves: usize) -> [f64; 5] {
    let last = fitted[fitted.len() - 1];
    [
        fitted[0],
        fitted[0] * last,
        last * last,
        sigma,
        leaves as f64,
    ]
}

fn chain_features(chain: &HardChain) -> [f64; 5] {
    let leaves = chain
        .trees
        .trees
        .iter()
        .map(|tree| tree.structure.leaf_count())
        .sum();
    features(&chain.fitted().collect::<Vec<_>>(), chain.sigma(), leaves)
}

/// The forest's values and the error SD from the prior, with their features.
fn draw_prior(bins: &Bins, settings: &Settings, rng: &mut Stream) -> (Vec<f64>, f64, [f64; 5]) {
    let (mut fitted, mut leaf_count, mut kept) = (vec![0.0; bins.rows()], 0, 0);
    while kept < settings.trees {
        let tree = settings.prior.draw_tree(rng);
        let leaves = leaves_of(&tree, bins);
        if (0..tree.leaf_count()).all(|leaf| leaves.contains(&leaf)) {
            let values: Vec<f64> = tree
                .leaves()
                .map(|_| settings.leaf_sd * rng.normal())
                .collect();
            fitted
                .iter_mut()
                .zip(leaves)
                .for_each(|(sum, leaf)| *sum += values[leaf]);
            (leaf_count, kept) = (leaf_count + tree.leaf_count(), kept + 1);
        }
    }
    let sigma = match settings.noise {
        Noise::Gaussian { shape, scale } => rng.inverse_gamma(shape, scale).sqrt(),
        Noise::Probit => 1.0,
    };
    let features = features(&fitted, sigma, leaf_count);
    (fitted, sigma, features)
}

fn draw_response(fitted: &[f64], sigma: f64, noise: Noise, rng: &mut Stream) -> Vec<f64> {
    let observe = |value: f64| match noise {
        Noise::Gaussian { .. } => value,
        Noise::Probit => f64::from(value > 0.0),
    };
    fitted
        .iter()
        .map(|mean| observe(mean + sigma * rng.normal()))
        .collect()
}

/// Geweke (2004): alternating the sampler with fresh data must keep the prior.
#[test]
fn the_joint_distribution_is_kept() {
    for noise in [GAUSSIAN, Noise::Probit] {
        let bins = design(7, &[2, 4]);
        let (settings, mut rng) = (settings(&bins, 3, noise), stream(3, "geweke", 0));
        let mut chain = HardChain::new(&bins, &[0.0; 7], &settings);
        let mut next = |_| {
            for _ in 0..3 {
                chain.step(&mut rng);
                let fitted: Vec<f64> = chain.fitted().collect();
                chain.set_response(&draw_response(&fitted, chain.sigma(), noise, &mut rng));
            }
            (
                chain_features(&chain),
                draw_prior(&bins, &settings, &mut rng).2,
            )
        };
        let pairs: Vec<_> = (0..60_000).map(&mut next).collect();
        for feature in 0..5 {
            let gaps = pairs
                .iter()
                .map(|(chain, prior)| ((chain[feature] - prior[feature]) * 1e9).round());
            assert_mean(gaps, 0.0, &format!("feature {feature} of {noise:?}"));
        }
    }
}

/// Talts et al. (2018): the truth's rank among posterior draws is uniform.
#[test]
#[ignore = "takes a minute"]
fn calibration_of_the_hard_forest() {
    const RANKS: usize = 20;
    const REPLICATES: usize = 2000;
    for noise in [GAUSSIAN, Noise::Probit] {
        let bins = design(60, &[2, 3, 10]);
        let (settings, mut rng) = (settings(&bins, 5, noise), stream(4, "calibration", 0));
        let mut counts = [[0.0; RANKS]; 5];
        for _ in 0..REPLICATES {
            let (fitted, sigma, truth) = draw_prior(&bins, &settings, &mut rng);
            let response = draw_response(&fitted, sigma, noise, &mut rng);
            let mut chain = HardChain::new(&bins, &response, &settings);
            let mut next = |_| {
                (0..200).for_each(|_| chain.step(&mut rng));
                chain_features(&chain)
            };
            let draws: Vec<_> = (0..RANKS + 4).map(&mut next).collect();
            for (feature, counts) in counts.iter_mut().enumerate() {
                let gaps = || draws[5..].iter().map(|draw| draw[feature] - truth[feature]);
                let ties = gaps().filter(|gap| gap.abs() < 1e-12).count();
                counts[gaps().filter(|&gap| gap <= -1e-12).count() + rng.index(ties + 1)] += 1.0;
            }
        }
        for (feature, counts) in counts.iter().enumerate() {
            let expected = (REPLICATES / RANKS) as f64;
            let statistic: f64 = counts
                .iter()
                .map(|count| (count - expected).powi(2) / expected)
                .sum();
            let p_value = ChiSquared::new((RANKS - 1) as f64).unwrap().sf(statistic);
            println!("{noise:?}, feature {feature}: p = {p_value:.3}");
            assert!(p_value > 1e-4, "ranks {counts:?}");
        }
    }
}
