//! Fits `hmbart(method = "paper")`, and reads its stored model back.

use throughline_core::models::heterogeneous::paper::{
    self, Forest, Model, PaperPosterior, Schedule, Tuning,
};
use throughline_core::models::heterogeneous::{Response, Sample};
use throughline_core::samplers::forest::{Cuts, ForestDraws};
use throughline_core::Result;

use super::sample::read_people;
use crate::input::Input;
use crate::job::Work;
use crate::value::{record, Value};

pub fn fit(input: &Input) -> Result<Work> {
    let people = read_people(&input.get("people")?)?;
    let tuning = |name| -> Result<Tuning> {
        let given: Input = input.get::<Input>("tuning")?.get(name)?;
        Ok(Tuning {
            trees: given.get("num_trees")?,
            k: given.get("k")?,
            nu: given.get("nu")?,
            q: given.get("q")?,
            alpha: given.get("alpha")?,
            beta: given.get("beta")?,
        })
    };
    let tuning = [tuning("exposure")?, tuning("mediator")?, tuning("outcome")?];
    let schedule = Schedule {
        chains: input.get("chains")?,
        warmup: input.get("warmup")?,
        draws: input.get("draws")?,
        thin: input.get("thin")?,
    };
    Ok(Box::new(move |run| {
        Ok(store(paper::fit(run, &people, tuning, schedule)?))
    }))
}

fn store(model: Model) -> Value {
    let forest = |forest: &Forest| record!(trees = forest.trees.to_bytes(), centre = forest.centre);
    let sigmas = [("mediator", &model.mediator), ("outcome", &model.outcome)];
    let sigmas = sigmas
        .into_iter()
        .filter_map(|(name, forest)| Some((name, forest.sigma.clone()?.into())));
    record!(
        cuts = model
            .cuts
            .iter()
            .map(|cuts| Value::from(cuts.points().to_vec()))
            .collect::<Value>(),
        exposure = forest(&model.exposure),
        mediator = forest(&model.mediator),
        outcome = forest(&model.outcome),
        sigma = Value::Record(sigmas.collect()),
    )
}

pub fn read_model(stored: &Input, people: &Sample) -> Result<Model> {
    let points: Vec<Vec<f64>> = stored.get("cuts")?;
    let cuts = points
        .into_iter()
        .map(Cuts::from_points)
        .collect::<Result<Vec<_>>>()?;
    let counts: Vec<u8> = cuts.iter().map(Cuts::count).collect();
    let forest = |name, response, is_binary: bool| -> Result<Forest> {
        let forest: Input = stored.get(name)?;
        let visible = PaperPosterior::visible_cuts(&counts, response);
        Ok(Forest {
            trees: ForestDraws::from_bytes(&forest.get::<Vec<u8>>("trees")?, visible)?,
            centre: forest.get("centre")?,
            sigma: (!is_binary)
                .then(|| stored.get::<Input>("sigma")?.get(name))
                .transpose()?,
        })
    };
    Ok(Model {
        exposure: forest("exposure", Response::Exposure, true)?,
        mediator: forest("mediator", Response::Mediator, people.mediator.is_binary())?,
        outcome: forest("outcome", Response::Outcome, people.outcome.is_binary())?,
        cuts,
    })
}
