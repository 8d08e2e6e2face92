//! From an average over the people in the data to one over the population that they came from.
//!
//! The Bayesian bootstrap (Rubin 1981) moves an average by an amount that is close to normal, with
//! the covariance of the people's outcomes over their number plus one. That covariance changes
//! little between draws, so a few draws and people give it, whatever the size of the data. This is
//! the only place that knows how the people were sampled.

use std::borrow::Cow;

use nalgebra::{DMatrix, DVector};

use super::people::People;
use super::points::Points;
use super::sizing::with_plan;
use super::sweep::Sweep;
use super::system::Chain;
use super::world::Request;
use crate::numerics::block::WIDTH;
use crate::numerics::random::{Draw, Stream};
use crate::{Error, Result, Run};

const DRAWS: usize = 32;
/// The most people in each of those draws, for each block of the chain's grain: if the plan is
/// exact, and if it simulates.
const PEOPLE: [usize; 2] = [256, 128];
/// Everyone shares these sets of scores, so that noise does not pass for a difference in people.
const SETS: usize = 16;

/// The least and the most that a mean outcome can be. Either may be infinite.
#[derive(Clone, Copy)]
pub struct Limits(pub f64, pub f64);

impl Limits {
    /// The change in a mean for a unit of its logit, its logarithm or itself: whichever is free.
    fn unit(self, mean: f64) -> f64 {
        match (self.0.is_finite(), self.1.is_finite()) {
            (true, true) => (mean - self.0) * (self.1 - mean) / (self.1 - self.0),
            (true, false) => mean - self.0,
            (false, _) => 1.0,
        }
    }

    /// Moves a mean by a `step` on that scale, less the bias that steps of this `variance` have.
    fn moved(self, mean: f64, step: f64, variance: f64) -> f64 {
        if !self.0.is_finite() {
            return mean + step;
        }
        let share = ((mean - self.0) / (self.1 - self.0)).clamp(0.0, 1.0);
        let factor = (step - 0.5 * variance * (1.0 - 2.0 * share)).exp();
        self.0 + (mean - self.0) * factor / (1.0 + share * (factor - 1.0))
    }
}

/// The draws x worlds `means` of these people, for their population. Each `group` has its own
/// random numbers. They do not depend on which draws are used, or on the worlds that follow.
pub fn population_means(
    chain: &Chain,
    people: &People,
    request: &Request,
    means: &DMatrix<f64>,
    limits: Limits,
    group: usize,
    run: &Run,
) -> Result<DMatrix<f64>> {
    let (draws, worlds) = means.shape();
    Error::require(
        (draws, worlds) == (chain.draws(), request.worlds.len()),
        "each draw and world has its mean",
    )?;
    let mut rng = run.stream("population", group);
    let mut normals = DMatrix::from_fn(chain.outcome().draws(), worlds, |_, _| rng.normal());
    // Centred, so that they widen the intervals and leave the estimates alone.
    for mut column in normals.column_iter_mut() {
        column.add_scalar_mut(-column.mean());
    }
    let deviations = with_plan(
        chain,
        people,
        request,
        run,
        |sweep, _| {
            deviations(
                sweep,
                people,
                limits,
                &mut run.stream("population's people", group),
            )
        },
        |found| found.sum().is_nan(),
    )?;
    // A draw from a vague prior can have a mean that is at a limit, or overflows.
    let deviations = deviations.map(|gap| if gap.is_finite() { gap } else { 0.0 });
    let scale = (deviations.nrows() as f64 * (people.rows() as f64 + 1.0)).sqrt();
    let root = triangular_root(deviations) / scale;
    let variances: Vec<f64> = root.column_iter().map(|own| own.norm_squared()).collect();
    let steps = normals.select_rows(&chain.draws) * root;
    Ok(DMatrix::from_fn(draws, worlds, |draw, world| {
        limits.moved(means[(draw, world)], steps[(draw, world)], variances[world])
    }))
}

/// A column for each world: in some draws, some people's outcomes less their mean, in its `unit`.
fn deviations(
    sweep: Sweep,
    people: &People,
    limits: Limits,
    rng: &mut Stream,
) -> Result<DMatrix<f64>> {
    let (draws, simulates) = (sweep.chain.some_draws(DRAWS), !sweep.plan.is_exact());
    let grain = sweep.chain.grain();
    let size = people
        .rows()
        .min(PEOPLE[usize::from(simulates)] * grain.blocks);
    let points = Points::new(sweep.slots(), usize::from(simulates) * SETS * DRAWS);
    let mut outcomes = DMatrix::zeros(size * draws.len(), sweep.request.worlds.len());
    // Draws share their people where loading them is slow, or everyone is used.
    let together = if size == people.rows() {
        DRAWS
    } else {
        grain.draws.div_ceil(DRAWS)
    };
    for (batch, draws) in draws.chunks(together).enumerate() {
        let some = if size == people.rows() {
            Cow::Borrowed(people)
        } else {
            let rows: Vec<usize> = (0..size).map(|_| rng.index(people.rows())).collect();
            Cow::Owned(people.select(&rows))
        };
        let scores = |_| points.sets(SETS, |_| batch * SETS);
        sweep.visit(
            &some,
            0..some.blocks(),
            draws,
            scores,
            |block, position, found| {
                let (first, count) = (block * WIDTH, WIDTH.min(size - block * WIDTH));
                let start = (batch * together + position) * size + first;
                for (mut column, values) in outcomes.column_iter_mut().zip(found) {
                    column.as_mut_slice()[start..][..count].copy_from_slice(&values[..count]);
                }
            },
        )?;
    }
    for values in outcomes.as_mut_slice().chunks_exact_mut(size) {
        let mean = values.iter().sum::<f64>() / size as f64;
        let inverse = limits.unit(mean).recip();
        values
            .iter_mut()
            .for_each(|value| *value = (*value - mean) * inverse);
    }
    Ok(outcomes)
}

/// The R of a QR decomposition, by Gram and Schmidt. A root of the cross products would lose half
/// the digits, and an effect that is zero for everyone would not stay zero.
fn triangular_root(columns: DMatrix<f64>) -> DMatrix<f64> {
    let mut root = DMatrix::zeros(columns.ncols(), columns.ncols());
    let mut basis: Vec<(usize, DVector<f64>)> = Vec::new();
    for (index, column) in columns.column_iter().enumerate() {
        let mut rest = column.into_owned();
        for (row, direction) in &basis {
            root[(*row, index)] = direction.dot(&rest);
            rest.axpy(-root[(*row, index)], direction, 1.0);
        }
        let length = rest.norm();
        if length > 1e-10 * column.norm() && length.is_finite() {
            root[(index, index)] = length;
            basis.push((index, rest / length));
        }
    }
    root
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::quadrature::normal_nodes;
    use crate::testing::assert_close;

    #[test]
    fn a_moved_mean_stays_within_its_limits_and_keeps_its_expectation() {
        for (limits, mean) in [(Limits(0.0, 1.0), 0.02), (Limits(1.0, f64::INFINITY), 1.5)] {
            let moved = |score: f64| limits.moved(mean, 0.3 * score, 0.09);
            let nodes = normal_nodes(20);
            let expected: f64 = nodes
                .iter()
                .map(|&(score, share)| share * moved(score))
                .sum();
            assert_close(expected, mean, 1e-3 * mean);
            assert!(moved(-30.0) > limits.0 && moved(30.0) < limits.1);
        }
    }
}
