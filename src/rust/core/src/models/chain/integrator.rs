//! The mean outcome of each person in a block, in one world and one draw: a nested integral over
//! the mediators in causal order.

use std::ops::Range;

use super::first_sum::FirstSum;
use super::node::{Cursor, Parents};
use super::people::People;
use super::plan::{Plan, Rule};
use super::recent::Recent;
use super::system::{Chain, Confounding};
use super::world::{Step, World};
use crate::models::regression::families::{Conditional, Family, Support, MOST_PREDICTORS};
use crate::models::regression::scores::Scores;
use crate::numerics::block::{block, Block, ONES, WIDTH, ZEROS};
use crate::numerics::simd::vectorised;

type Linear = [Block; MOST_PREDICTORS];

/// A node, at the integrator's people and draw.
struct Placed<'a> {
    cursor: Box<dyn Cursor + 'a>,
    family: &'a dyn Family,
    has_second: bool,
    /// For each block, as `Chain::origins`. Empty without any.
    origins: Vec<Block>,
}

pub(super) struct Integrator<'a> {
    chain: &'a Chain<'a>,
    plan: &'a Plan,
    /// The chain's, and then any that confounding adds.
    nodes: Vec<Placed<'a>>,
    /// Among those that the cursors hold.
    block: usize,
    draw: usize,
    correlation: f64,
    first_sum: FirstSum,
    /// The closed form's results, by the mediator's arm and then the outcome's.
    closed: [Option<[Block; 2]>; 2],
    /// The normal scores that simulation uses: by slot, and last for the carried errors.
    simulated: Vec<Block>,
    first_score: Block,
    /// For each mediator, the values that simulation has given it.
    placed: Vec<Recent>,
    values: Vec<Block>,
    outcome_arm: usize,
    /// The slot in which the outcome finds the first mediator.
    first_slot: usize,
    /// With confounding: the copy of that mediator which the outcome sees, and its scores given
    /// its own parents and given those that the outcome sees, in each arm.
    confounded: Option<Step>,
    loading: f64,
    scores: [[Scores; 2]; 2],
    total: Block,
    /// The most values that a sum has had. One with too many to list gives NaN.
    pub widest_sum: usize,
}

impl<'a> Integrator<'a> {
    pub fn new(chain: &'a Chain, plan: &'a Plan) -> Self {
        let absorbed = chain.confounding.iter().flat_map(|found| &found.absorbed);
        let nodes = chain.nodes.iter().chain(absorbed).map(|node| Placed {
            cursor: node.cursor(),
            family: node.family(),
            has_second: node.family().predictors() > 1,
            origins: Vec::new(),
        });
        Self {
            chain,
            plan,
            nodes: nodes.collect(),
            block: 0,
            draw: 0,
            correlation: 0.0,
            first_sum: FirstSum::default(),
            closed: [None; 2],
            simulated: vec![ZEROS; chain.mediators() + 2],
            first_score: ZEROS,
            placed: (0..chain.mediators()).map(|_| Recent::default()).collect(),
            values: vec![ZEROS; chain.mediators() + 1],
            outcome_arm: 0,
            first_slot: 0,
            confounded: None,
            loading: 0.0,
            scores: Default::default(),
            total: ZEROS,
            widest_sum: 0,
        }
    }

    pub fn set_people(&mut self, people: &People, blocks: Range<usize>) {
        for node in &mut self.nodes {
            node.cursor.set_people(people, blocks.clone());
        }
        for (node, column) in self.nodes.iter_mut().zip(&self.chain.origins) {
            if let Some(column) = *column {
                node.origins = blocks
                    .clone()
                    .map(|block| people.load(column, block))
                    .collect();
            }
        }
    }

    /// Call it after `set_people`.
    pub fn set_draw(&mut self, draw: usize) {
        for node in &mut self.nodes {
            node.cursor.set_draw(self.chain.draws[draw]);
        }
        (self.draw, self.correlation) = (draw, self.chain.correlations[draw]);
    }

    /// Call it after `set_draw`, with a position among the blocks of `set_people`.
    pub fn set_block(&mut self, block: usize) {
        self.block = block;
        self.first_sum.forget();
        self.placed.iter_mut().for_each(Recent::clear);
        self.closed.iter_mut().for_each(|known| *known = None);
        self.scores.iter_mut().flatten().for_each(Scores::forget);
    }

