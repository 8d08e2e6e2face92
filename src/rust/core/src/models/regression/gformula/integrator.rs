//! The mean outcome of each person in a block, in one world and one draw: a nested integral over
//! the mediators in causal order.

use super::first_sum::FirstSum;
use super::people::People;
use super::plan::{Plan, Rule};
use super::predictors::Predictors;
use super::system::{Confounding, System, World};
use crate::models::regression::families::{Conditional, Family, Support, MOST_PREDICTORS};
use crate::models::regression::scores::Scores;
use crate::numerics::block::{block, Block, ONES, WIDTH, ZEROS};
use crate::numerics::random::{Draw, Stream};
use crate::numerics::simd::vectorised;

type Linear = [Block; MOST_PREDICTORS];

/// One copy of a mediator. Its `slot` is the mediator's index, or for a twin the one after them.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub mediator: usize,
    slot: usize,
    arm: usize,
    /// Whether it is a twin that is correlated with the step before.
    linked: bool,
}

pub(super) fn steps(world: &World) -> Vec<Step> {
    let mediators = world.arms.len() - 1;
    let own = |mediator| Step {
        mediator,
        slot: mediator,
        arm: world.arms[mediator],
        linked: false,
    };
    let mut steps: Vec<Step> = (usize::from(world.fixed.is_some())..mediators)
        .map(own)
        .collect();
    if let Some(twin) = world.twin {
        steps.insert(
            1,
            Step {
                mediator: 0,
                slot: mediators,
                arm: twin.arm,
                linked: twin.linked,
            },
        );
    }
    steps
}

pub(super) struct Integrator<'a> {
    system: &'a System,
    plan: &'a Plan,
    predictors: Vec<Predictors<'a>>,
    draw: usize,
    correlation: f64,
    first_sum: FirstSum,
    /// The normal scores that simulation uses: by slot, and last for the carried errors.
    simulated: Vec<Block>,
    first_score: Block,
    values: Vec<Block>,
    outcome_arm: usize,
    /// The slot in which the outcome finds the first mediator.
    first_slot: usize,
    /// With confounding: the copy of that mediator which the outcome sees, and its scores given
    /// its own parents and given those that the outcome sees, in each arm.
    confounded: Option<Step>,
    scores: [[Scores; 2]; 2],
    total: Block,
    /// The most values that a sum has had. One with too many to list gives NaN.
    pub widest_sum: usize,
}

impl<'a> Integrator<'a> {
    pub fn new(system: &'a System, plan: &'a Plan) -> Self {
        Self {
            system,
            plan,
            predictors: system.equations.iter().map(Predictors::new).collect(),
            correlation: 0.0,
            first_sum: FirstSum::default(),
            simulated: vec![ZEROS; system.mediators() + 2],
            first_score: ZEROS,
            values: vec![ZEROS; system.mediators() + 1],
            outcome_arm: 0,
            first_slot: 0,
            confounded: None,
            draw: 0,
            scores: Default::default(),
            total: ZEROS,
            widest_sum: 0,
        }
    }

    pub fn set_people(&mut self, people: &People, block: usize) {
        self.predictors
            .iter_mut()
            .for_each(|predictors| predictors.set_people(people, block));
    }

    /// Call it after `set_people`.
    pub fn set_draw(&mut self, draw: usize) {
        for (predictors, equation) in self.predictors.iter_mut().zip(&self.system.equations) {
            predictors.set_parameters(equation.model.draw(draw));
        }
        self.correlation = self.system.correlations[draw];
        self.first_sum.forget();
        self.draw = draw;
        self.scores.iter_mut().flatten().for_each(Scores::forget);
    }

    /// Fresh scores for simulation. All worlds and draws share them until the next call, so that
    /// most of their noise cancels in a difference.
    pub fn draw_scores(&mut self, rng: &mut Stream) {
        self.simulated.as_flattened_mut().fill_with(|| rng.normal());
    }

