//! Chooses the curves and products that a regression adds to its plain terms, and their priors.
//!
//! Each round screens every candidate, fits those that could matter together, and drops the ones
//! that turn out not to. A term is judged by the bias that leaving it out could cause, so the ones
//! that are correlated with the exposure or a mediator are both likelier and sooner kept.

mod candidates;
mod curves;
mod screen;
mod search;
mod shrinkage;
mod working;

use nalgebra::DVector;

use super::fit::Regression;
use crate::{Error, Result, Run};
use candidates::{candidates, Candidate, Kind};
pub use candidates::{Part, Role, Variable};
pub use curves::{Curves, Step};
use screen::{sampled_rows, source, Screen};
use search::{is_clear, largest, Search, MOST_TRIED};
use shrinkage::Belief;
pub use shrinkage::Site;
use working::{Term, Working};

const ROUNDS: usize = 4;
/// Products of a cause and a covariate are what lets groups differ, so all of them stay while their
/// number times the rows is under this.
const AFFORDABLE_MODERATION: usize = 100_000;

pub struct Choice {
    /// Its prior is flat in its `shrunk` coefficients, which are of the exposure times a mediator.
    pub regression: Regression,
    pub variables: Vec<Variable>,
    /// Whether such products are added where the plain model lacks them.
    pub adds_interactions: bool,
    /// The SD of the response's latent error, unless it is Gaussian.
    pub latent_sd: f64,
    /// What the SDs of the shrinking priors are multiplied by.
    pub width: f64,
}

pub struct Chosen {
    /// For each variable.
    pub curves: Vec<Option<Curves>>,
    pub terms: Vec<ChosenTerm>,
    /// With the added terms' columns last, and the peak of the posterior as its start.
    pub regression: Regression,
}

pub struct ChosenTerm {
    pub column: usize,
    pub parts: Vec<Part>,
    /// For each linear predictor.
    pub sites: Vec<Site>,
    /// If the data clearly ask for it, its squared size in standard errors. Otherwise zero.
    pub clarity: f64,
}

pub fn choose_terms(choice: Choice, run: &Run) -> Result<Chosen> {
    let Choice {
        regression,
        variables,
        adds_interactions,
        latent_sd,
        width,
    } = choice;
    let (design, plain) = (&regression.design, regression.design.columns.len());
    let shrunk = &regression.prior.shrunk;
    let is_factor = |own: &Variable| own.factor < design.factors.len();
    Error::require(
        variables.iter().all(is_factor)
            && regression.start.len() == regression.likelihood().dimension(),
        "each variable is a factor, and each parameter has a start",
    )?;
    let sample = design.subset(&sampled_rows(design.rows));
    // More rows can tell finer curves apart.
    let most_curves = ((design.rows as f64).cbrt().round() as usize).clamp(3, 12);
    let curves_of = |variable: &Variable| {
        let values = || source(design, variable).iter().copied();
        let range = [
            values().fold(f64::MAX, f64::min),
            values().fold(f64::MIN, f64::max),
        ];
        let mut distinct = source(&sample, variable).to_vec();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        // A cause is also set between the values that were seen, where a rough curve is wild.
        let most = match variable.role {
            Role::Covariate => most_curves,
            _ => most_curves.min(distinct.len() / 4).max(2),
        };
        Curves::new(source(&sample, variable).to_vec(), range, most)
    };
    let curves: Vec<_> = variables
        .iter()
        .map(|own| own.may_bend.then(|| curves_of(own))?)
        .collect();
    let find_plain = |candidate: &Candidate| {
        let factor = |part: &Part| {
            part.curve
                .is_none()
                .then_some(variables[part.variable].factor)
        };
        let factors: Vec<usize> = candidate.parts.iter().map(factor).collect::<Option<_>>()?;
        let is_same = |column: &Vec<usize>| {
            column.len() == factors.len() && factors.iter().all(|own| column.contains(own))
        };
        design
            .columns
            .iter()
            .position(is_same)
            .map(|column| (column, shrunk.contains(&column)))
    };
    let mut candidates = candidates(&variables, &curves);
    candidates.retain(|own| {
        adds_interactions || own.kind != Kind::Interaction || find_plain(own).is_some()
    });
    let screen = Screen {
        variables: &variables,
        curves: &curves,
        candidates: &candidates,
    };
    let moderations = candidates
        .iter()
        .filter(|own| matches!(own.kind, Kind::Moderation(_)))
        .count();
    let given: Vec<usize> = (0..plain)
        .filter(|column| !shrunk.contains(column))
        .collect();
    let mut search = Search {
        relations: screen.relations(&sample, &given, run)?,
        in_plain: candidates.iter().map(find_plain).collect(),
        keeps_moderation: moderations <= MOST_TRIED
            && moderations * design.rows <= AFFORDABLE_MODERATION,
        found: vec![0.0; candidates.len()],
        bent: vec![],
        curve_factors: vec![],
        screen,
    };
    let parameters = DVector::from_vec(regression.unconstrained_start());
    let mut working = Working {
        regression,
        plain,
        terms: vec![],
        parameters,
        latent_sd,
        prior_width: width,
    };
    working.fit(run)?;
    let mut tried = vec![false; candidates.len()];
    for round in 1..=ROUNDS {
        let (likelihood, at) = (
            working.regression.likelihood(),
            working.parameters.as_slice(),
        );
        let evidence = search
            .screen
            .evidence(likelihood, at, &search.relations, run)?;
        let earlier = working.terms.len();
        let has_grown = search.add_terms(&mut working, &evidence, &mut tried);
        working.fit(run)?;
        let is_last = round == ROUNDS || !has_grown || !working.terms.iter().any(is_clear);
        // Until a term is in the model, its own signal inflates the variance that it is judged by.
        let judged = if is_last {
            working.terms.len()
        } else {
            earlier
        };
        if search.drop_terms(&mut working, judged) {
            working.fit(run)?;
        }
        if is_last {
            break;
        }
    }
    let coefficients = working.regression.likelihood().coefficients();
    let constrain = |(index, value): (usize, &f64)| {
        if index < coefficients {
            *value
        } else {
            value.exp()
        }
    };
    let chosen = |term: Term| ChosenTerm {
        column: term.column,
        parts: candidates[term.candidate].parts.clone(),
        clarity: largest(&term.beliefs, Belief::clarity),
        sites: term.sites,
    };
    let mut regression = working.regression;
    regression.start = working
        .parameters
        .iter()
        .enumerate()
        .map(constrain)
        .collect();
    Ok(Chosen {
        regression,
        terms: working.terms.into_iter().map(chosen).collect(),
        curves,
    })
}
