//! The tasks that fit a chain of regressions.

use nalgebra::DMatrix;
use throughline_core::models::regression::adaptive::{self, Choice, Curves, Role, Step, Variable};
use throughline_core::models::regression::errors::Errors;
use throughline_core::models::regression::families::Matching;
use throughline_core::models::regression::fit::{
    self, Calibration, Posterior, Regression, Specification,
};
use throughline_core::models::regression::least_squares::{self, Coding};
use throughline_core::models::regression::pointwise::{pointwise, Quantity};
use throughline_core::models::regression::Fitted;
use throughline_core::samplers::nuts::Transition;
use throughline_core::{Error, Result};

use super::regression::read;
use crate::input::Input;
use crate::job::Work;
use crate::value::{record, Value};

pub fn cross_products(input: &Input) -> Result<Work> {
    let (design, by_arm) = (read::design(&input.get("design")?)?, input.get("by_arm")?);
    Ok(Box::new(move |run| {
        let groups = design.grouped_products(by_arm, run)?;
        Ok(groups.into_iter().map(Value::from).collect())
    }))
}

fn groups(input: &Input) -> Result<Vec<DMatrix<f64>>> {
    input.each("groups", |group| group.get("cross_products"))
}

pub fn least_squares(input: &Input) -> Result<Work> {
    let (groups, order): (_, Vec<usize>) = (groups(input)?, input.get("order")?);
    Ok(Box::new(move |_| {
        let fit = least_squares::least_squares(&groups, &order)?;
        Ok(record!(
            redundant = fit.redundant,
            coefficients = fit.coefficients.as_slice().to_vec(),
            variances = fit.variances
        ))
    }))
}

pub fn recoding(input: &Input) -> Result<Work> {
    let (products, order): (DMatrix<f64>, Vec<usize>) =
        (input.get("products")?, input.get("order")?);
    let codings = input.each("columns", |column| {
        match column.get::<String>("coding")?.as_str() {
            "whole" => Ok(Coding::Whole),
            "remainder" => Ok(Coding::Remainder),
            "unit remainder" => Ok(Coding::UnitRemainder),
            name => Err(Error::Invalid(format!("there is no coding `{name}`"))),
        }
    })?;
    Ok(Box::new(move |_| {
        Ok(least_squares::recoding(&products, &order, &codings).into())
    }))
}

fn regression(input: &Input) -> Result<Regression> {
    Ok(Regression {
        design: read::design(&input.get("design")?)?,
        family: read::family(&input.get("family")?)?,
        prior: read::prior(&input.get("prior")?)?,
        start: input.get("start")?,
    })
}

fn variable(input: &Input) -> Result<Variable> {
    Ok(Variable {
        factor: input.get("factor")?,
        owner: input.get("owner")?,
        may_bend: input.get("may_bend")?,
        role: match input.get::<String>("role")?.as_str() {
            "exposure" => Role::Exposure,
            "mediator" => Role::Mediator,
            "covariate" => Role::Covariate,
            name => return Err(Error::Invalid(format!("there is no role `{name}`"))),
        },
    })
}

fn choice(input: &Input) -> Result<Choice> {
    Ok(Choice {
        regression: regression(input)?,
        variables: input.each("variables", variable)?,
        adds_interactions: input.get("adds_interactions")?,
        latent_sd: input.get("latent_sd")?,
        width: input.get("width")?,
    })
}

/// Each row's mean at the peak of the posterior, with the terms that are chosen.
pub fn expected_values(input: &Input) -> Result<Work> {
    let choice = choice(input)?;
    Ok(Box::new(move |run| {
        let Regression {
            design,
            family,
            start,
            ..
        } = adaptive::choose_terms(choice, run)?.regression;
        let model = Fitted {
            family,
            draws: DMatrix::from_vec(start.len(), 1, start),
        };
        Ok(pointwise(&model, &design, Quantity::Mean, None, run)?
            .as_slice()
            .to_vec()
            .into())
    }))
}

/// Each term has its `variables` and, for each of them, its curve counted from one or else zero.
pub fn choose_terms(input: &Input) -> Result<Work> {
    let choice = choice(input)?;
    Ok(Box::new(move |run| {
        let chosen = adaptive::choose_terms(choice, run)?;
        let term = |term: &adaptive::ChosenTerm| {
            let parts = || term.parts.iter();
            record!(
                column = term.column as f64,
                variables = parts().map(|part| part.variable).collect::<Vec<_>>(),
                curves = parts()
                    .map(|part| part.curve.map_or(0, |curve| curve + 1))
                    .collect::<Vec<_>>(),
                mean = term.sites.iter().map(|site| site.mean).collect::<Vec<_>>(),
                sd = term
                    .sites
                    .iter()
                    .map(|site| site.precision.powf(-0.5))
                    .collect::<Vec<_>>(),
                clarity = term.clarity
            )
        };
        Ok(record!(
            terms = chosen.terms.iter().map(term).collect::<Value>(),
            curves = chosen
                .curves
                .into_iter()
                .map(|own| own.map(write_curves).into())
                .collect::<Value>(),
            start = chosen.regression.start
        ))
    }))
}

fn write_curves(curves: Curves) -> Value {
    let step = |step: Step| record!(centre = step.centre, scale = step.scale);
    record!(
        standard = step(curves.standard),
        skewed = curves.skewed.map(step),
        logs = step(curves.logs),
        limits = curves.limits.to_vec(),
        weights = curves.weights
    )
}

/// Values by curves.
pub fn curve_values(input: &Input) -> Result<Work> {
    let (saved, values): (Input, Vec<f64>) = (input.get("curves")?, input.get("values")?);
    let step = |step: Input| {
        Ok(Step {
            centre: step.get("centre")?,
            scale: step.get("scale")?,
        })
    };
    let curves = Curves {
        standard: step(saved.get("standard")?)?,
        skewed: saved
            .get::<Option<Input>>("skewed")?
            .map(step)
            .transpose()?,
        logs: step(saved.get("logs")?)?,
        limits: saved.get("limits")?,
        weights: saved.get("weights")?,
    };
    Ok(Box::new(move |_| Ok(curves.table(&values).into())))
}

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
