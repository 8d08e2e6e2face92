//! Which candidates to try, and which of the tried ones to keep.

use super::candidates::{Candidate, Kind, Part};
use super::screen::{source, Relation, Screen};
use super::shrinkage::{Belief, Evidence, Mixture, Site};
use super::working::{Term, Working};
use crate::models::regression::design::Factor;

/// The most terms that one round tries.
pub(super) const MOST_TRIED: usize = 60;
/// A term is dropped if the squared bias that this could cause is under this, in standard errors.
const NEGLIGIBLE: f64 = 0.01;

pub(super) fn largest(beliefs: &[Belief], figure: fn(&Belief) -> f64) -> f64 {
    beliefs.iter().map(figure).fold(0.0, f64::max)
}

/// A real curve has a little of every shape, and the biases from shrinking them can add up.
const CHANCE_ONCE_BENT: f64 = 0.5;

/// Only such a term changes the residuals enough to show others.
pub(super) fn is_clear(term: &Term) -> bool {
    largest(&term.beliefs, |belief| belief.size) > 8.0
}

pub(super) struct Search<'a> {
    pub screen: Screen<'a>,
    pub relations: Vec<Relation>,
    /// The plain column that each candidate is, if any; and whether that one is shrunk.
    pub in_plain: Vec<Option<(usize, bool)>>,
    pub keeps_moderation: bool,
    /// Each candidate's posterior chance, as last found.
    pub found: Vec<f64>,
    /// The curves of each variable that has a clear one.
    pub bent: Vec<Kind>,
    /// The factor that holds each curve that has been tried.
    pub curve_factors: Vec<(Part, usize)>,
}