    /// The normal scores of simulation. Worlds and draws share them, so that most of their noise
    /// cancels in a difference.
    pub fn set_scores(&mut self, scores: &[Block]) {
        self.simulated.copy_from_slice(scores);
        self.first_sum.forget_outcomes();
    }

    /// `steps` are those of `world`.
    pub fn mean_outcome(&mut self, world: &World, steps: &[Step]) -> &Block {
        let mediators = self.chain.mediators();
        self.outcome_arm = world.arms[mediators];
        self.first_slot = if world.twin.is_some() { mediators } else { 0 };
        for (mediator, fixed) in world.fixed.iter().enumerate() {
            if let Some(value) = fixed {
                let origin = self.nodes[mediator]
                    .origins
                    .get(self.block)
                    .unwrap_or(&ZEROS);
                self.values[mediator] = block!(row => value - origin[row]);
            }
        }
        self.loading = world.loading;
        self.confounded = self.chain.confounding.as_ref().and_then(|confounding| {
            let is_it = |step: &Step| step.mediator == confounding.mediator && world.loading != 0.0;
            steps.iter().copied().rfind(is_it)
        });
        let first = steps
            .first()
            .filter(|_| world.fixed.iter().all(Option::is_none));
        match (first, &self.plan.rules[0]) {
            (Some(&step), Rule::Closed) => vectorised!(self.closed_form(step)),
            (Some(_), Rule::Sum(_)) => vectorised!(self.sum_first(world, steps)),
            (Some(_), Rule::Simulate) if world.twin.is_some() => self.simulate_twins(steps),
            _ => {
                self.total = ZEROS;
                self.descend(steps, &ONES);
            }
        }
        if let Some(origin) = self.nodes[mediators].origins.get(self.block) {
            self.total = block!(row => self.total[row] + origin[row]);
        }
        &self.total
    }

    /// With `s` the first copy's score and `t` its twin's, the mean of `f(s, t)` is that of `f(s, s)`
    /// plus half that of `f(s, t) + f(t, s) - f(s, s) - f(t, t)`. Other worlds share the noise of the
    /// first part, and the second has none unless the two copies interact.
    fn simulate_twins(&mut self, steps: &[Step]) {
        let (slot, mut steps) = (steps[1].slot, steps.to_vec());
        let (s, own) = (self.simulated[0], self.simulated[slot]);
        let correlation = f64::from(std::mem::take(&mut steps[1].linked)) * self.correlation;
        let rest = (1.0 - correlation * correlation).max(0.0).sqrt();
        let t = block!(row => correlation * s[row] + rest * own[row]);
        let terms = [(&s, &s, 0.5), (&s, &t, 0.5), (&t, &s, 0.5), (&t, &t, -0.5)];
        self.total = ZEROS;
        for (first, twin, weight) in terms {
            (self.simulated[0], self.simulated[slot]) = (*first, *twin);
            self.descend(&steps, &[weight; WIDTH]);
        }
        (self.simulated[0], self.simulated[slot]) = (s, own);
    }

    #[inline(always)]
    fn closed_form(&mut self, step: Step) {
        if self.closed[step.arm].is_none() {
            let linear = self.mediator_predictors(step);
            let outcome = &self.nodes[self.chain.mediators()].cursor;
            self.closed[step.arm] = outcome.mean_over(self.block, self.given(step, &linear));
        }
        let means = self.closed[step.arm].as_ref();
        let mean = &means.expect("the node has a closed form")[self.outcome_arm];
        self.total = *mean;
        if let Some((step, confounding)) = self.confounded.zip(self.chain.confounding.as_ref()) {
            [self.values[step.slot], _] = self.mediator_predictors(step);
            self.total = self.confound(&{ self.total }, step, confounding);
        }
    }

    // Compiled as a whole for the vector instructions, which also move its blocks far faster.
    fn descend(&mut self, steps: &[Step], weight: &Block) {
        vectorised!(self.take_step(steps, weight));
    }

