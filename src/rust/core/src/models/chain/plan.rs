//! How each mediator is integrated out, and what that costs.

use super::node::Degree;
use super::system::Chain;
use super::world::{Request, World};
use crate::models::regression::families::Support;
use crate::numerics::quadrature::{normal_nodes, Nodes};

/// The evaluations for each person and draw that simulation keeps of an exact plan.
pub(super) const LIGHT_WORK: f64 = 1000.0;

#[derive(Clone)]
pub(super) enum Rule {
    /// The outcome's mean is linear in the mediator, so its mean will do.
    Mean,
    /// Gauss-Hermite quadrature.
    Nodes(Nodes),
    /// A sum over the values, of which there are about this many.
    Sum(usize),
    /// It and all later mediators are normal, and the outcome's predictor is linear in them.
    Carried,
    /// The outcome's node has a closed form.
    Closed,
    Simulate,
}

impl Rule {
    fn width(&self) -> usize {
        match self {
            Self::Nodes(nodes) => nodes.len(),
            Self::Sum(values) => *values,
            Self::Mean | Self::Carried | Self::Closed | Self::Simulate => 1,
        }
    }
}

#[derive(Clone)]
pub(super) struct Plan {
    /// A rule for each mediator, and last one for the sum of the carried errors.
    pub rules: Vec<Rule>,
}

impl Plan {
    /// What the form of the models settles. The rest is `Simulate`.
    pub fn from_structure(chain: &Chain) -> Self {
        let mediators = chain.mediators();
        let carries = |first: &usize| {
            chain.support(mediators) != Support::Normal
                && chain.outcome().family().predictors() == 1
                && (*first..mediators).all(|index| chain.support(index) == Support::Normal)
                && chain.predictor_degree(0, |index| index >= *first) <= 1
        };
        let first_carried = (0..mediators).find(carries);
        // Confounding adds a straight line in the mediator, which only a link would bend.
        let is_closed = mediators == 1
            && chain.outcome().has_closed_form()
            && (chain.confounding.is_none() || chain.support(mediators) == Support::Normal);
        let rule = |mediator| match (chain.degree_in_mediator(mediator), chain.support(mediator)) {
            _ if first_carried.is_some_and(|first| mediator >= first) => Rule::Carried,
            (0 | 1, _) => Rule::Mean,
            (_, Support::Levels(levels)) => Rule::Sum(levels),
            _ if is_closed => Rule::Closed,
            (degree, Support::Normal) if degree < Degree::MAX => {
                Rule::Nodes(normal_nodes(usize::from(degree) / 2 + 1))
            }
            _ => Rule::Simulate,
        };
        let carried = first_carried.map_or(Rule::Mean, |_| Rule::Simulate);
        let rules = (0..mediators).map(rule).chain([carried]).collect();
        Self { rules }
    }

    pub fn is_exact(&self) -> bool {
        !self.rules.iter().any(|rule| matches!(rule, Rule::Simulate))
    }

    /// Whether a slot's scores are read. After the mediators' come a twin's and the carried errors'.
    pub fn simulates_slot(&self, slot: usize) -> bool {
        let mediators = self.rules.len() - 1;
        let rule = if slot == mediators {
            0
        } else {
            slot.min(mediators)
        };
        matches!(self.rules[rule], Rule::Simulate)
    }

    /// The evaluations of the outcome's mean for each person and draw.
    pub fn work(&self, request: &Request) -> f64 {
        let width = |index: usize| self.rules[index].width() as f64;
        let in_world = |world: &World| {
            world
                .steps()
                .iter()
                .map(|step| width(step.mediator))
                .product::<f64>()
        };
        request.worlds.iter().map(in_world).sum::<f64>() * width(self.rules.len() - 1)
    }

    fn is_light(&self, request: &Request) -> bool {
        self.work(request) <= LIGHT_WORK * request.settings() as f64
    }

    /// The people whom the budget allows in one draw. Light work is always allowed as many as most
    /// simulations need.
    pub fn affordable_people(&self, request: &Request) -> f64 {
        let least = if self.is_light(request) {
            1.1 / request.draw_noise.powi(2)
        } else {
            0.0
        };
        (request.budget / self.work(request)).max(least)
    }

    /// Gives up the sums over counts, and says whether there were any.
    pub fn simulate_counts(&mut self, chain: &Chain) -> bool {
        let mut changed = false;
        for (index, rule) in self.rules.iter_mut().enumerate() {
            if matches!(rule, Rule::Sum(_)) && chain.support(index) == Support::Counts {
                (*rule, changed) = (Rule::Simulate, true);
            }
        }
        changed
    }

    /// Simulates until little work is left. Short sums stay longest, as their noise is the worst.
    pub fn lighten(&mut self, request: &Request) {
        while !self.is_light(request) {
            let wide = self.rules.iter_mut().filter(|rule| rule.width() > 1);
            match wide.max_by_key(|rule| (matches!(rule, Rule::Nodes(_)), rule.width())) {
                Some(rule) => *rule = Rule::Simulate,
                None => break,
            }
        }
    }
}
