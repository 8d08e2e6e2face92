//! Runs the integrator over people, draws and worlds.

use std::ops::Range;

use nalgebra::DMatrix;

use super::integrator::Integrator;
use super::people::People;
use super::plan::Plan;
use super::points::Sequences;
use super::system::Chain;
use super::world::Request;
use crate::numerics::block::{block, Block, Sum, ONES, ZEROS};
use crate::numerics::random::Stream;
use crate::numerics::simd::vectorised;
use crate::{Result, Run};

/// All that a pass needs but the people and the draws.
#[derive(Clone, Copy)]
pub(super) struct Sweep<'a> {
    pub chain: &'a Chain<'a>,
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

impl<'a> Sweep<'a> {
    pub fn new(chain: &'a Chain, plan: &'a Plan, request: &'a Request, run: &'a Run) -> Self {
        Self {
            chain,
            plan,
            request,
            run,
        }
    }

    /// The normal scores in one set: for each mediator, a twin and the carried errors.
    pub fn slots(&self) -> usize {
        self.chain.mediators() + 2
    }

    /// Calls `visit` with the block, the position among `draws` and the people's mean outcomes in
    /// each world. A plan that simulates averages over the sets of scores that `scores_of` gives
    /// for the block. Returns `Integrator::widest_sum`.
    pub fn visit(
        &self,
        people: &People,
        blocks: Range<usize>,
        draws: &[usize],
        mut scores_of: impl FnMut(usize) -> Vec<Block>,
        mut visit: impl FnMut(usize, usize, &[Block]),
    ) -> Result<usize> {
        let worlds = &self.request.worlds;
        let steps: Vec<_> = worlds.iter().map(|world| world.steps()).collect();
        let mut integrator = Integrator::new(self.chain, self.plan);
        let mut outcomes = vec![ZEROS; worlds.len()];
        let (span, is_exact) = (self.chain.grain().blocks, self.plan.is_exact());
        for first in blocks.clone().step_by(span) {
            let held = first..blocks.end.min(first + span);
            integrator.set_people(people, held.clone());
            let scores = |block| if is_exact { vec![] } else { scores_of(block) };
            let scores: Vec<Vec<Block>> = held.map(scores).collect();
            for (position, &draw) in draws.iter().enumerate() {
                self.run.check()?;
                integrator.set_draw(draw);
                for (block, scores) in scores.iter().enumerate() {
                    integrator.set_block(block);
                    let sets = (scores.len() / self.slots()).max(1);
                    let share = (sets as f64).recip();
                    for set in 0..sets {
                        if !is_exact {
                            integrator.set_scores(&scores[set * self.slots()..][..self.slots()]);
                        }
                        for (index, outcome) in outcomes.iter_mut().enumerate() {
                            let mean = integrator.mean_outcome(&worlds[index], &steps[index]);
                            let before = if set == 0 { &ZEROS } else { &*outcome };
                            *outcome = block!(row => before[row] + share * mean[row]);
                        }
                    }
                    visit(first + block, position, &outcomes);
                }
            }
        }
        Ok(integrator.widest_sum)
    }

    /// The people's means, with this many random `sets` of scores for each person. Every second set
    /// mirrors the one before, which cancels the noise of what is linear in them.
    pub fn average(
        &self,
        people: &People,
        draws: &[usize],
        sets: usize,
        rng: &mut Stream,
    ) -> Result<Averages> {
        let mut sequences = Sequences::shifted(self.slots(), rng);
        let scores = |_| {
            let mut scores: Vec<Block> = Vec::with_capacity(sets * self.slots());
            for index in 0..sets * self.slots() {
                let slot = index % self.slots();
                scores.push(match index / self.slots() % 2 {
                    _ if !self.plan.simulates_slot(slot) => ZEROS,
                    0 => sequences.next_block(slot),
                    _ => scores[index - self.slots()].map(|score| -score),
                });
            }
            scores
        };
        let worlds = self.request.worlds.len();
        // For each draw, the sum in each world and then the sum of the weights.
        let mut sums = vec![vec![Sum::default(); worlds + 1]; draws.len()];
        let mut counts = (usize::MAX, ZEROS);
        let widest_sum = self.visit(
            people,
            0..people.blocks(),
            draws,
            scores,
            |block, position, outcomes| {
                if counts.0 != block {
                    counts = (block, people.counts(block));
                }
                let terms = sums[position]
                    .iter_mut()
                    .zip(outcomes.iter().chain([&ONES]));
                vectorised!(for (sum, outcome) in terms {
                    sum.add_products(outcome, &counts.1);
                });
            },
        )?;
        let mean =
            |draw: usize, world: usize| sums[draw][world].total() / sums[draw][worlds].total();
        let means = DMatrix::from_fn(draws.len(), worlds, mean);
        Ok(Averages { means, widest_sum })
    }

    /// Runs `task` on each numbered batch of `draws` in parallel, and stacks its rows.
    pub fn in_batches(
        &self,
        draws: &[usize],
        purpose: &str,
        task: impl Fn(usize, &[usize], &mut Stream) -> Result<DMatrix<f64>> + Sync,
    ) -> Result<DMatrix<f64>> {
        let size = self.chain.grain().draws;
        let batches: Vec<&[usize]> = draws.chunks(size).collect();
        self.run.expect(batches.len());
        let parts = self.run.chains(purpose, batches.len(), |batch, rng| {
            let part = task(batch, batches[batch], rng);
            self.run.advance(1).and(part)
        })?;
        let entry = |draw: usize, column| parts[draw / size][(draw % size, column)];
        Ok(DMatrix::from_fn(draws.len(), parts[0].ncols(), entry))
    }
}
