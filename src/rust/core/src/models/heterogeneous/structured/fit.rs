//! Fits the exposure's, the mediator's and the outcome's regression in turn.

use std::borrow::Cow;
use std::ops::Range;

use super::coding::{Coding, EXPOSURE};
use super::design::{bounded_terms, Predictors, Priors};
use super::model::{expected_exposure, expected_mediator, Model, ATOMS};
use super::scaling::{Scaling, Usage};
use super::score::Score;
use crate::models::heterogeneous::{Response, Sample, BLOCK_ROWS};
use crate::samplers::forest::soft::{degrees_of_freedom, Chain, Design, Draws, Errors, Frame};
use crate::{Error, Result, Run};

/// The length of the warm-up of the exposure's one chain, and of a trial fit.
const SHORT_WARMUP: usize = 100;
const EXPOSURE_DRAWS: usize = 25;
const EXPOSURE_THINNING: usize = 4;
/// The errors' distribution barely changes between draws, and sorting them is slow.
const DRAWS_FOR_EACH_SORT: usize = 10;
/// If a larger share of people have the same value, Student's t would settle on it, and so would a
/// variance that is free to vanish wherever a few of them are neighbours.
const MOST_TIED: f64 = 0.1;

#[derive(Debug, Clone)]
pub struct Settings {
    pub chains: usize,
    pub warmup: usize,
    pub draws: usize,
    pub exposure: Priors,
    pub mediator: Priors,
    pub outcome: Priors,
}

/// A response's errors.
#[derive(Debug, Clone)]
pub struct NoiseSummary {
    /// For each draw, the root mean square of the people's error scales. Empty if it is binary.
    pub scale: Vec<f64>,
    /// Infinite for normal errors.
    pub df: f64,
}

pub struct Fit {
    pub model: Model,
    /// Of the mediator and of the outcome.
    pub noise: [NoiseSummary; 2],
}

/// The training data, as the predictors grow.
struct Training<'a> {
    people: &'a Sample,
    coding: Coding,
    usage: Vec<Usage>,
    frame: Frame,
    score: Score,
}

pub fn fit(run: &Run, people: &Sample, settings: &Settings) -> Result<Fit> {
    Error::require(people.is_observed(), "fitting needs every variable")?;
    Error::require(settings.chains * settings.draws > 0, "there must be a draw")?;
    let sweeps = settings.chains * (settings.warmup + settings.draws);
    run.expect(2 * sweeps + SHORT_WARMUP);
    let mut data = Training::new(people);

    let (exposure, (mediator_df, outcome_df)) = run.both(
        || data.fit_exposure(run, settings),
        || {
            Ok((
                data.trial_df(run, Response::Mediator, settings)?,
                data.trial_df(run, Response::Outcome, settings)?,
            ))
        },
    )?;
    let blocks = data.each_block(run, |rows| {
        expected_exposure(&data.coding, &exposure, people, rows)
    })?;
    let expected = blocks.concat();
    data.add_predictor(&expected);

    let mediator = data.fit_response(run, Response::Mediator, mediator_df, settings)?;
    let blocks = data.each_block(run, |rows| {
        expected_mediator(
            &data.coding,
            &mediator.draws,
            people,
            rows.clone(),
            &expected[rows],
        )
    })?;
    for predictor in 0..2 {
        let values: Vec<f64> = blocks
            .iter()
            .flat_map(|block| block[predictor].clone())
            .collect();
        data.add_predictor(&values);
    }

    let outcome = data.fit_response(run, Response::Outcome, outcome_df, settings)?;
    Ok(Fit {
        model: Model {
            coding: data.coding,
            exposure,
            mediator: mediator.draws,
            outcome: outcome.draws,
            atoms: mediator.atoms,
        },
        noise: [mediator.noise, outcome.noise],
    })
}

struct Regression {
    draws: Draws,
    noise: NoiseSummary,
    atoms: Vec<f64>,
}

impl<'a> Training<'a> {
    fn new(people: &'a Sample) -> Self {
        let (mut coding, rows) = (Coding::new(people), 0..people.rows());
        let predictors = coding.predictors(people, rows.clone(), &people.exposure.values);
        let usage: Vec<Usage>;
        (coding.scalings, usage) = predictors.iter().map(|values| Scaling::new(values)).unzip();
        let frame = coding.frame(people, rows, &people.exposure.values);
        let covariates: Vec<usize> = (0..people.x.width()).collect();
        Self {
            score: Score::select(&frame, &bounded_terms(&usage, &covariates)),
            people,
            coding,
            usage,
            frame,
        }
    }

    fn add_predictor(&mut self, values: &[f64]) {
        let (scaling, usage) = Scaling::new(values);
        self.coding.scalings.push(scaling);
        self.usage.push(usage);
        self.coding.extend(&mut self.frame, values);
    }

