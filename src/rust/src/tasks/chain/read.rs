//! A chain of nodes and its worlds, from the lists that R sends. Indices arrive counted from zero.

use throughline_core::models::chain::{
    Basis, Chain, Confounding, Contrast, Equation, Limits, Node, People, Request, Source, Twin,
    World,
};
use throughline_core::models::heterogeneous::Posterior;
use throughline_core::models::regression::design::Design;
use throughline_core::{Error, Result, Run};

use crate::input::Input;
use crate::job::Work;
use crate::tasks::heterogeneous::Forests;
use crate::tasks::regression::read::{columns, design, factor, fitted};
use crate::value::Value;

enum Models {
    /// With the design of the confounded score, if the outcome's regression absorbs only part of it.
    Linear(Vec<Equation>, People, Option<Design>),
    Forests(Box<Forests>),
}

/// What a reducer reads.
pub struct Bound<'a> {
    pub chain: &'a Chain<'a>,
    pub people: &'a People,
    pub request: &'a Request,
    pub forests: Option<&'a dyn Posterior>,
}

/// Reads the chain, for `work` to use.
pub fn with_chain(
    input: &Input,
    work: impl FnOnce(Bound, &Run) -> Result<Value> + Send + 'static,
) -> Result<Work> {
    let (models, request) = (models(input)?, request(input)?);
    let (draws, correlations) = (input.get("draws")?, input.get("correlations")?);
    let read_confounding = |own: Input| -> Result<_> {
        Ok((
            own.get("mediator")?,
            own.get("units")?,
            own.get("is_binary")?,
        ))
    };
    let confounding = input
        .get::<Option<Input>>("confounding")?
        .map(read_confounding)
        .transpose()?;
    let origins = match input.get::<Option<Input>>("origins")? {
        Some(_) => input.each("origins", |own| own.get::<Option<Vec<f64>>>("values"))?,
        None => Vec::new(),
    };
    Ok(Box::new(move |run| {
        let bound;
        let (mut posterior, mut absorbed) = (None, None);
        let (nodes, mut people) = match models {
            Models::Linear(equations, people, scores) => {
                if let Some((outcome, scores)) = equations.last().zip(scores) {
                    absorbed = Some(boxed(outcome.refitted(&scores, run)?));
                }
                (equations.into_iter().map(boxed).collect(), people)
            }
            Models::Forests(forests) => {
                bound = forests.bind(run)?;
                posterior.insert(&*bound).nodes(run)?
            }
        };
        let confounding = confounding.map(|(mediator, units, is_binary)| Confounding {
            mediator,
            units,
            is_binary,
            absorbed,
        });
        let mut chain = Chain::new(nodes, draws, correlations, confounding)?;
        for values in origins {
            chain
                .origins
                .push(values.map(|own| people.push(own)).transpose()?);
        }
        let bound = Bound {
            chain: &chain,
            people: &people,
            request: &request,
            forests: posterior,
        };
        work(bound, run)
    }))
}

fn boxed<'a>(equation: Equation) -> Box<dyn Node + 'a> {
    Box::new(equation)
}

fn models(input: &Input) -> Result<Models> {
    match input.get::<String>("kind")?.as_str() {
        "linear" => Ok(Models::Linear(
            input.each("equations", equation)?,
            People::new(input.get("rows")?, input.get("people")?)?,
            input
                .get::<Option<Input>>("scores")?
                .as_ref()
                .map(design)
                .transpose()?,
        )),
        "forests" => Ok(Models::Forests(Box::new(Forests::read(input)?))),
        name => Err(Error::Invalid(format!(
            "there is no kind of model `{name}`"
        ))),
    }
}

fn equation(input: &Input) -> Result<Equation> {
    let factors = input.each("factors", |each| factor(each, source(each)?))?;
    Equation::new(fitted(input)?, factors, columns(input)?)
}

fn source(input: &Input) -> Result<Source> {
    if let Some(mediator) = input.get("mediator")? {
        let basis = match input.get("polynomial")? {
            Some(coefficients) => Basis::Polynomial(coefficients),
            None => Basis::Table {
                start: input.get("start")?,
                step: input.get("step")?,
                values: input.get("values")?,
            },
        };
        return Ok(Source::Mediator(mediator, basis));
    }
    Ok(match input.get::<Option<Vec<usize>>>("person")? {
        Some(columns) => Source::Person([columns[0], columns[1]]),
        None => Source::Constant([input.get("reference")?, input.get("exposed")?]),
    })
}

fn request(input: &Input) -> Result<Request> {
    Ok(Request {
        worlds: worlds(input)?,
        tolerance: input.get("tolerance")?,
        budget: input.get("budget")?,
        draw_noise: input.get("draw_noise")?,
    })
}

/// A mediator that is not fixed has NaN.
fn worlds(input: &Input) -> Result<Vec<World>> {
    input.each("worlds", |world| {
        let (linked, fixed): (_, Vec<f64>) = (world.get("linked")?, world.get("fixed")?);
        let twin: Option<usize> = world.get("twin")?;
        Ok(World {
            arms: world.get("arms")?,
            twin: twin.map(|arm| Twin { arm, linked }),
            fixed: fixed
                .into_iter()
                .map(|at| (!at.is_nan()).then_some(at))
                .collect(),
            loading: world.get("loading")?,
        })
    })
}

pub fn contrasts(input: &Input) -> Result<Vec<Contrast>> {
    let (from, to): (Vec<usize>, Vec<usize>) = (input.get("from")?, input.get("to")?);
    Ok(from.into_iter().zip(to).map(Into::into).collect())
}

/// The outcome's limits, if the `population` is asked for.
pub fn population(input: &Input) -> Result<Option<Limits>> {
    let limits = Limits(input.get("lowest")?, input.get("highest")?);
    Ok(input.get::<bool>("population")?.then_some(limits))
}
