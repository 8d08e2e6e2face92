//! Draws of the potential outcomes, summed or averaged over people.

use nalgebra::DMatrix;

use super::posterior::fold_blocks;
use super::Posterior;
use crate::numerics::random::Draw;
use crate::numerics::simd::vectorised;
use crate::{Error, Result, Run};

const LANES: usize = 8;

/// For each column of `weights`, the draws x worlds matrix of the people's weighted sum.
pub fn weighted_sums(
    run: &Run,
    posterior: &dyn Posterior,
    weights: &DMatrix<f64>,
) -> Result<Vec<DMatrix<f64>>> {
    let rows = posterior.people().rows();
    Error::require(
        weights.nrows() == rows,
        "each person needs a row of weights",
    )?;
    run.expect(rows);
    let start = || vec![DMatrix::zeros(posterior.draws(), 4); weights.ncols()];
    let parts = fold_blocks(run, rows, start, |sums, block| {
        let of_block = |column| (column, &weights.as_slice()[column * rows..][block.clone()]);
        let used: Vec<(usize, &[f64])> = (0..weights.ncols())
            .map(of_block)
            .filter(|(_, weights)| weights.iter().any(|&weight| weight != 0.0))
            .collect();
        let mut draw = 0;
        posterior.potential_outcomes(block.clone(), &mut |worlds| {
            vectorised!(for &(column, weights) in &used {
                for (world, values) in worlds.iter().enumerate() {
                    sums[column][(draw, world)] += dot(weights, values);
                }
            });
            draw += 1;
        });
        Ok(())
    })?;
    Ok(add_up(parts))
}

/// The draws x worlds matrix of means for each group of consecutive people, which have these
/// `sizes`. With `bootstrap`, each draw weights a group by a flat Dirichlet (Rubin 1981).
pub fn group_means(
    run: &Run,
    posterior: &dyn Posterior,
    sizes: &[usize],
    bootstrap: bool,
) -> Result<Vec<DMatrix<f64>>> {
    let rows = posterior.people().rows();
    Error::require(
        sizes.iter().sum::<usize>() == rows,
        "each person needs a group",
    )?;
    run.expect(rows);
    // The last column is the sum of the weights.
    let start = || vec![DMatrix::zeros(posterior.draws(), 5); sizes.len()];
    let parts = fold_blocks(run, rows, start, |sums, block| {
        let (mut pieces, mut end) = (Vec::new(), 0);
        for (group, size) in sizes.iter().enumerate() {
            let (first, last) = (block.start.max(end), block.end.min(end + size));
            pieces.extend((first < last).then(|| (group, first - block.start..last - block.start)));
            end += size;
        }
        let (mut weights, ones) = (vec![1.0; block.len()], vec![1.0; block.len()]);
        let (mut rng, mut draw) = (run.stream("bootstrap", block.start), 0);
        posterior.potential_outcomes(block, &mut |worlds| {
            if bootstrap {
                weights.fill_with(|| rng.exponential());
            }
            for (group, piece) in &pieces {
                for (column, values) in worlds.into_iter().chain([&ones[..]]).enumerate() {
                    sums[*group][(draw, column)] +=
                        dot(&weights[piece.clone()], &values[piece.clone()]);
                }
            }
            draw += 1;
        });
        Ok(())
    })?;
    let divide = |sums: DMatrix<f64>| {
        DMatrix::from_fn(sums.nrows(), 4, |draw, world| {
            sums[(draw, world)] / sums[(draw, 4)]
        })
    };
    Ok(add_up(parts).into_iter().map(divide).collect())
}

fn add_up(parts: Vec<Vec<DMatrix<f64>>>) -> Vec<DMatrix<f64>> {
    let add = |sums: Vec<_>, part| {
        sums.into_iter()
            .zip(part)
            .map(|(sum, term)| sum + term)
            .collect()
    };
    parts.into_iter().reduce(add).unwrap_or_default()
}

#[inline(always)]
pub(super) fn dot(weights: &[f64], values: &[f32]) -> f64 {
    let (weights, last_weights) = pulp::as_arrays::<LANES, _>(weights);
    let (values, last_values) = pulp::as_arrays::<LANES, _>(values);
    let mut sums = [0.0; LANES];
    for (weights, values) in weights.iter().zip(values) {
        for lane in 0..LANES {
            sums[lane] += weights[lane] * f64::from(values[lane]);
        }
    }
    let last = last_weights
        .iter()
        .zip(last_values)
        .map(|(weight, &value)| weight * f64::from(value));
    sums.into_iter().chain(last).sum()
}
