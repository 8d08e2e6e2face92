//! Runs the integrator over people, draws and worlds.

use nalgebra::DMatrix;

use super::integrator::{steps, Integrator};
use super::people::People;
use super::plan::Plan;
use super::system::System;
use super::Request;
use crate::numerics::block::{Block, Sum, ONES};
use crate::numerics::random::Stream;
use crate::numerics::simd::vectorised;
use crate::{Result, Run};

/// The draws of one parallel task. It is fixed, so that no result depends on the cores.
const BATCH: usize = 32;

/// All that an average needs but the people and the draws.
#[derive(Clone, Copy)]
pub(super) struct Averager<'a> {
    pub system: &'a System,
    pub plan: &'a Plan,
    pub request: &'a Request,
    pub run: &'a Run,
}

pub(super) struct Averages {
    /// Draws by worlds.
    pub means: DMatrix<f64>,
    /// As `Integrator::widest_sum`.
    pub widest_sum: usize,
}

impl Averager<'_> {
    /// Calls `visit` with the block, the position among `draws` and the people's mean outcomes in
    /// each world. Returns `Integrator::widest_sum`.
    pub fn visit(
        &self,
        people: &People,
        draws: &[usize],
        rng: &mut Stream,
        mut visit: impl FnMut(usize, usize, &[Block], &mut Stream),
    ) -> Result<usize> {
        let worlds: Vec<_> = self
            .request
            .worlds
            .iter()
            .map(|world| (world, steps(world)))
            .collect();
        let mut integrator = Integrator::new(self.system, self.plan);
        let mut outcomes = vec![ONES; worlds.len()];
        for block in 0..people.blocks() {
            integrator.set_people(people, block);
            if !self.plan.is_exact() {
                integrator.draw_scores(rng);
            }
            for (position, &draw) in draws.iter().enumerate() {
                self.run.check()?;
                integrator.set_draw(draw);
                for (outcome, (world, steps)) in outcomes.iter_mut().zip(&worlds) {
                    let mean = integrator.mean_outcome(world, steps);
                    vectorised!(*outcome = *mean);
                }
                visit(block, position, &outcomes, rng);
            }
        }
        Ok(integrator.widest_sum)
    }

    pub fn average(
        &self,
        people: &People,
        draws: &[usize],
        bootstrap: bool,
        rng: &mut Stream,
    ) -> Result<Averages> {
        let mut totals = Totals::new(draws.len(), self.request.worlds.len());
        let widest_sum = self.visit(people, draws, rng, |block, position, outcomes, rng| {
            let counts = people.counts(block);
            let weights = if bootstrap {
                People::bootstrap(&counts, rng)
            } else {
                counts
            };
            totals.add(position, outcomes, &weights);
        })?;
        let means = totals.means();
        Ok(Averages { means, widest_sum })
    }

    /// Runs `task` on batches of all the draws, in parallel, and stacks its rows.
    pub fn in_batches(
        &self,
        task: impl Fn(&[usize], &mut Stream) -> Result<DMatrix<f64>> + Sync,
    ) -> Result<DMatrix<f64>> {
        let draws: Vec<usize> = (0..self.system.draws()).collect();
        let batches: Vec<&[usize]> = draws.chunks(BATCH).collect();
        self.run.expect(batches.len());
        let parts = self
            .run
            .chains("g-computation", batches.len(), |batch, rng| {
                let part = task(batches[batch], rng);
                self.run.advance(1).and(part)
            })?;
        let entry = |draw: usize, world| parts[draw / BATCH][(draw % BATCH, world)];
        Ok(DMatrix::from_fn(
            draws.len(),
            self.request.worlds.len(),
            entry,
        ))
    }

    /// Up to `count` draws, spread evenly over the chains.
    pub fn some_draws(&self, count: usize) -> Vec<usize> {
        let (draws, count) = (self.system.draws(), count.min(self.system.draws()));
        (0..count).map(|index| index * draws / count).collect()
    }
}

/// Weighted sums of outcomes, for each of several draws and worlds.
pub(super) struct Totals {
    /// For each draw, the sum in each world and then the sum of the weights.
    sums: Vec<Vec<Sum>>,
}

impl Totals {
    pub fn new(draws: usize, worlds: usize) -> Self {
        let sums = vec![vec![Sum::default(); worlds + 1]; draws];
        Self { sums }
    }

    pub fn add(&mut self, draw: usize, outcomes: &[Block], weights: &Block) {
        vectorised!(for (sum, outcome) in self.sums[draw]
            .iter_mut()
            .zip(outcomes.iter().chain([&ONES]))
        {
            sum.add_products(outcome, weights);
        });
    }

    pub fn means(&self) -> DMatrix<f64> {
        let worlds = self.sums[0].len() - 1;
        let mean = |draw: usize, world: usize| {
            self.sums[draw][world].total() / self.sums[draw][worlds].total()
        };
        DMatrix::from_fn(self.sums.len(), worlds, mean)
    }
}
