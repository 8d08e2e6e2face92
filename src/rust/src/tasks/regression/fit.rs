//! The task that fits a chain of regressions.

use throughline_core::models::regression::errors::Errors;
use throughline_core::models::regression::families::Matching;
use throughline_core::models::regression::fit::{self, Calibration, Posterior, Specification};
use throughline_core::samplers::nuts::Transition;
use throughline_core::Result;

use super::read::{self, groups, regression};
use crate::input::Input;
use crate::job::Work;
use crate::value::{record, Value};

fn specification(input: &Input) -> Result<Specification> {
    let calibration = |input: Input| {
        Ok(Calibration {
            exposure: input.get("exposure")?,
            causes: input.get("causes")?,
            is_mediator: input.get("is_mediator")?,
        })
    };
    let known = input.get::<Option<Input>>("groups")?;
    Ok(Specification {
        regression: regression(input)?,
        groups: known.map(|_| groups(input)).transpose()?,
        random_effects: read::random_effects(&input.get("prior")?)?,
        calibration: input
            .get::<Option<Input>>("calibration")?
            .map(calibration)
            .transpose()?,
    })
}

pub fn fit_chain(input: &Input) -> Result<Work> {
    let (nodes, schedule) = (input.each("nodes", specification)?, read::schedule(input)?);
    Ok(Box::new(move |run| {
        let posteriors = fit::fit_chain(nodes, &schedule, run)?;
        Ok(posteriors.into_iter().map(write_posterior).collect())
    }))
}

fn write_posterior(posterior: Posterior) -> Value {
    let is_nuts = !posterior.transitions.is_empty();
    record!(
        draws = posterior.draws,
        own_draws = posterior.own_draws,
        transitions = is_nuts.then(|| write_transitions(&posterior.transitions)),
        drift = is_nuts.then_some(posterior.drift),
        errors = posterior.errors.map(write_errors),
        overdispersion = posterior.overdispersion
    )
}

fn write_errors(errors: Errors) -> Value {
    let (growth, matchings) = (errors.growth, errors.matchings);
    let matching = |own: &Matching| {
        record!(
            simulated = own.simulated.to_vec(),
            observed = own.observed.to_vec()
        )
    };
    record!(
        shape = record!(
            edge = growth.edge,
            usual = growth.usual,
            power = growth.power,
            matchings = matchings.iter().map(matching).collect::<Value>()
        ),
        estimate = errors.estimate.as_slice().to_vec(),
        draws = errors.draws
    )
}

/// Under Stan's names.
fn write_transitions(transitions: &[Transition]) -> Value {
    let each = |figure: fn(&Transition) -> f64| transitions.iter().map(figure).collect::<Vec<_>>();
    record!(
        accept_stat__ = each(|one| one.acceptance),
        stepsize__ = each(|one| one.step_size),
        treedepth__ = each(|one| one.depth as f64),
        n_leapfrog__ = each(|one| one.steps as f64),
        divergent__ = each(|one| one.divergent.into()),
        energy__ = each(|one| one.energy),
        lp__ = each(|one| one.log_density),
    )
}
