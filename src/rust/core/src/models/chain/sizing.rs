//! Chooses a plan: the cheapest that is exact, with sums and quadratures sized by trials.

use nalgebra::DMatrix;

use super::people::People;
use super::plan::{Plan, Rule, LIGHT_WORK};
use super::sweep::{Averages, Sweep};
use super::system::Chain;
use super::world::Request;
use crate::models::regression::families::Support;
use crate::numerics::block::WIDTH;
use crate::numerics::quadrature::normal_nodes;
use crate::{Result, Run};

const NODE_COUNTS: [usize; 12] = [2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48];
const MOST_NODES: usize = 64;
/// An error of this share of the means' posterior SD is always small enough.
const RELATIVE_TOLERANCE: f64 = 1e-3;
const TRIAL_DRAWS: usize = 24;

/// Runs `reduce` under the best plan, and tells it whether the budget allows every person.
pub(super) fn with_plan<T>(
    chain: &Chain,
    people: &People,
    request: &Request,
    run: &Run,
    reduce: impl Fn(Sweep, bool) -> Result<T>,
    has_gaps: impl Fn(&T) -> bool,
) -> Result<T> {
    chain.check(request)?;
    let carry_out = |mut plan: Plan| {
        let is_affordable = plan.is_exact() && people.padded() <= plan.affordable_people(request);
        if !is_affordable {
            plan.lighten(request);
        }
        reduce(Sweep::new(chain, &plan, request, run), is_affordable)
    };
    let mut plan = exact_plan(chain, people, request, run)?;
    let result = carry_out(plan.clone())?;
    // A count can have too many values to list, in a row that no trial saw.
    if has_gaps(&result) && plan.simulate_counts(chain) {
        return carry_out(plan);
    }
    Ok(result)
}

fn exact_plan(chain: &Chain, people: &People, request: &Request, run: &Run) -> Result<Plan> {
    let mut plan = Plan::from_structure(chain);
    let few = people.sample(WIDTH, &mut run.stream("trial people", 0));
    let trial = |plan: &Plan| -> Result<Averages> {
        let draws = chain.some_draws(TRIAL_DRAWS);
        Sweep::new(chain, plan, request, run).average(&few, &draws, 1, &mut run.stream("trial", 0))
    };
    let light = LIGHT_WORK * request.settings() as f64;
    let affordable = light.max(request.budget / people.padded());
    let support = |index| (index < chain.mediators()).then(|| chain.support(index));
    let (counts, others): (Vec<usize>, Vec<usize>) = (0..plan.rules.len())
        .filter(|&index| matches!(plan.rules[index], Rule::Simulate))
        // Quadrature needs a smooth quantile function.
        .filter(|&index| support(index) != Some(Support::Additive))
        .partition(|&index| support(index) == Some(Support::Counts));
    for index in counts {
        let mut alone = Plan {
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
