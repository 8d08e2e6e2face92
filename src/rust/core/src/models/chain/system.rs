//! The fitted models of the mediators and the outcome, in causal order.

use nalgebra::DMatrix;

use super::node::{Degree, Grain, Node};
use super::world::Request;
use crate::models::regression::families::Support;
use crate::{Error, Result};

/// Unmeasured confounding of one mediator and the outcome.
///
/// The outcome's true predictor holds a multiple of the mediator's normal score. The fitted one has
/// absorbed that term, at the score which the mediator's value implies given the parents that the
/// outcome sees. A counterfactual mediator arose from other parents, so one score is exchanged for
/// the other.
pub struct Confounding<'a> {
    pub mediator: usize,
    /// For each draw, the score's coefficient in the outcome's predictor at a loading of one.
    pub units: Vec<f64>,
    /// Whether the outcome is binary. The unknown part of a discrete mediator's score then adds to
    /// its error, which shrinks its predictor.
    pub is_binary: bool,
    /// A regression of a continuous outcome absorbs only what its terms can fit of the score. This
    /// is that part, which a world takes out in place of the exchange.
    pub absorbed: Option<Box<dyn Node + 'a>>,
}

pub struct Chain<'a> {
    /// The mediators' in causal order, then the outcome's.
    pub(super) nodes: Vec<Box<dyn Node + 'a>>,
    /// The nodes' draws that are used.
    pub(super) draws: Vec<usize>,
    /// For each of those, the correlation of the first mediator's normal scores in the two arms.
    pub(super) correlations: Vec<f64>,
    pub(super) confounding: Option<Confounding<'a>>,
    /// For each node, any column of the people from which it measures its variable.
    pub origins: Vec<Option<usize>>,
}

impl<'a> Chain<'a> {
    pub fn new(
        nodes: Vec<Box<dyn Node + 'a>>,
        draws: Vec<usize>,
        correlations: Vec<f64>,
        confounding: Option<Confounding<'a>>,
    ) -> Result<Self> {
        let kept = nodes.iter().map(|node| node.draws()).min().unwrap_or(0);
        Error::require(
            draws.iter().max().is_some_and(|&last| last < kept)
                && correlations.len() == draws.len(),
            "the models have these draws",
        )?;
        let suits = |found: &Confounding| {
            found.mediator + 1 < nodes.len() && found.units.len() == draws.len()
        };
        Error::require(
            confounding.iter().all(suits),
            "the confounding has a mediator, and a unit for each draw",
        )?;
        Ok(Self {
            origins: Vec::new(),
            nodes,
            draws,
            correlations,
            confounding,
        })
    }

    pub(super) fn check(&self, request: &Request) -> Result<()> {
        let suits = request.worlds.iter().all(|world| {
            let arms = world.arms.iter().copied();
            (world.arms.len(), world.fixed.len()) == (self.nodes.len(), self.mediators())
                && arms
                    .chain(world.twin.map(|twin| twin.arm))
                    .all(|arm| arm < 2)
                && (world.twin.is_none() || world.fixed == [None, None])
                && (world.loading == 0.0 || self.confounding.is_some())
        });
        Error::require(
            suits && !request.worlds.is_empty(),
            "the worlds suit the models",
        )
    }

    pub(super) fn draws(&self) -> usize {
        self.draws.len()
    }

    pub(super) fn all_draws(&self) -> Vec<usize> {
        self.some_draws(self.draws())
    }

    /// Up to `count` draws, spread evenly over the sampler's chains.
    pub(super) fn some_draws(&self, count: usize) -> Vec<usize> {
        let (draws, count) = (self.draws(), count.min(self.draws()));
        (0..count).map(|index| index * draws / count).collect()
    }

    /// The used draws by the parameters that vary among them, standardised.
    pub(super) fn parameters(&self) -> DMatrix<f64> {
        let used = |own: &DMatrix<f64>| own.select_columns(&self.draws).transpose();
        let mut tables: Vec<_> = self
            .nodes
            .iter()
            .filter_map(|node| node.parameters().map(used))
            .collect();
        tables.push(DMatrix::from_column_slice(
            self.draws(),
            1,
            &self.correlations,
        ));
        let mut values = Vec::new();
        for column in tables.iter().flat_map(DMatrix::column_iter) {
            let (mean, sd) = (column.mean(), column.variance().sqrt());
            if sd > 1e-10 * mean.abs() && sd.is_finite() {
                values.extend(column.iter().map(|value| (value - mean) / sd));
            }
        }
        DMatrix::from_vec(self.draws(), values.len() / self.draws(), values)
    }

    /// The draw nearest to the posterior's centre.
    pub(super) fn central_draw(&self) -> usize {
        self.parameters()
            .map(|value| value * value)
            .column_sum()
            .imin()
    }

    pub(super) fn grain(&self) -> Grain {
        let grains = self.nodes.iter().map(|node| node.grain());
        grains.max().expect("there are nodes")
    }

    pub(super) fn mediators(&self) -> usize {
        self.nodes.len() - 1
    }

    pub(super) fn outcome(&self) -> &dyn Node {
        &*self.nodes[self.mediators()]
    }

    pub(super) fn support(&self, node: usize) -> Support {
        self.nodes[node].family().support()
    }

    /// The degree of a person's mean outcome in their columns.
    pub(super) fn degree_in_people(&self) -> Degree {
        // The spread of such errors is no polynomial, and counts unless their mean will do.
        let spread_counts = |mediator| {
            self.support(mediator) == Support::Additive && self.degree_in_mediator(mediator) > 1
        };
        if (0..self.mediators()).any(spread_counts) {
            return Degree::MAX;
        }
        self.through_link(self.mediators(), self.predictor_degree(1, |_| false))
    }

    /// The degree of the outcome's mean in one mediator.
    pub(super) fn degree_in_mediator(&self, mediator: usize) -> Degree {
        self.through_link(
            self.mediators(),
            self.predictor_degree(0, |index| index == mediator),
        )
    }

    /// The degree of the outcome's linear predictor, when people's columns have `person_degree`
    /// and the mediators that are `varying` have at least degree one.
    pub(super) fn predictor_degree(
        &self,
        person_degree: Degree,
        varying: impl Fn(usize) -> bool,
    ) -> Degree {
        let mut degrees: Vec<Degree> = Vec::new();
        let mut predictor = 0;
        for (index, node) in self.nodes.iter().enumerate() {
            predictor = node.degree(person_degree, &degrees);
            degrees.push(
                self.through_link(index, predictor)
                    .max(varying(index).into()),
            );
        }
        // A mediator's normal score is linear in it only if it is normal.
        let score = |found: &Confounding| match found.absorbed {
            Some(_) => 0,
            None => self.through_link(found.mediator, degrees[found.mediator]),
        };
        predictor.max(self.confounding.as_ref().map_or(0, score))
    }

    fn through_link(&self, node: usize, predictor: Degree) -> Degree {
        match self.support(node) {
            Support::Normal | Support::Additive => predictor,
            _ => predictor.saturating_mul(Degree::MAX),
        }
    }
}
