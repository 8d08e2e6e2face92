//! What an `hmbart()` fit of either method tells about some people.

use nalgebra::DMatrix;
use throughline_core::models::heterogeneous::{
    self as core, People, Posterior, Request, Response, Variable,
};
use throughline_core::{Error, Result, Run};

use crate::input::Input;
use crate::job::Work;
use crate::value::{record, Value};

/// A model and people that have been read from R. Binding them may take time.
pub type Binder = Box<dyn FnOnce(&Run) -> Result<Box<dyn Posterior>> + Send>;

pub fn read_people(input: &Input) -> Result<People> {
    let variable = |name| -> Result<Variable> {
        let variable: Input = input.get(name)?;
        let values = variable.get::<Option<_>>("values")?.unwrap_or_default();
        Ok(Variable {
            values,
            levels: variable.get("levels")?,
        })
    };
    let arms: Input = input.get("arms")?;
    let people = People {
        x: input.get("x")?,
        covariate: input.get("covariate")?,
        exposure: variable("exposure")?,
        mediator: variable("mediator")?,
        outcome: variable("outcome")?,
        arms: [arms.get("reference")?, arms.get("exposed")?],
    };
    people.checked()
}

/// Reads the fields `model` and `people`, for `work` to use.
pub fn with_posterior(
    input: &Input,
    work: impl FnOnce(&Run, &dyn Posterior) -> Result<Value> + Send + 'static,
) -> Result<Work> {
    let (model, people): (Input, _) = (input.get("model")?, read_people(&input.get("people")?)?);
    let bind: Binder = match model.get::<String>("method")?.as_str() {
        "paper" => super::paper::posterior(&model, people)?,
        "structured" => super::structured::posterior(&model, people)?,
        _ => return Err(Error::Invalid("the model's method is unknown".into())),
    };
    Ok(Box::new(move |run| work(run, bind(run)?.as_ref())))
}

/// `summaries` has a column for each person, holding each effect's mean, SD and two limits.
pub fn person_effects(input: &Input) -> Result<Work> {
    let (from, to): (Vec<usize>, Vec<usize>) = (input.get("from")?, input.get("to")?);
    let contrasts = from.into_iter().zip(to).map(Into::into).collect();
    let request = Request {
        contrasts,
        probability: input.get("prob")?,
    };
    with_posterior(input, move |run, posterior| {
        let (summaries, means) = core::person_effects(run, posterior, &request)?;
        let numbers = summaries
            .iter()
            .flat_map(|one| [one.mean, one.sd, one.limits[0], one.limits[1]]);
        let summaries = DMatrix::from_iterator(
            4 * request.contrasts.len(),
            posterior.people().rows(),
            numbers,
        );
        let propensity = core::fitted_means(run, posterior, Response::Exposure)?;
        Ok(record!(
            summaries = summaries,
            means = means,
            propensity = propensity
        ))
    })
}

pub fn weighted_sums(input: &Input) -> Result<Work> {
    let weights = input.get("weights")?;
    with_posterior(input, move |run, posterior| {
        Ok(core::weighted_sums(run, posterior, &weights)?
            .into_iter()
            .map(Value::from)
            .collect())
    })
}

pub fn group_means(input: &Input) -> Result<Work> {
    let (sizes, bootstrap): (Vec<usize>, _) = (input.get("sizes")?, input.get("bootstrap")?);
    with_posterior(input, move |run, posterior| {
        Ok(core::group_means(run, posterior, &sizes, bootstrap)?
            .into_iter()
            .map(Value::from)
            .collect())
    })
}

pub fn read_response(input: &Input) -> Result<Response> {
    match input.get::<String>("response")?.as_str() {
        "exposure" => Ok(Response::Exposure),
        "mediator" => Ok(Response::Mediator),
        "outcome" => Ok(Response::Outcome),
        _ => Err(Error::Invalid("the response is unknown".into())),
    }
}

pub fn fitted_draws(input: &Input) -> Result<Work> {
    let (response, draws): (_, Vec<usize>) = (read_response(input)?, input.get("draws")?);
    with_posterior(input, move |run, posterior| {
        Ok(core::fitted_draws(run, posterior, response, &draws)?.into())
    })
}

pub fn fitted_means(input: &Input) -> Result<Work> {
    let response = read_response(input)?;
    with_posterior(input, move |run, posterior| {
        Ok(core::fitted_means(run, posterior, response)?.into())
    })
}

pub fn shifted_risks(input: &Input) -> Result<Work> {
    let shift = core::Shift {
        predictors: input.get("predictors")?,
        gaps: input.get("gaps")?,
        variances: [input.get("own_variances")?, input.get("seen_variances")?],
        weights: input.get("weights")?,
    };
    let loadings: Vec<f64> = input.get("loadings")?;
    Ok(Box::new(move |run| {
        Ok(core::shifted_risks(run, &shift, &loadings)?.into())
    }))
}