impl Search<'_> {
    /// The priors. Their chances rise with a term's correlation with a cause, and where others of its
    /// kind have been found.
    fn priors(&self) -> Vec<Mixture> {
        let mut kinds: Vec<(Kind, f64, f64)> = Vec::new();
        for (candidate, found) in self.screen.candidates.iter().zip(&self.found) {
            match kinds.iter_mut().find(|known| known.0 == candidate.kind) {
                Some(known) => (known.1, known.2) = (known.1 + found, known.2 + 1.0),
                None => kinds.push((candidate.kind, *found, 1.0)),
            }
        }
        let prior = |(place, candidate): (usize, &Candidate)| {
            let kind = kinds.iter().find(|known| known.0 == candidate.kind);
            let among_kind = kind.map_or(0.0, |&(_, sum, count)| {
                (sum - self.found[place]) / (count + 1.0)
            });
            let of_bent = if self.bent.contains(&candidate.kind) {
                CHANCE_ONCE_BENT
            } else {
                0.0
            };
            let chance = candidate.chance.max(among_kind).max(of_bent);
            let odds = chance / (1.0 - chance)
                * (1.0 + (50.0 * self.relations[place].confounding).min(8.0));
            Mixture {
                chance: odds / (1.0 + odds),
                sizes: candidate.kind.sizes(),
            }
        };
        self.screen
            .candidates
            .iter()
            .enumerate()
            .map(prior)
            .collect()
    }

    /// The squared bias that dropping a candidate could cause, over what is negligible.
    fn worth(&self, place: usize, beliefs: &[Belief]) -> f64 {
        let candidate = &self.screen.candidates[place];
        match (candidate.kind, self.in_plain[place]) {
            (_, Some((_, true))) => f64::INFINITY,
            (_, Some((_, false))) => 0.0,
            _ if self.relations[place].own_share < 1e-6 => 0.0,
            (Kind::Interaction, _) => f64::INFINITY,
            (Kind::Moderation(_), _) if self.keeps_moderation => f64::INFINITY,
            _ => {
                let bearing = candidate.bearing + self.relations[place].confounding;
                largest(beliefs, |belief| belief.size) * bearing / NEGLIGIBLE
            }
        }
    }

    fn factor_of(&mut self, part: Part, working: &mut Working) -> usize {
        let (design, variable) = (
            &mut working.regression.design,
            &self.screen.variables[part.variable],
        );
        let (Some(curve), Some(curves)) = (part.curve, &self.screen.curves[part.variable]) else {
            return variable.factor;
        };
        if let Some(known) = self.curve_factors.iter().find(|known| known.0 == part) {
            return known.1;
        }
        let source = curves
            .table(source(design, variable))
            .column(curve)
            .iter()
            .copied()
            .collect();
        design.factors.push(Factor {
            source,
            centre: 0.0,
            scale: 1.0,
        });
        self.curve_factors.push((part, design.factors.len() - 1));
        design.factors.len() - 1
    }

    /// Adds the candidates that could matter, and says whether there were any.
    pub fn add_terms(
        &mut self,
        working: &mut Working,
        evidence: &[Vec<Evidence>],
        tried: &mut [bool],
    ) -> bool {
        let clear = working.terms.iter().filter(|term| is_clear(term));
        let kinds = clear.map(|term| self.screen.candidates[term.candidate].kind);
        self.bent = kinds
            .filter(|kind| matches!(kind, Kind::Curve(_)))
            .collect();
        let beliefs_in = |place: usize, prior: Mixture| -> Vec<Belief> {
            evidence[place]
                .iter()
                .map(|own| own.belief(prior, working.unit()))
                .collect()
        };
        let mut outside: Vec<usize> = (0..evidence.len()).collect();
        outside.retain(|&place| working.terms.iter().all(|term| term.candidate != place));
        let priors = self.priors();
        for &place in &outside {
            self.found[place] = largest(&beliefs_in(place, priors[place]), |belief| belief.chance);
        }
        let priors = self.priors();
        let with_worth = |place| {
            let beliefs = beliefs_in(place, priors[place]);
            let worth = self.worth(place, &beliefs);
            // A variable's curves can hide each other, so all are tried once one is clear.
            let is_owed = !tried[place] && self.bent.contains(&self.screen.candidates[place].kind);
            (if is_owed { worth.max(4.0) } else { worth }, place, beliefs)
        };
        let mut new: Vec<_> = outside.into_iter().map(with_worth).collect();
        new.retain(|own| own.0 > if tried[own.1] { 4.0 } else { 0.8 });
        new.sort_by(|left, right| right.0.total_cmp(&left.0));
        new.truncate(MOST_TRIED + new.iter().filter(|own| own.0.is_infinite()).count());

        let (mut columns, width) = (
            working.regression.design.columns.clone(),
            working.regression.design.columns.len(),
        );
        for (_, candidate, beliefs) in &new {
            let column = self.in_plain[*candidate].map_or(columns.len(), |plain| plain.0);
            if column == columns.len() {
                let parts = &self.screen.candidates[*candidate].parts;
                columns.push(
                    parts
                        .iter()
                        .map(|&part| self.factor_of(part, working))
                        .collect(),
                );
            }
            let site = |(own, belief): (&Evidence, &Belief)| Site {
                mean: 0.0,
                precision: own
                    .site(*belief, f64::INFINITY)
                    .precision
                    .max(working.unit().powi(-2)),
            };
            let sites = evidence[*candidate].iter().zip(beliefs).map(site).collect();
            let (candidate, beliefs) = (*candidate, beliefs.clone());
            working.terms.push(Term {
                candidate,
                column,
                prior: priors[candidate],
                excess: vec![],
                sites,
                beliefs,
            });
            tried[candidate] = true;
        }
        for term in &mut working.terms {
            term.prior = priors[term.candidate];
            term.excess = evidence[term.candidate]
                .iter()
                .map(|own| own.excess)
                .collect();
        }
        let earlier: Vec<_> = (0..columns.len())
            .map(|place| (place < width).then_some(place))
            .collect();
        working.set_columns(columns, &earlier);
        !new.is_empty()
    }

    /// Drops those of the first `judged` terms that cannot matter, and says whether there were any.
    pub fn drop_terms(&mut self, working: &mut Working, judged: usize) -> bool {
        let before = working.terms.len();
        for term in &working.terms {
            self.found[term.candidate] = largest(&term.beliefs, |belief| belief.chance);
        }
        let mut places = 0..;
        working.terms.retain(|term| {
            places.next() >= Some(judged) || self.worth(term.candidate, &term.beliefs) > 1.0
        });
        let mut earlier: Vec<_> = (0..working.plain).map(Some).collect();
        for term in working
            .terms
            .iter_mut()
            .filter(|term| term.column >= working.plain)
        {
            earlier.push(Some(std::mem::replace(&mut term.column, earlier.len())));
        }
        let columns = &working.regression.design.columns;
        let columns = earlier
            .iter()
            .flatten()
            .map(|&place| columns[place].clone())
            .collect();
        working.set_columns(columns, &earlier);
        working.terms.len() < before
    }
}
