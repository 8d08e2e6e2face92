//! The regression engine's types, from the lists that R sends. Indices arrive counted from zero.

use nalgebra::{DMatrix, Matrix2};
use throughline_core::models::regression::design::{Design, Factor};
use throughline_core::models::regression::families::*;
use throughline_core::models::regression::fit::Regression;
use throughline_core::models::regression::prior::*;
use throughline_core::models::regression::Fitted;
use throughline_core::samplers::Schedule;
use throughline_core::{Error, Result};

use crate::input::Input;

pub fn schedule(input: &Input) -> Result<Schedule> {
    let sampler: Input = input.get("sampler")?;
    Ok(Schedule {
        chains: sampler.get("chains")?,
        warmup: sampler.get("warmup")?,
        draws: sampler.get("draws")?,
    })
}

pub fn family(input: &Input) -> Result<Box<dyn Family>> {
    Ok(match input.get::<String>("name")?.as_str() {
        "gaussian" => match input.get::<Option<Input>>("shape")? {
            Some(shape) => Box::new(shaped(&shape)?),
            None => Box::new(Gaussian {
                by_arm: input.get("by_arm")?,
            }),
        },
        "logistic" => Box::new(Logistic),
        "probit" => Box::new(Probit),
        "poisson" => Box::new(Poisson),
        "negative_binomial" => Box::new(NegativeBinomial),
        "hurdle" => Box::new(Hurdle),
        "ordinal" => Box::new(Ordinal {
            scores: input.get("scores")?,
        }),
        "weibull" => Box::new(Weibull {
            horizon: input.get("horizon")?,
            measure: match input.get::<String>("measure")?.as_str() {
                "survival" => SurvivalMeasure::Survival,
                "rmst" => SurvivalMeasure::RestrictedMean,
                name => return Err(Error::Invalid(format!("there is no measure `{name}`"))),
            },
        }),
        name => return Err(Error::Invalid(format!("there is no family `{name}`"))),
    })
}

fn shaped(input: &Input) -> Result<Shaped> {
    let matching = |own: &Input| {
        Ok(Matching {
            simulated: own.get("simulated")?,
            observed: own.get("observed")?,
        })
    };
    let growth = Growth {
        edge: input.get("edge")?,
        usual: input.get("usual")?,
        power: input.get("power")?,
    };
    Ok(Shaped::new(growth, &input.each("matchings", matching)?))
}

pub fn fitted(input: &Input) -> Result<Fitted> {
    Ok(Fitted {
        family: family(&input.get("family")?)?,
        draws: input.get("draws")?,
    })
}

pub fn factor<Source>(input: &Input, source: Source) -> Result<Factor<Source>> {
    Ok(Factor {
        source,
        centre: input.get("centre")?,
        scale: input.get("scale")?,
    })
}

pub fn columns(input: &Input) -> Result<Vec<Vec<usize>>> {
    let indices = |column: Vec<f64>| column.into_iter().map(|index| index as usize).collect();
    Ok(input
        .get::<Vec<Vec<f64>>>("columns")?
        .into_iter()
        .map(indices)
        .collect())
}

pub fn design(input: &Input) -> Result<Design> {
    let optional = |name| Ok(input.get::<Option<Vec<f64>>>(name)?.unwrap_or_default());
    let design = Design {
        rows: input.get("rows")?,
        factors: input.each("factors", |each| factor(each, each.get("values")?))?,
        columns: columns(input)?,
        offset: optional("offset")?,
        response: optional("response")?,
        flag: optional("flag")?,
    };
    design.validated()
}

pub fn prior(input: &Input) -> Result<Prior> {
    let scale: Input = input.get("scale")?;
    Ok(Prior {
        shrunk: input.get("shrunk")?,
        coefficients: CoefficientPrior::new(
            input.get("map")?,
            input.get("location")?,
            input.get("df")?,
        )?,
        scale: match scale.get("rate")? {
            Some(rate) => ScalePrior::Exponential { rate },
            None => ScalePrior::InverseGamma {
                shape: scale.get("shape")?,
                scale: scale.get("scale")?,
            },
        },
    })
}

pub fn random_effects(prior: &Input) -> Result<Option<InverseWishart>> {
    let read = |effects: Input| {
        Ok(InverseWishart {
            degrees_of_freedom: effects.get("df")?,
            scale: Matrix2::from_vec(effects.get("scale")?),
        })
    };
    prior
        .get::<Option<Input>>("random_effects")?
        .map(read)
        .transpose()
}

pub fn regression(input: &Input) -> Result<Regression> {
    Ok(Regression {
        design: design(&input.get("design")?)?,
        family: family(&input.get("family")?)?,
        prior: prior(&input.get("prior")?)?,
        start: input.get("start")?,
    })
}

pub fn groups(input: &Input) -> Result<Vec<DMatrix<f64>>> {
    input.each("groups", |group| group.get("cross_products"))
}
