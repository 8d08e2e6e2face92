//! The reducers that keep people apart: a summary of each person's effects, or their weighted sums.

use std::ops::Range;

use nalgebra::DMatrix;

pub use super::individuals::Contrast;
use super::individuals::{Individuals, Scores};
use super::people::People;
use super::sizing::with_plan;
use super::sweep::Sweep;
use super::system::Chain;
use super::world::Request;
use crate::numerics::block::{block, load, presence, Block, Sum, WIDTH};
use crate::numerics::simd::vectorised;
use crate::numerics::summary::quantile;
use crate::{Error, Result, Run};

#[derive(Debug, Clone, Copy)]
pub struct Summary {
    pub mean: f64,
    pub sd: f64,
    pub limits: [f64; 2],
}

/// For each effect, the draws x columns matrix of the people's sum with each column of `weights`.
pub fn weighted_sums(
    chain: &Chain,
    people: &People,
    request: &Request,
    contrasts: &[Contrast],
    weights: &DMatrix<f64>,
    run: &Run,
) -> Result<Vec<DMatrix<f64>>> {
    let (rows, width) = weights.shape();
    Error::require(rows == people.rows(), "each person needs a row of weights")?;
    let of_block = |block: usize| -> Vec<Block> {
        let present = presence(rows, block);
        let columns = weights.as_slice().chunks_exact(rows);
        let loaded = columns.map(|column| load(column, block));
        loaded
            .map(|own| block!(row => own[row] * present[row]))
            .collect()
    };
    let weights: Vec<Vec<Block>> = (0..people.blocks()).map(of_block).collect();
    let reduce = |sweep: Sweep, _| {
        let individuals = Individuals::new(sweep, people, contrasts, Scores::Own)?;
        sweep.in_batches(&sweep.chain.all_draws(), "", |batch, draws, _| {
            let mut sums = vec![vec![Sum::default(); contrasts.len() * width]; draws.len()];
            individuals.visit(
                0..people.blocks(),
                (batch, draws),
                |block, position, _, effects| {
                    vectorised!(for (effect, values) in effects.iter().enumerate() {
                        let sums = &mut sums[position][effect * width..];
                        for (sum, weights) in sums.iter_mut().zip(&weights[block]) {
                            sum.add_products(values, weights);
                        }
                    });
                },
            )?;
            let total = |draw: usize, column: usize| sums[draw][column].total();
            Ok(DMatrix::from_fn(
                draws.len(),
                contrasts.len() * width,
                total,
            ))
        })
    };
    let sums = with_plan(chain, people, request, run, reduce, |sums| {
        sums.sum().is_nan()
    })?;
    let of_effect = |effect| sums.columns(effect * width, width).into_owned();
    Ok((0..contrasts.len()).map(of_effect).collect())
}

/// Each effect's summary, person after person, with an interval of this `probability`; and from
/// the same pass the draws x worlds matrix of the people's average outcomes.
pub fn person_effects(
    chain: &Chain,
    people: &People,
    request: &Request,
    contrasts: &[Contrast],
    probability: f64,
    run: &Run,
) -> Result<(Vec<Summary>, DMatrix<f64>)> {
    Error::require(
        (0.0..1.0).contains(&probability),
        "there is no such interval",
    )?;
    let draws: Vec<usize> = (0..chain.draws()).collect();
    let reduce = |sweep: Sweep, _| {
        let individuals = Individuals::new(sweep, people, contrasts, Scores::Shared)?;
        let (span, size) = (chain.grain().blocks, individuals.batch_size());
        let start = || Part {
            summaries: Vec::new(),
            sums: DMatrix::zeros(draws.len(), request.worlds.len()),
            kept: vec![[0.0; WIDTH]; span * contrasts.len() * draws.len()],
        };
        run.expect(people.blocks());
        let add = |part: &mut Part, blocks: Range<usize>| {
            let shares: Vec<Block> = blocks.clone().map(|block| people.counts(block)).collect();
            for (batch, some) in draws.chunks(size).enumerate() {
                individuals.visit(
                    blocks.clone(),
                    (batch, some),
                    |block, at, outcomes, effects| {
                        let held = block - blocks.start;
                        vectorised!(part.keep(held, some[at], outcomes, effects, &shares[held]));
                    },
                )?;
            }
            part.summarise(people.rows_of(blocks).len(), contrasts.len(), probability);
            Ok(())
        };
        let finish = |part: Part| (part.summaries, part.sums);
        let parts = run.fold(people.blocks(), span, start, add, finish)?;
        let (summaries, sums): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let sums: DMatrix<f64> = sums.into_iter().sum();
        Ok((summaries.concat(), sums / people.rows() as f64))
    };
    with_plan(chain, people, request, run, reduce, |(_, means)| {
        means.sum().is_nan()
    })
}

