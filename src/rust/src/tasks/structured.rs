//! `hmbart(method = "structured")`: fitting, and its model as plain R data.

use nalgebra::DMatrix;
use throughline_core::models::heterogeneous::structured::{
    self as core, Bound, Coding, Model, PartPrior, Priors, Scaling, Settings,
};
use throughline_core::samplers::forest::soft::{Basis, Draws, PartDraws, SplineDraws, Terms};
use throughline_core::samplers::forest::ForestDraws;
use throughline_core::{Error, Result};

use super::sample::{read_people, read_response};
use crate::input::Input;
use crate::job::Work;
use crate::value::{record, Value};

pub fn fit(input: &Input) -> Result<Work> {
    let people = read_people(&input.get("people")?)?;
    let priors: Input = input.get("priors")?;
    let settings = Settings {
        chains: input.get("chains")?,
        warmup: input.get("warmup")?,
        draws: input.get("draws")?,
        exposure: read_priors(&priors.get("exposure")?)?,
        mediator: read_priors(&priors.get("mediator")?)?,
        outcome: read_priors(&priors.get("outcome")?)?,
    };
    Ok(Box::new(move |run| {
        let fit = core::fit(run, &people, &settings)?;
        let [mediator, outcome] = fit
            .noise
            .map(|noise| record!(sigma = noise.scale, df = noise.df));
        let noise = record!(mediator = mediator, outcome = outcome);
        let [mediator, outcome] = fit
            .lengths
            .map(|own| record!(warmup = own.warmup as f64, thinning = own.thinning as f64));
        let lengths = record!(mediator = mediator, outcome = outcome);
        Ok(record!(
            model = write_model(fit.model),
            noise = noise,
            lengths = lengths
        ))
    }))
}

pub fn error_scales(input: &Input) -> Result<Work> {
    let model = read_model(&input.get("model")?)?;
    let bound = Bound::new(model, read_people(&input.get("people")?)?)?;
    let (response, draws): (_, Vec<usize>) = (read_response(input)?, input.get("draws")?);
    Ok(Box::new(move |run| {
        Ok(bound.error_scales(run, response, &draws)?.into())
    }))
}

fn read_priors(input: &Input) -> Result<Priors> {
    let parts: Input = input.get("parts")?;
    let part = |name| -> Result<PartPrior> {
        let part: Input = parts.get(name)?;
        Ok(PartPrior {
            trees: part.get("trees")?,
            splines: part.get("splines")?,
            offset_sd: part.get("offset")?,
            intercept_sd: part.get("intercept")?,
            slope_sd: part.get("slope")?,
            forest_scale: part.get("forest")?,
            square_odds: part.get("square_odds")?,
            product_odds: part.get("product_odds")?,
        })
    };
    Ok(Priors {
        baseline: part("baseline")?,
        exposure: part("exposure")?,
        mediator: part("mediator")?,
        interaction: part("interaction")?,
        curves: part("curves")?,
        alpha: input.get("alpha")?,
        beta: input.get("beta")?,
        variance: [input.get("variance_shape")?, input.get("variance_scale")?],
    })
}

fn write_model(model: Model) -> Value {
    let scalings = model.coding.scalings.iter().flat_map(Scaling::to_numbers);
    let predictors = model.coding.scalings.len();
    record!(
        centres = model.coding.centres.to_vec(),
        levels = model.coding.levels,
        scalings = DMatrix::from_iterator(Scaling::NUMBERS, predictors, scalings),
        exposure = write_draws(model.exposure),
        mediator = write_draws(model.mediator),
        outcome = write_draws(model.outcome),
        atoms = model.atoms,
    )
}

pub fn read_model(input: &Input) -> Result<Model> {
    let (centres, scalings): (Vec<f64>, Vec<f64>) = (input.get("centres")?, input.get("scalings")?);
    let damaged = |_| Error::Invalid("the stored centres are damaged".into());
    let scalings = scalings.chunks_exact(Scaling::NUMBERS);
    Ok(Model {
        coding: Coding {
            centres: centres.try_into().map_err(damaged)?,
            levels: input.get("levels")?,
            scalings: scalings.map(Scaling::from_numbers).collect(),
        },
        exposure: read_draws(&input.get("exposure")?)?,
        mediator: read_draws(&input.get("mediator")?)?,
        outcome: read_draws(&input.get("outcome")?)?,
        atoms: input.get("atoms")?,
    })
}

fn write_draws(draws: Draws) -> Value {
    let numbers = |indices: Vec<usize>| {
        indices
            .iter()
            .map(|&index| index as f64)
            .collect::<Vec<_>>()
    };
    let write_part = |part: PartDraws| {
        let inputs = match part.basis {
            Basis::Product(inputs) => inputs,
            Basis::Curves(input) => vec![input],
        };
        record!(
            inputs = numbers(inputs),
            terms = numbers(part.terms.list),
            paired_from = part.terms.paired.start as f64,
            paired_to = part.terms.paired.end as f64,
            ridged_from = part.terms.ridged.start as f64,
            ridged_to = part.terms.ridged.end as f64,
            coefficients = part.coefficients,
            forms = part.forms,
            splines = part.splines.into_numbers(),
            forest = part.forest.to_bytes(),
            widths = part.widths,
            curves = part.curves,
        )
    };
    let parts: Value = draws.parts.into_iter().map(write_part).collect();
    record!(
        cut_counts = draws.cut_counts,
        parts = parts,
        noise = draws.noise
    )
}

fn read_draws(input: &Input) -> Result<Draws> {
    let cut_counts: Vec<u8> = input.get("cut_counts")?;
    let parts = input.each("parts", |part| {
        let curves: Vec<f64> = part.get("curves")?;
        let basis = if curves.is_empty() {
            Basis::Product(part.get("inputs")?)
        } else {
            Basis::Curves(part.get("inputs")?)
        };
        Ok(PartDraws {
            basis,
            terms: Terms {
                list: part.get("terms")?,
                paired: part.get("paired_from")?..part.get("paired_to")?,
                ridged: part.get("ridged_from")?..part.get("ridged_to")?,
            },
            coefficients: part.get("coefficients")?,
            forms: part.get("forms")?,
            splines: SplineDraws::from_numbers(
                part.get::<Option<_>>("splines")?.unwrap_or_default(),
            )?,
            forest: ForestDraws::from_bytes(&part.get::<Vec<u8>>("forest")?, &cut_counts)?,
            widths: part.get("widths")?,
            curves,
        })
    })?;
    let noise = input.get("noise")?;
    Ok(Draws {
        cut_counts,
        parts,
        noise,
    })
}
