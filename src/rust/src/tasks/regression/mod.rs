//! The tasks of the regression engine.

pub mod read;

use throughline_core::models::regression::gibbs::GaussianModel;
use throughline_core::models::regression::glm;
use throughline_core::models::regression::pointwise::{self, Quantity};
use throughline_core::numerics::random::Draw;
use throughline_core::samplers::nuts::Transition;
use throughline_core::{Error, Result};

use crate::input::Input;
use crate::job::Work;
use crate::value::record;

pub fn cross_products(input: &Input) -> Result<Work> {
    let design = read::design(&input.get("design")?)?;
    let groups: Vec<f64> = input.get("groups")?;
    Ok(Box::new(move |run| {
        let of_group = |&group| Ok(design.cross_products(group, run)?.into());
        groups.iter().map(of_group).collect()
    }))
}

pub fn sample_gaussian(input: &Input) -> Result<Work> {
    let model = GaussianModel {
        groups: input.each("groups", |group| group.get("cross_products"))?,
        prior: read::prior(&input.get("prior")?)?,
        random_effects: read::random_effects(&input.get("prior")?)?,
        start: input.get("start")?,
    };
    let (schedule, stream) = (read::schedule(input)?, input.get::<String>("stream")?);
    Ok(Box::new(move |run| {
        Ok(record!(draws = model.sample(&schedule, &stream, run)?))
    }))
}

pub fn sample_glm(input: &Input) -> Result<Work> {
    let design = read::design(&input.get("design")?)?;
    let family = read::family(&input.get("family")?)?;
    let prior = read::prior(&input.get("prior")?)?;
    let start: Vec<f64> = input.get("start")?;
    let (schedule, stream) = (read::schedule(input)?, input.get::<String>("stream")?);
    Ok(Box::new(move |run| {
        let fit = glm::sample(&design, &*family, &prior, &start, &schedule, &stream, run)?;
        let each =
            |figure: fn(&Transition) -> f64| fit.transitions.iter().map(figure).collect::<Vec<_>>();
        let transitions = record!(
            accept_stat__ = each(|one| one.acceptance),
            stepsize__ = each(|one| one.step_size),
            treedepth__ = each(|one| one.depth as f64),
            n_leapfrog__ = each(|one| one.steps as f64),
            divergent__ = each(|one| one.divergent.into()),
            energy__ = each(|one| one.energy),
            lp__ = each(|one| one.log_density),
        );
        Ok(record!(
            draws = fit.draws,
            transitions = transitions,
            drift = fit.drift
        ))
    }))
}

pub fn uniforms(input: &Input) -> Result<Work> {
    let count: usize = input.get("count")?;
    Ok(Box::new(move |run| {
        let mut rng = run.stream("uniforms", 0);
        Ok((0..count).map(|_| rng.uniform()).collect::<Vec<_>>().into())
    }))
}

/// Draws by rows, or with `prob` each row's mean, SD and interval.
pub fn pointwise(input: &Input) -> Result<Work> {
    let (model, design) = (read::fitted(input)?, read::design(&input.get("design")?)?);
    let quantity = match input.get::<String>("quantity")?.as_str() {
        "log_lik" => Quantity::LogLikelihood,
        "mean" => Quantity::Mean,
        "score" => Quantity::NormalScore,
        "draw" => Quantity::Simulated,
        name => return Err(Error::Invalid(format!("there is no quantity `{name}`"))),
    };
    let prob: Option<f64> = input.get("prob")?;
    Ok(Box::new(move |run| {
        Ok(pointwise::pointwise(&model, &design, quantity, prob, run)?.into())
    }))
}