    fn each_block<T: Send>(
        &self,
        run: &Run,
        task: impl Fn(Range<usize>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let rows = self.people.rows();
        run.map(rows.div_ceil(BLOCK_ROWS), |block| {
            Ok(task(block * BLOCK_ROWS..rows.min((block + 1) * BLOCK_ROWS)))
        })
    }

    fn design(&self, response: Response, settings: &Settings) -> Design {
        let predictors = Predictors {
            people: self.people,
            coding: &self.coding,
            usage: &self.usage,
            score: &self.score,
        };
        let priors = match response {
            Response::Exposure => &settings.exposure,
            Response::Mediator => &settings.mediator,
            Response::Outcome => &settings.outcome,
        };
        predictors.design(response, priors)
    }

    /// Only its posterior mean is used, so one short chain is enough.
    fn fit_exposure(&self, run: &Run, settings: &Settings) -> Result<Draws> {
        let (people, rng) = (self.people, &mut run.stream(purpose(Response::Exposure), 0));
        let design = self.design(Response::Exposure, settings);
        let (mut frame, mut response) =
            (Cow::Borrowed(&self.frame), people.exposure.values.clone());
        if let [reference, exposed, ..] = self.coding.levels[..] {
            let is_compared = |row: &usize| [reference, exposed].contains(&response[*row]);
            let rows: Vec<usize> = (0..people.rows()).filter(is_compared).collect();
            Error::require(!rows.is_empty(), "nobody has a compared exposure")?;
            let is_later =
                |&row: &usize| f64::from(u8::from(response[row] == reference.max(exposed)));
            response = rows.iter().map(is_later).collect();
            frame = Cow::Owned(self.frame.select(&rows));
        }
        let mut chain = Chain::new(&design, &frame, &response, rng)?;
        chain.warm_up(SHORT_WARMUP, run, rng)?;
        let mut draws = Draws::new(&design);
        for _ in 0..EXPOSURE_DRAWS {
            for _ in 0..EXPOSURE_THINNING {
                run.check()?;
                chain.sweep(rng);
            }
            draws.push(&chain);
        }
        Ok(draws)
    }

    /// The errors' degrees of freedom, from a trial fit that needs no derived predictor.
    fn trial_df(&self, run: &Run, response: Response, settings: &Settings) -> Result<f64> {
        let values = &self.people.response(response).values;
        if is_tied(values) {
            return Ok(f64::INFINITY);
        }
        let design = self.design(response, settings);
        let rng = &mut run.stream(purpose(response), usize::MAX);
        let mut trial = Chain::new(&design, &self.frame, values, rng)?;
        run.expect(SHORT_WARMUP);
        trial.warm_up(SHORT_WARMUP, run, rng)?;
        Ok(degrees_of_freedom(&trial.standardised_errors()))
    }

    fn fit_response(
        &self,
        run: &Run,
        response: Response,
        df: f64,
        settings: &Settings,
    ) -> Result<Regression> {
        let variable = self.people.response(response);
        let mut design = self.design(response, settings);
        if let Errors::Continuous {
            df: chosen, axes, ..
        } = &mut design.errors
        {
            *chosen = df;
            if is_tied(&variable.values) {
                *axes = vec![self.coding.predictor_of(self.people, EXPOSURE)];
            }
        }
        let needs_atoms = response == Response::Mediator && !variable.is_binary();
        let empty = || Regression {
            draws: Draws::new(&design),
            noise: NoiseSummary {
                scale: Vec::new(),
                df,
            },
            atoms: Vec::new(),
        };
        let chains = run.chains(purpose(response), settings.chains, |_, rng| {
            let mut chain = Chain::new(&design, &self.frame, &variable.values, rng)?;
            chain.warm_up(settings.warmup, run, rng)?;
            let mut kept = empty();
            for draw in 0..settings.draws {
                chain.sweep(rng);
                kept.draws.push(&chain);
                kept.noise
                    .scale
                    .extend(kept.draws.typical_error_scale(draw, &self.frame));
                if needs_atoms && draw % DRAWS_FOR_EACH_SORT == 0 {
                    kept.atoms.extend(slice_means(chain.standardised_errors()));
                } else if needs_atoms {
                    kept.atoms.extend_from_within(kept.atoms.len() - ATOMS..);
                }
                run.advance(1)?;
            }
            Ok(kept)
        })?;
        let mut all = empty();
        for chain in chains {
            all.draws.append(&chain.draws);
            all.noise.scale.extend(chain.noise.scale);
            all.atoms.extend(chain.atoms);
        }
        Ok(all)
    }
}

/// What names the random streams of a response's chains.
fn purpose(response: Response) -> &'static str {
    match response {
        Response::Exposure => "structured exposure",
        Response::Mediator => "structured mediator",
        Response::Outcome => "structured outcome",
    }
}

fn is_tied(values: &[f64]) -> bool {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let too_many = |tie: &[f64]| tie.len() as f64 > MOST_TIED * values.len() as f64;
    sorted.chunk_by(f64::eq).any(too_many)
}

/// The mean of each of `ATOMS` slices of the sorted errors, less the mean of those.
fn slice_means(mut errors: Vec<f64>) -> [f64; ATOMS] {
    errors.sort_unstable_by(f64::total_cmp);
    let means: [f64; ATOMS] = std::array::from_fn(|atom| {
        let [start, end] = [atom, atom + 1].map(|edge| edge * errors.len() / ATOMS);
        let slice = &errors[start..end.max(start + 1)];
        slice.iter().sum::<f64>() / slice.len() as f64
    });
    let centre = means.iter().sum::<f64>() / ATOMS as f64;
    means.map(|mean| mean - centre)
}
