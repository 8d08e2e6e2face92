//! Each person's effects, as posterior means, SDs and central intervals.

use std::ops::Range;

use nalgebra::DMatrix;

use super::averages::dot;
use super::posterior::fold_blocks;
use super::{Posterior, BLOCK_ROWS};
use crate::numerics::simd::vectorised;
use crate::{Error, Result, Run};

pub struct Request {
    /// For each effect, the world it starts from and the world it goes to.
    pub contrasts: Vec<[usize; 2]>,
    pub probability: f64,
}

impl Request {
    /// The probabilities below an interval's two limits.
    pub fn tails(&self) -> [f64; 2] {
        [0.5 - 0.5 * self.probability, 0.5 + 0.5 * self.probability]
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Summary {
    pub mean: f64,
    pub sd: f64,
    pub limits: [f64; 2],
}

/// The summaries, person after person, and from the same pass the draws x worlds matrix of the
/// people's average potential outcomes.
pub fn person_effects(
    run: &Run,
    posterior: &dyn Posterior,
    request: &Request,
) -> Result<(Vec<Summary>, DMatrix<f64>)> {
    let known = request.contrasts.iter().flatten().all(|&world| world < 4);
    Error::require(
        known && (0.0..1.0).contains(&request.probability),
        "there is no such effect",
    )?;
    let rows = posterior.people().rows();
    run.expect(rows);
    let weights = [(rows as f64).recip(); BLOCK_ROWS];
    let start = || (Vec::new(), DMatrix::zeros(posterior.draws(), 4));
    let parts = fold_blocks(run, rows, start, |(summaries, means), block| {
        let mut draw = 0;
        summaries.extend(posterior.effects(run, block, request, &mut |worlds| {
            for (world, values) in worlds.iter().enumerate() {
                means[(draw, world)] += vectorised!(dot(&weights[..values.len()], values));
            }
            draw += 1;
        })?);
        Ok(())
    })?;
    let (summaries, means): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    Ok((summaries.concat(), means.into_iter().sum()))
}

/// The summaries of a block's draws of `potential_outcomes`.
pub(super) fn summarise_draws(
    posterior: &(impl Posterior + ?Sized),
    rows: Range<usize>,
    request: &Request,
    visit: &mut dyn FnMut([&[f32]; 4]),
) -> Vec<Summary> {
    let (people, draws) = (rows.len(), posterior.draws());
    // Person after person. An odd stride keeps them from competing for the same cache lines.
    let stride = draws | 5;
    let (mut kept, mut draw) = (vec![[0.0; 4]; people * stride], 0);
    posterior.potential_outcomes(rows, &mut |worlds| {
        visit(worlds);
        for (person, slot) in kept[draw..].iter_mut().step_by(stride).enumerate() {
            *slot = worlds.map(|values| values[person]);
        }
        draw += 1;
    });
    let (mut values, mut tail) = (vec![0.0; draws], vec![0.0; draws]);
    let mut summaries = Vec::new();
    for person in kept.chunks(stride) {
        for &[from, to] in &request.contrasts {
            for (value, worlds) in values.iter_mut().zip(person) {
                *value = worlds[to] - worlds[from];
            }
            let (mean, sd) = vectorised!(moments(&values, |_| 1.0));
            let below = request.tails()[0];
            let mut limit = |sign: f32| {
                let bound = sign * mean as f32 - 1.3 * sd as f32;
                f64::from(sign) * low_quantile(&values, sign, below, bound, &mut tail)
            };
            summaries.push(Summary {
                mean,
                sd,
                limits: [limit(1.0), limit(-1.0)],
            });
        }
    }
    summaries
}

/// The mean and SD of values with whole-number weights.
#[inline(always)]
pub(super) fn moments(values: &[f32], weight: impl Fn(usize) -> f64) -> (f64, f64) {
    const LANES: usize = 8;
    let (origin, mut sums) = (f64::from(values[0]), [[0.0; LANES]; 3]);
    let mut add = |index: usize, lane: usize, value: f32| {
        let (weight, gap) = (weight(index), f64::from(value) - origin);
        sums[0][lane] += weight;
        sums[1][lane] += weight * gap;
        sums[2][lane] += weight * gap * gap;
    };
    let (vectors, rest) = pulp::as_arrays::<LANES, _>(values);
    for (index, vector) in vectors.iter().enumerate() {
        for (lane, &value) in vector.iter().enumerate() {
            add(index * LANES + lane, lane, value);
        }
    }
    for (lane, &value) in rest.iter().enumerate() {
        add(vectors.len() * LANES + lane, lane, value);
    }
    let [count, sum, squares] = sums.map(|lanes| lanes.iter().sum::<f64>());
    let variance = (squares - sum * sum / count) / (count - 1.0).max(1.0);
    (origin + sum / count, variance.max(0.0).sqrt())
}

/// The quantile of `sign * values`, as R's default defines it. It is quicker if below `bound`.
fn low_quantile(values: &[f32], sign: f32, probability: f64, bound: f32, tail: &mut [f32]) -> f64 {
    let place = (values.len() - 1) as f64 * probability;
    let rank = place as usize;
    let mut gather = |bound: f32| {
        values.iter().fold(0, |count, value| {
            tail[count] = sign * value;
            count + usize::from(sign * value <= bound)
        })
    };
    let count = Some(gather(bound)).filter(|&count| count > rank + 1);
    let count = count.unwrap_or_else(|| gather(f32::INFINITY)).max(rank + 1);
    let (_, &mut low, above) = tail[..count].select_nth_unstable_by(rank, f32::total_cmp);
    let high = above.iter().copied().reduce(f32::min).unwrap_or(low);
    f64::from(low) + place.fract() * f64::from(high - low)
}
