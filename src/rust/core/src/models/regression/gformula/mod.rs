//! G-computation: for each draw, the people's average outcome in each counterfactual world.
//!
//! The mediators are integrated out by closed forms, sums and quadrature. Only where that would
//! be too much work, or a term is not smooth, does it simulate, and then it measures its error.

mod averages;
mod first_sum;
mod integrator;
mod people;
mod plan;
mod predictors;
mod simulation;
mod system;

use nalgebra::DMatrix;

use crate::{Result, Run};
use averages::Averager;
pub use people::People;
use plan::Plan;
pub use system::{Basis, Confounding, Equation, Source, System, Twin, World};

pub struct Request {
    pub worlds: Vec<World>,
    /// Whether to weight the people by a Bayesian bootstrap.
    pub population: bool,
    /// The largest error of a quadrature, in the units of the outcome's mean.
    pub tolerance: f64,
    /// The most evaluations of the outcome's mean to spend on each draw.
    pub budget: f64,
    /// The noise that a simulation aims at in each draw, as a share of the posterior SD.
    pub draw_noise: f64,
}

pub struct Means {
    /// Draws by worlds.
    pub draws: DMatrix<f64>,
    /// The largest simulation error of a contrast, over its posterior SD. Zero if exact.
    pub error: f64,
}

pub fn potential_means(
    system: &System,
    everyone: &People,
    request: &Request,
    run: &Run,
) -> Result<Means> {
    let people = if request.population {
        everyone.distinct(run)?
    } else {
        everyone.condensed(system.degree_in_people(), run)?
    };
    let carry_out = |mut plan: Plan| {
        let is_exact = plan.is_exact() && people.padded() <= plan.affordable_people(request);
        if !is_exact {
            plan.lighten(request);
        }
        let averager = Averager {
            system,
            plan: &plan,
            request,
            run,
        };
        if !is_exact {
            return simulation::simulate(averager, everyone);
        }
        let of_batch = |draws: &[usize], rng: &mut _| {
            Ok(averager
                .average(&people, draws, request.population, rng)?
                .means)
        };
        Ok(Means {
            draws: averager.in_batches(of_batch)?,
            error: 0.0,
        })
    };
    let mut plan = Plan::exact(system, &people, request, run)?;
    let means = carry_out(plan.clone())?;
    // A count can have too many values to list, in a row that no trial saw.
    if means.draws.iter().any(|mean| mean.is_nan()) && plan.simulate_counts(system) {
        return carry_out(plan);
    }
    Ok(means)
}