/// What one thread knows of its people.
struct Part {
    summaries: Vec<Summary>,
    /// Draws by worlds.
    sums: DMatrix<f64>,
    /// By block, effect and draw, for the blocks at hand only.
    kept: Vec<[f32; WIDTH]>,
}

impl Part {
    #[inline(always)]
    fn keep(
        &mut self,
        block: usize,
        draw: usize,
        outcomes: &[Block],
        effects: &[Block],
        counts: &Block,
    ) {
        for (world, outcome) in outcomes.iter().enumerate() {
            let mut sum = Sum::default();
            sum.add_products(outcome, counts);
            self.sums[(draw, world)] += sum.total();
        }
        for (effect, values) in effects.iter().enumerate() {
            let kept = &mut self.kept[(block * effects.len() + effect) * self.sums.nrows() + draw];
            for row in 0..WIDTH {
                kept[row] = values[row] as f32;
            }
        }
    }

    fn summarise(&mut self, people: usize, effects: usize, probability: f64) {
        let draws = self.sums.nrows();
        let (mut values, mut tail) = (vec![0.0; draws], vec![0.0; draws]);
        for person in 0..people {
            for effect in 0..effects {
                let kept = &self.kept[(person / WIDTH * effects + effect) * draws..];
                for (value, block) in values.iter_mut().zip(kept) {
                    *value = block[person % WIDTH];
                }
                self.summaries
                    .push(summary(&values, probability, &mut tail));
            }
        }
    }
}

fn summary(values: &[f32], probability: f64, tail: &mut [f32]) -> Summary {
    let (mean, sd) = vectorised!(moments(values, |_| 1.0));
    let mut limit = |sign: f32| {
        let bound = sign * mean as f32 - 1.3 * sd as f32;
        f64::from(sign) * low_quantile(values, sign, 0.5 - 0.5 * probability, bound, tail)
    };
    let limits = [limit(1.0), limit(-1.0)];
    Summary { mean, sd, limits }
}

/// The mean and SD of values with whole-number weights.
#[inline(always)]
pub fn moments(values: &[f32], weight: impl Fn(usize) -> f64) -> (f64, f64) {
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

/// The quantile of `sign * values`. It is quicker if below `bound`.
fn low_quantile(values: &[f32], sign: f32, probability: f64, bound: f32, tail: &mut [f32]) -> f64 {
    quantile(values.len(), probability, |rank| {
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
        [low, high].map(f64::from)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    #[test]
    fn a_summary_has_the_moments_and_quantiles_of_its_draws() {
        let values: Vec<f32> = (0..60_u16).map(|index| f32::from(index * 7 % 60)).collect();
        let found = summary(&values, 0.9, &mut [0.0; 60]);
        assert_close(found.mean, 29.5, 1e-12);
        assert_close(found.sd, (60.0_f64 * 61.0 / 12.0).sqrt(), 1e-12);
        assert_close(found.limits[0], 2.95, 1e-12);
        assert_close(found.limits[1], 56.05, 1e-12);
    }
}
