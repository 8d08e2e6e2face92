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

use super::design::Design;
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
    let (design, variables) = (&choice.regression.design, &choice.variables);
    let is_factor = |own: &Variable| own.factor < design.factors.len();
    Error::require(
        variables.iter().all(is_factor)
            && choice.regression.start.len() == choice.regression.likelihood().dimension(),
        "each variable is a factor, and each parameter has a start",
    )?;
    let sample = design.subset(&sampled_rows(design.rows));
    let curves: Vec<_> = variables
        .iter()
        .map(|own| curves_of(own, design, &sample))
        .collect();
    let mut candidates = candidates(variables, &curves);
    candidates.retain(|own| {
        choice.adds_interactions
            || own.kind != Kind::Interaction
            || choice.find_plain(own).is_some()
    });
    let screen = Screen {
        variables,
        curves: &curves,
        candidates: &candidates,
    };
    let search = choice.search(screen, &sample, run)?;
    let mut working = Working {
        plain: design.columns.len(),
        parameters: DVector::from_vec(choice.regression.unconstrained_start()),
        regression: choice.regression,
        terms: vec![],
        latent_sd: choice.latent_sd,
        prior_width: choice.width,
    };
    run_rounds(search, &mut working, run)?;
    working.regression.start_from(working.parameters.as_slice());
    let chosen = |term: Term| ChosenTerm {
        column: term.column,
        parts: candidates[term.candidate].parts.clone(),
        clarity: largest(&term.beliefs, Belief::clarity),
        sites: term.sites,
    };
    Ok(Chosen {
        regression: working.regression,
        terms: working.terms.into_iter().map(chosen).collect(),
        curves,
    })
}

/// `sample` holds some of the design's rows.
fn curves_of(variable: &Variable, design: &Design, sample: &Design) -> Option<Curves> {
    if !variable.may_bend {
        return None;
    }
    let values = || source(design, variable).iter().copied();
    let range = [
        values().fold(f64::MAX, f64::min),
        values().fold(f64::MIN, f64::max),
    ];
    let mut distinct = source(sample, variable).to_vec();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    // More rows can tell finer curves apart.
    let most_curves = ((design.rows as f64).cbrt().round() as usize).clamp(3, 12);
    // A cause is also set between the values that were seen, where a rough curve is wild.
    let most = match variable.role {
        Role::Covariate => most_curves,
        Role::Exposure | Role::Mediator => most_curves.min(distinct.len() / 4).max(2),
    };
    Curves::new(source(sample, variable).to_vec(), range, most)
}

impl Choice {
    /// As `Search::in_plain`.
    fn find_plain(&self, candidate: &Candidate) -> Option<(usize, bool)> {
        let factor = |part: &Part| {
            part.curve
                .is_none()
                .then_some(self.variables[part.variable].factor)
        };
        let factors: Vec<usize> = candidate.parts.iter().map(factor).collect::<Option<_>>()?;
        let is_same = |column: &Vec<usize>| {
            column.len() == factors.len() && factors.iter().all(|own| column.contains(own))
        };
        let column = self.regression.design.columns.iter().position(is_same)?;
        Some((column, self.regression.prior.shrunk.contains(&column)))
    }

    fn search<'a>(&self, screen: Screen<'a>, sample: &Design, run: &Run) -> Result<Search<'a>> {
        let (design, candidates) = (&self.regression.design, screen.candidates);
        let is_moderation = |own: &&Candidate| matches!(own.kind, Kind::Moderation(_));
        let moderations = candidates.iter().filter(is_moderation).count();
        let given: Vec<usize> = (0..design.columns.len())
            .filter(|column| !self.regression.prior.shrunk.contains(column))
            .collect();
        Ok(Search {
            relations: screen.relations(sample, &given, run)?,
            in_plain: candidates.iter().map(|own| self.find_plain(own)).collect(),
            keeps_moderation: moderations <= MOST_TRIED
                && moderations * design.rows <= AFFORDABLE_MODERATION,
            found: vec![0.0; candidates.len()],
            bent: vec![],
            curve_factors: vec![],
            screen,
        })
    }
}

fn run_rounds(mut search: Search, working: &mut Working, run: &Run) -> Result<()> {
    working.fit(run)?;
    let mut tried = vec![false; search.screen.candidates.len()];
    for round in 1..=ROUNDS {
        let (likelihood, at) = (
            working.regression.likelihood(),
            working.parameters.as_slice(),
        );
        let evidence = search
            .screen
            .evidence(likelihood, at, &search.relations, run)?;
        let earlier = working.terms.len();
        let has_grown = search.add_terms(working, &evidence, &mut tried);
        working.fit(run)?;
        let is_last = round == ROUNDS || !has_grown || !working.terms.iter().any(is_clear);
        // Until a term is in the model, its own signal inflates the variance that it is judged by.
        let judged = if is_last {
            working.terms.len()
        } else {
            earlier
        };
        if search.drop_terms(working, judged) {
            working.fit(run)?;
        }
        if is_last {
            break;
        }
    }
    Ok(())
}