    #[inline(always)]
    fn take_step(&mut self, steps: &[Step], weight: &Block) {
        let Some((&step, rest)) = steps.split_first() else {
            let linear = self.outcome_predictors();
            return self.add_outcome(&linear, 1.0, weight);
        };
        match &self.plan.rules[step.mediator] {
            Rule::Carried => self.carry(steps, weight),
            Rule::Closed => unreachable!("a closed form is the only step"),
            Rule::Mean => {
                let linear = self.mediator_predictors(step);
                self.values[step.slot] = self.family(step.mediator).mean(self.given(step, &linear));
                self.descend(rest, weight);
            }
            Rule::Simulate => {
                self.simulate(step);
                self.descend(rest, weight);
            }
            Rule::Nodes(nodes) => {
                let linear = self.mediator_predictors(step);
                for &(score, share) in nodes {
                    self.place(step, &linear, &[score; WIDTH]);
                    self.descend(rest, &block!(row => share * weight[row]));
                }
            }
            Rule::Sum(_) => {
                for (value, mass) in self.masses(step).iter().enumerate() {
                    self.values[step.slot] = [value as f64; WIDTH];
                    self.descend(rest, &block!(row => mass[row] * weight[row]));
                }
            }
        }
    }

    /// Sets a mediator by its simulated score. `simulate_twins` has linked a twin's already.
    #[inline(always)]
    fn simulate(&mut self, step: Step) {
        let score = &self.simulated[step.slot];
        let inputs = self.values[..step.mediator]
            .iter()
            .chain(std::iter::once(score));
        let place = match self.placed[step.mediator].find(step.arm, inputs.clone()) {
            Some(place) => place,
            None => {
                let linear = self.mediator_predictors(step);
                let value = self
                    .family(step.mediator)
                    .quantile(self.given(step, &linear), score);
                self.placed[step.mediator].add(step.arm, inputs, |outputs| outputs.push(value))
            }
        };
        self.values[step.slot] = self.placed[step.mediator].get(place)[0];
    }

    /// Sets a mediator to the value that has this normal score.
    #[inline(always)]
    fn place(&mut self, step: Step, linear: &Linear, score: &Block) {
        if step.linked {
            let own = (1.0 - self.correlation.powi(2)).max(0.0).sqrt();
            let score = block!(row => self.correlation * self.first_score[row] + own * score[row]);
            self.values[step.slot] = self.family(0).quantile(self.given(step, linear), &score);
            return;
        }
        if step.slot == 0 {
            self.first_score = *score;
        }
        self.values[step.slot] = self
            .family(step.mediator)
            .quantile(self.given(step, linear), score);
    }

    /// The remaining errors add up to one normal error in the outcome's predictor, whose SD comes
    /// from moving each in turn.
    #[inline(always)]
    fn carry(&mut self, steps: &[Step], weight: &Block) {
        let mut linear = self.with_error_in(steps, None);
        let (centre, mut variance) = (linear[0], ZEROS);
        for moved in 0..steps.len() {
            let [shifted, _] = self.with_error_in(steps, Some(moved));
            variance = block!(row => variance[row] + (shifted[row] - centre[row]).powi(2));
        }
        let sd = block!(row => variance[row].sqrt());
        if let Rule::Nodes(nodes) = &self.plan.rules[self.chain.mediators()] {
            for &(score, share) in nodes {
                linear[0] = block!(row => centre[row] + score * sd[row]);
                self.add_outcome(&linear, share, weight);
            }
        } else {
            let score = &self.simulated[self.simulated.len() - 1];
            linear[0] = block!(row => centre[row] + score[row] * sd[row]);
            self.add_outcome(&linear, 1.0, weight);
        }
    }

    /// The outcome's predictors with every mediator at its mean, but the one `moved` an SD up.
    #[inline(always)]
    fn with_error_in(&mut self, steps: &[Step], moved: Option<usize>) -> Linear {
        for (index, &step) in steps.iter().enumerate() {
            let score = if Some(index) == moved { &ONES } else { &ZEROS };
            self.place(step, &self.mediator_predictors(step), score);
        }
        self.outcome_predictors()
    }

    /// Sums over a discrete first mediator, and over its twin if it has one.
    #[inline(always)]
    fn sum_first(&mut self, world: &World, steps: &[Step]) {
        let (copies, rest) = steps.split_at(1 + usize::from(world.twin.is_some()));
        let mut first_sum = std::mem::take(&mut self.first_sum);
        first_sum.set_margins(
            #[inline(always)]
            |arm| self.masses(Step { arm, ..copies[0] }),
        );
        // Only confounding lets what follows depend on the arms that the values came from.
        let relevant = if self.confounded.is_some() {
            steps
        } else {
            rest
        };
        let context = relevant
            .iter()
            .fold(2 + self.outcome_arm, |bits, step| 2 * bits + step.arm);
        self.total = first_sum.average(
            world,
            self.correlation,
            [context as u64, self.loading.to_bits()],
            #[inline(always)]
            |values| {
                for (copy, value) in copies.iter().zip(values) {
                    self.values[copy.slot] = [value as f64; WIDTH];
                }
                self.total = ZEROS;
                self.descend(rest, &ONES);
                self.total
            },
        );
        self.first_sum = first_sum;
    }

