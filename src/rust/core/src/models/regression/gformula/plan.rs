//! Chooses how each mediator is integrated out: the cheapest way that is exact.

use nalgebra::DMatrix;

use super::averages::{Averager, Averages};
use super::integrator::steps;
use super::people::People;
use super::system::{Degree, System};
use super::Request;
use crate::models::regression::families::Support;
use crate::numerics::block::WIDTH;
use crate::numerics::quadrature::{normal_nodes, Nodes};
use crate::{Result, Run};

const NODE_COUNTS: [usize; 12] = [2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48];
const MOST_NODES: usize = 64;
/// The evaluations for each person and draw that simulation keeps of an exact plan.
const LIGHT_WORK: f64 = 1000.0;
/// An error of this share of the means' posterior SD is always small enough.
const RELATIVE_TOLERANCE: f64 = 1e-3;
const TRIAL_DRAWS: usize = 24;

#[derive(Clone)]
pub(super) enum Rule {
    /// The outcome's mean is linear in the mediator, so its mean will do.
    Mean,
    /// Gauss-Hermite quadrature.
    Nodes(Nodes),
    /// A sum over the values, of which there are about this many.
    Sum(usize),
    /// It and all later mediators are normal, and the outcome's predictor is linear in them.
    Carried,
    Simulate,
}

impl Rule {
    fn width(&self) -> usize {
        match self {
            Self::Nodes(nodes) => nodes.len(),
            Self::Sum(values) => *values,
            Self::Mean | Self::Carried | Self::Simulate => 1,
        }
    }
}

#[derive(Clone)]
pub(super) struct Plan {
    /// A rule for each mediator, and last one for the sum of the carried errors.
    pub rules: Vec<Rule>,
}

impl Plan {
    /// What the form of the models settles. The rest is `Simulate`.
    fn from_structure(system: &System) -> Self {
        let mediators = system.mediators();
        let carries = |first: &usize| {
            system.support(mediators) != Support::Normal
                && system.equations[mediators].model.family.predictors() == 1
                && (*first..mediators).all(|index| system.support(index) == Support::Normal)
                && system.predictor_degree(0, |index| index >= *first) <= 1
        };
        let first_carried = (0..mediators).find(carries);
        let rule = |mediator| match (
            system.degree_in_mediator(mediator),
            system.support(mediator),
        ) {
            _ if first_carried.is_some_and(|first| mediator >= first) => Rule::Carried,
            (0 | 1, _) => Rule::Mean,
            (_, Support::Levels(levels)) => Rule::Sum(levels),
            (degree, Support::Normal) if degree < Degree::MAX => {
                Rule::Nodes(normal_nodes(usize::from(degree) / 2 + 1))
            }
            _ => Rule::Simulate,
        };
        let carried = first_carried.map_or(Rule::Mean, |_| Rule::Simulate);
        let rules = (0..mediators).map(rule).chain([carried]).collect();
        Self { rules }
    }

    /// Sizes the remaining sums and quadratures by trials on a few people and draws.
    pub fn exact(system: &System, people: &People, request: &Request, run: &Run) -> Result<Self> {
        let mut plan = Self::from_structure(system);
        let few = people.sample(WIDTH, &mut run.stream("trial people", 0));
        let trial = |plan: &Self| -> Result<Averages> {
            let averager = Averager {
                system,
                plan,
                request,
                run,
            };
            let draws = averager.some_draws(TRIAL_DRAWS);
            averager.average(&few, &draws, false, &mut run.stream("trial", 0))
        };
        let affordable = LIGHT_WORK.max(request.budget / people.padded());
        let (counts, others): (Vec<usize>, Vec<usize>) = (0..plan.rules.len())
            .filter(|&index| matches!(plan.rules[index], Rule::Simulate))
            // Quadrature needs a smooth quantile function.
            .filter(|&index| system.support(index) != Support::Additive)
            .partition(|&index| {
                index < system.mediators() && system.support(index) == Support::Counts
            });
        for index in counts {
            let mut alone = Self {
                rules: vec![Rule::Simulate; plan.rules.len()],
            };
            alone.rules[index] = Rule::Sum(0);
            let Averages { means, widest_sum } = trial(&alone)?;
            if !means.sum().is_nan() {
                plan.rules[index] = Rule::Sum(widest_sum);
            }
        }
        if plan.work(request) * 3_f64.powi(others.len() as i32) > affordable {
            return Ok(plan);
        }
        // Each is sized with the others simulated, which costs their sum and not their product.
        let unsized_plan = plan.clone();
        for index in others {
            plan.rules[index] = fewest_nodes(request.tolerance, |rule| {
                let mut plan = unsized_plan.clone();
                plan.rules[index] = rule;
                Ok(trial(&plan)?.means)
            })?;
        }
        Ok(plan)
    }

    pub fn is_exact(&self) -> bool {
        !self.rules.iter().any(|rule| matches!(rule, Rule::Simulate))
    }

    /// The evaluations of the outcome's mean for each person and draw.
    pub fn work(&self, request: &Request) -> f64 {
        let width = |index: usize| self.rules[index].width() as f64;
        let in_world = |world| {
            steps(world)
                .iter()
                .map(|step| width(step.mediator))
                .product::<f64>()
        };
        request.worlds.iter().map(in_world).sum::<f64>() * width(self.rules.len() - 1)
    }

    /// The people whom the budget allows in one draw. Light work is always allowed as many as most
    /// simulations need.
    pub fn affordable_people(&self, request: &Request) -> f64 {
        let work = self.work(request);
        let least = if work <= LIGHT_WORK {
            1.1 / request.draw_noise.powi(2)
        } else {
            0.0
        };
        (request.budget / work).max(least)
    }

    /// Gives up the sums over counts, and says whether there were any.
    pub fn simulate_counts(&mut self, system: &System) -> bool {
        let mut changed = false;
        for (index, rule) in self.rules.iter_mut().enumerate() {
            if matches!(rule, Rule::Sum(_)) && system.support(index) == Support::Counts {
                (*rule, changed) = (Rule::Simulate, true);
            }
        }
        changed
    }

    /// Simulates until little work is left. Short sums stay longest, as their noise is the worst.
    pub fn lighten(&mut self, request: &Request) {
        while self.work(request) > LIGHT_WORK {
            let wide = self.rules.iter_mut().filter(|rule| rule.width() > 1);
            match wide.max_by_key(|rule| (matches!(rule, Rule::Nodes(_)), rule.width())) {
                Some(rule) => *rule = Rule::Simulate,
                None => break,
            }
        }
    }
}

/// The smallest quadrature that, like the next, agrees with the finest; or `Simulate`. Coarse ones
/// can agree with each other by all missing what happens in a tail.
fn fewest_nodes(tolerance: f64, means_by: impl Fn(Rule) -> Result<DMatrix<f64>>) -> Result<Rule> {
    let finest = means_by(Rule::Nodes(normal_nodes(MOST_NODES)))?;
    let allowed = tolerance.max(RELATIVE_TOLERANCE * finest.row_variance().min().sqrt());
    let mut agreeing = None;
    for count in NODE_COUNTS {
        let rule = Rule::Nodes(normal_nodes(count));
        let gaps = means_by(rule.clone())? - &finest;
        match (gaps.iter().all(|gap| gap.abs() <= allowed), agreeing) {
            (true, Some(coarser)) => return Ok(coarser),
            (agrees, _) => agreeing = agrees.then_some(rule),
        }
    }
    Ok(Rule::Simulate)
}