    /// `steps` are those of `world`.
    pub fn mean_outcome(&mut self, world: &World, steps: &[Step]) -> &Block {
        let mediators = self.system.mediators();
        self.outcome_arm = world.arms[mediators];
        self.first_slot = if world.twin.is_some() { mediators } else { 0 };
        if let Some(value) = world.fixed {
            self.values[0] = [value; WIDTH];
        }
        self.confounded = self.system.confounding.as_ref().and_then(|confounding| {
            let is_it = |step: &Step| step.mediator == confounding.mediator;
            steps.iter().copied().rfind(is_it)
        });
        if world.fixed.is_none() && matches!(self.plan.rules[0], Rule::Sum(_)) {
            vectorised!(self.sum_first(world, steps));
        } else {
            self.total = ZEROS;
            self.descend(steps, &ONES);
        }
        &self.total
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
            Rule::Mean => {
                let linear = self.mediator_predictors(step);
                self.values[step.slot] = self.family(step.mediator).mean(self.given(step, &linear));
                self.descend(rest, weight);
            }
            Rule::Simulate => {
                let score = self.simulated[step.slot];
                self.place(step, &self.mediator_predictors(step), &score);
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
        if let Rule::Nodes(nodes) = &self.plan.rules[self.system.mediators()] {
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
            context,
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
        let outcome = self.system.mediators();
        let given = Conditional::new(linear, self.predictors[outcome].scales(), &ZEROS);
        let mean = self.family(outcome).mean(given);
        for row in 0..WIDTH {
            self.total[row] += share * weight[row] * mean[row];
        }
    }

    fn family(&self, equation: usize) -> &'a dyn Family {
        &*self.system.equations[equation].model.family
    }

    #[inline(always)]
    fn given<'b>(&'b self, step: Step, linear: &'b Linear) -> Conditional<'b> {
        Conditional::new(
            linear,
            self.predictors[step.mediator].scales(),
            [&ZEROS, &ONES][step.arm],
        )
    }

    #[inline(always)]
    fn mediator_predictors(&self, step: Step) -> Linear {
        self.predictors[step.mediator].at(step.arm, |mediator| &self.values[mediator])
    }

    /// An equation's predictors at the exposure and the mediators that the outcome sees.
    #[inline(always)]
    fn as_outcome_sees(&self, equation: usize) -> Linear {
        let slot = |mediator| {
            if mediator == 0 {
                self.first_slot
            } else {
                mediator
            }
        };
        self.predictors[equation].at(self.outcome_arm, |mediator| &self.values[slot(mediator)])
    }

    #[inline(always)]
    fn outcome_predictors(&mut self) -> Linear {
        let mut linear = self.as_outcome_sees(self.system.mediators());
        if let Some((step, confounding)) = self.confounded.zip(self.system.confounding.as_ref()) {
            linear[0] = self.confound(&linear[0], step, confounding);
        }
        linear
    }

    /// Exchanges the score of the confounded mediator that the fitted `predictor` has absorbed for
    /// the one that it has in this world.
    #[inline(always)]
    fn confound(&mut self, predictor: &Block, step: Step, confounding: &Confounding) -> Block {
        let (family, value) = (self.family(step.mediator), &self.values[step.slot]);
        let (own, seen) = (
            self.mediator_predictors(step),
            self.as_outcome_sees(step.mediator),
        );
        let scales = self.predictors[step.mediator].scales();
        let given = |linear, arm: usize| Conditional::new(linear, scales, [&ZEROS, &ONES][arm]);
        // The first mediator's only parent is the arm, so one table serves both.
        let of_seen = step.mediator.min(1);
        let own = self.scores[0][step.arm].at(family, given(&own, step.arm), value);
        let seen = self.scores[of_seen][self.outcome_arm].at(
            family,
            given(&seen, self.outcome_arm),
            value,
        );
        let loading = confounding.loadings[self.draw];
        let shift = block!(row => loading * (own.mean[row] - seen.mean[row]));
        if confounding.variance_ratio == 0.0 || family.support() == Support::Normal {
            return block!(row => predictor[row] + shift[row]);
        }
        let spread = |variance: f64| (1.0 + confounding.variance_ratio * variance).sqrt();
        block!(row => {
            (predictor[row] * spread(seen.variance[row]) + shift[row]) / spread(own.variance[row])
        })
    }
}