    #[inline(always)]
    fn masses(&mut self, step: Step) -> Vec<Block> {
        let linear = self.mediator_predictors(step);
        let masses = self.family(step.mediator).masses(self.given(step, &linear));
        let masses = masses.unwrap_or_else(|| vec![[f64::NAN; WIDTH]]);
        self.widest_sum = self.widest_sum.max(masses.len());
        masses
    }

    #[inline(always)]
    fn add_outcome(&mut self, linear: &Linear, share: f64, weight: &Block) {
        let outcome = self.chain.mediators();
        let given = Conditional::new(linear, self.nodes[outcome].cursor.scales(), &ZEROS);
        let mean = self.family(outcome).mean(given);
        for row in 0..WIDTH {
            self.total[row] += share * weight[row] * mean[row];
        }
    }

    fn family(&self, node: usize) -> &'a dyn Family {
        self.nodes[node].family
    }

    #[inline(always)]
    fn given<'b>(&'b self, step: Step, linear: &'b Linear) -> Conditional<'b> {
        Conditional::new(
            linear,
            self.nodes[step.mediator].cursor.scales(),
            [&ZEROS, &ONES][step.arm],
        )
    }

    #[inline(always)]
    fn predictors(&self, node: usize, arm: usize, first_slot: usize) -> Linear {
        let Placed {
            cursor, has_second, ..
        } = &self.nodes[node];
        let parents = Parents {
            block: self.block,
            arm,
            slots: &self.values,
            first_slot,
        };
        [
            cursor.predictor(0, parents),
            if *has_second {
                cursor.predictor(1, parents)
            } else {
                ZEROS
            },
        ]
    }

    #[inline(always)]
    fn mediator_predictors(&self, step: Step) -> Linear {
        self.predictors(step.mediator, step.arm, 0)
    }

    /// A node's predictors at the exposure and the mediators that the outcome sees.
    #[inline(always)]
    fn as_outcome_sees(&self, node: usize) -> Linear {
        self.predictors(node, self.outcome_arm, self.first_slot)
    }

    #[inline(always)]
    fn outcome_predictors(&mut self) -> Linear {
        let mut linear = self.as_outcome_sees(self.chain.mediators());
        if let Some((step, confounding)) = self.confounded.zip(self.chain.confounding.as_ref()) {
            linear[0] = self.confound(&linear[0], step, confounding);
        }
        linear
    }

    /// Exchanges the score of the confounded mediator that the fitted `predictor` has absorbed for
    /// the one that it has in this world.
    #[inline(always)]
    fn confound(&mut self, predictor: &Block, step: Step, confounding: &Confounding) -> Block {
        let loading = self.loading * confounding.units[self.draw];
        if confounding.absorbed.is_some() {
            let [absorbed, _] = self.as_outcome_sees(self.chain.nodes.len());
            return block!(row => predictor[row] - loading * absorbed[row]);
        }
        let (family, value) = (self.family(step.mediator), &self.values[step.slot]);
        let (own, seen) = (
            self.mediator_predictors(step),
            self.as_outcome_sees(step.mediator),
        );
        let scales = self.nodes[step.mediator].cursor.scales();
        let given = |linear, arm: usize| Conditional::new(linear, scales, [&ZEROS, &ONES][arm]);
        // The first mediator's only parent is the arm, so one table serves both.
        let of_seen = step.mediator.min(1);
        let own = self.scores[0][step.arm].at(family, given(&own, step.arm), value);
        let seen = self.scores[of_seen][self.outcome_arm].at(
            family,
            given(&seen, self.outcome_arm),
            value,
        );
        let shift = block!(row => loading * (own.mean[row] - seen.mean[row]));
        if !confounding.is_binary || matches!(family.support(), Support::Normal | Support::Additive)
        {
            return block!(row => predictor[row] + shift[row]);
        }
        let ratio = self.loading * self.loading;
        let spread = |variance: f64| (1.0 + ratio * variance).sqrt();
        block!(row => {
            (predictor[row] * spread(seen.variance[row]) + shift[row]) / spread(own.variance[row])
        })
    }
}
