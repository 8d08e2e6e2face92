//! Fits the exposure's, the mediator's and the outcome's regression in turn.

use std::borrow::Cow;
use std::ops::Range;

use super::agreement::Monitor;
use super::coding::{Coding, EXPOSURE};
use super::design::{bounded_terms, Predictors, Priors};
use super::model::{expected_exposure, expected_mediator, Model, ATOMS};
use super::scaling::{Scaling, Usage};
use super::score::Score;
use crate::models::heterogeneous::{Response, Sample, BLOCK_ROWS};
use crate::samplers::forest::soft::{Chain, Design, Draws, Errors, Frame, Tails, Team};
use crate::{Error, Result, Run};

/// The length of the warm-up of the exposure's one chain, and of a trial fit.
const SHORT_WARMUP: usize = 100;
/// A trial fit must leave outliers in its residuals.
const TRIAL_TAILS: Tails = Tails {
    least_support: 20.0,
    ..Tails::NORMAL
};
const EXPOSURE_DRAWS: usize = 25;
const EXPOSURE_THINNING: usize = 4;
/// Chains that disagree start their draws again, twice as many sweeps apart, up to this many.
const MOST_THINNING: usize = 4;
/// Fewer draws than this, in all chains together, are not meant to converge.
const FEWEST_JUDGED: usize = 400;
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

/// How long each of a regression's chains ran.
#[derive(Debug, Clone, Copy)]
pub struct Length {
    /// The sweeps before the first that counts.
    pub warmup: usize,
    /// The sweeps for each draw.
    pub thinning: usize,
}

pub struct Fit {
    pub model: Model,
    /// Of the mediator and of the outcome.
    pub noise: [NoiseSummary; 2],
    pub lengths: [Length; 2],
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

    let (exposure, (mediator_tails, outcome_tails)) = run.both(
        || data.fit_exposure(run, settings),
        || {
            Ok((
                data.trial_tails(run, Response::Mediator, settings)?,
                data.trial_tails(run, Response::Outcome, settings)?,
            ))
        },
    )?;
    let blocks = data.each_block(run, |rows| {
        expected_exposure(&data.coding, &exposure, people, rows)
    })?;
    let expected = blocks.concat();
    data.add_predictor(&expected);

    let (mediator, mediator_length) = data.fit_response(run, None, mediator_tails, settings)?;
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

    let (outcome, outcome_length) =
        data.fit_response(run, Some(&mediator), outcome_tails, settings)?;
    Ok(Fit {
        model: Model {
            coding: data.coding,
            exposure,
            mediator: mediator.draws,
            outcome: outcome.draws,
            atoms: mediator.atoms,
        },
        noise: [mediator.noise, outcome.noise],
        lengths: [mediator_length, outcome_length],
    })
}

#[derive(Clone)]
struct Regression {
    draws: Draws,
    noise: NoiseSummary,
    atoms: Vec<f64>,
}

impl Regression {
    fn new(design: &Design, df: f64) -> Self {
        let scale = Vec::new();
        Self {
            draws: Draws::new(design),
            noise: NoiseSummary { scale, df },
            atoms: Vec::new(),
        }
    }

    fn push(&mut self, chain: &Chain, frame: &Frame, needs_atoms: bool) {
        let draw = self.draws.count();
        self.draws.push(chain);
        self.noise
            .scale
            .extend(self.draws.typical_error_scale(draw, frame));
        if needs_atoms && draw % DRAWS_FOR_EACH_SORT == 0 {
            self.atoms.extend(slice_means(chain.standardised_errors()));
        } else if needs_atoms {
            self.atoms.extend_from_within(self.atoms.len() - ATOMS..);
        }
    }

    fn append(&mut self, other: Self) {
        self.draws.append(&other.draws);
        self.noise.scale.extend(other.noise.scale);
        self.atoms.extend(other.atoms);
    }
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

    fn design_with(&self, response: Response, tails: Tails, settings: &Settings) -> Design {
        let mut design = self.design(response, settings);
        design.least_support = tails.least_support;
        if let Errors::Continuous { df, axes, .. } = &mut design.errors {
            *df = tails.df;
            if is_tied(&self.people.response(response).values) {
                *axes = vec![self.coding.predictor_of(self.people, EXPOSURE)];
            }
        }
        design
    }

