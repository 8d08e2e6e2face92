//! Draws of the potential outcomes, summed or averaged over people.

use std::array::from_fn;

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
        let is_used = |&column: &usize| block.clone().any(|row| weights[(row, column)] != 0.0);
        let used: Vec<usize> = (0..weights.ncols()).filter(is_used).collect();
        let pack = |columns: &[usize]| -> Vec<[f64; LANES]> {
            let weight = |row, lane| {
                columns
                    .get(lane)
                    .map_or(0.0, |&column| weights[(row, column)])
            };
            block
                .clone()
                .map(|row| from_fn(|lane| weight(row, lane)))
                .collect()
        };
        let tiles: Vec<_> = used.chunks(LANES).map(pack).collect();
        let (mut values, mut draw) = (vec![[0.0; 4]; block.len()], 0);
        posterior.potential_outcomes(block.clone(), &mut |worlds| {
            for (row, value) in values.iter_mut().enumerate() {
                *value = from_fn(|world| f64::from(worlds[world][row]));
            }
            for (columns, tile) in used.chunks(LANES).zip(&tiles) {
                let products = vectorised!(multiply(tile, &values));
                for (world, products) in products.iter().enumerate() {
                    for (&column, product) in columns.iter().zip(products) {
                        sums[column][(draw, world)] += product;
                    }
                }
            }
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

/// The worlds x columns product of the people's `values` and `weights`, summed in row order.
#[inline(always)]
fn multiply(weights: &[[f64; LANES]], values: &[[f64; 4]]) -> [[f64; LANES]; 4] {
    let mut sums = [[0.0; LANES]; 4];
    for (weights, values) in weights.iter().zip(values) {
        for world in 0..4 {
            for lane in 0..LANES {
                sums[world][lane] += values[world] * weights[lane];
            }
        }
    }
    sums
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
