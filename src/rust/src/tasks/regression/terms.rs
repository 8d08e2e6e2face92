//! The tasks that choose a regression's curves and products.

use nalgebra::DMatrix;
use throughline_core::models::regression::adaptive::{self, Choice, Curves, Role, Step, Variable};
use throughline_core::models::regression::fit::Regression;
use throughline_core::models::regression::pointwise::{pointwise, Quantity};
use throughline_core::models::regression::Fitted;
use throughline_core::{Error, Result};

use super::read::regression;
use crate::input::Input;
use crate::job::Work;
use crate::value::{record, Value};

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