    /// Only its posterior mean is used, so one short chain is enough.
    fn fit_exposure(&self, run: &Run, settings: &Settings) -> Result<Draws> {
        let people = self.people;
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
        let mut rng = run.stream(purpose(Response::Exposure), 0);
        let mut team = Team::new(&Chain::new(&design, &frame, &response, &mut rng)?, [rng]);
        team.warm_up(SHORT_WARMUP, run)?;
        let mut draws = team.each(run, |chain, rng| {
            let mut draws = Draws::new(&design);
            for _ in 0..EXPOSURE_DRAWS {
                for _ in 0..EXPOSURE_THINNING {
                    run.check()?;
                    chain.sweep(rng);
                }
                draws.push(chain);
            }
            Ok(draws)
        })?;
        Ok(draws.remove(0))
    }

    /// The errors' tails, from a trial fit that needs no derived predictor.
    fn trial_tails(&self, run: &Run, response: Response, settings: &Settings) -> Result<Tails> {
        let values = &self.people.response(response).values;
        if self.people.response(response).is_binary() {
            return Ok(Tails::NORMAL);
        }
        let design = self.design_with(response, TRIAL_TAILS, settings);
        let mut rng = run.stream(purpose(response), usize::MAX);
        let mut trial = Team::new(&Chain::new(&design, &self.frame, values, &mut rng)?, [rng]);
        run.expect(SHORT_WARMUP);
        trial.warm_up(SHORT_WARMUP, run)?;
        let errors = trial.each(run, |chain, _| Ok(chain.standardised_errors()))?;
        Ok(Tails::choose(&errors[0], !is_tied(values)))
    }

    /// The outcome's regression if the `mediator` has been fitted, and otherwise the mediator's.
    fn fit_response(
        &self,
        run: &Run,
        mediator: Option<&Regression>,
        tails: Tails,
        settings: &Settings,
    ) -> Result<(Regression, Length)> {
        let response = mediator.map_or(Response::Mediator, |_| Response::Outcome);
        let variable = self.people.response(response);
        let design = self.design_with(response, tails, settings);
        let stream = |index| run.stream(purpose(response), index);
        let start = Chain::new(
            &design,
            &self.frame,
            &variable.values,
            &mut stream(settings.chains),
        )?;
        let team = Team::new(&start, (0..settings.chains).map(stream));
        let mediator = mediator.map(|own| (&own.draws, &own.atoms[..]));
        let monitor = Monitor::new(self.people, &self.coding, &self.frame, mediator);
        let needs_atoms = response == Response::Mediator && !variable.is_binary();
        let empty = Regression::new(&design, tails.df);
        sample_until_agreed(run, team, &monitor, settings, &empty, |kept, chain| {
            kept.push(chain, &self.frame, needs_atoms)
        })
    }
}

/// Warms up and draws. While the chains disagree, it warms up further and draws anew.
fn sample_until_agreed(
    run: &Run,
    mut team: Team,
    monitor: &Monitor,
    settings: &Settings,
    empty: &Regression,
    keep: impl Fn(&mut Regression, &Chain) + Sync,
) -> Result<(Regression, Length)> {
    let (mut warmup, mut thinning) = (settings.warmup, 1);
    team.warm_up(warmup, run)?;
    loop {
        let chains = team.each(run, |chain, rng| {
            let mut kept = empty.clone();
            for _ in 0..settings.draws {
                for _ in 0..thinning {
                    chain.sweep(rng);
                    run.advance(1)?;
                }
                keep(&mut kept, chain);
            }
            Ok(kept)
        })?;
        let mut all = empty.clone();
        chains.into_iter().for_each(|chain| all.append(chain));
        let may_go_on = thinning < MOST_THINNING && all.draws.count() >= FEWEST_JUDGED;
        if !may_go_on || monitor.agree(run, &all.draws, settings.chains)? {
            return Ok((all, Length { warmup, thinning }));
        }
        let further = thinning * settings.warmup / 2;
        warmup += thinning * settings.draws + further;
        thinning *= 2;
        run.expect(settings.chains * (further + thinning * settings.draws));
        team.warm_up(further, run)?;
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
