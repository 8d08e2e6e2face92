//! The counterfactual worlds in which a chain is evaluated.

/// A second copy of the first mediator, which the outcome sees in place of the first.
#[derive(Clone, Copy)]
pub struct Twin {
    pub arm: usize,
    /// Whether it is the same person's, and so correlated with the first copy.
    pub linked: bool,
}

#[derive(Clone)]
pub struct World {
    /// The arm that each node sees: 0 for the reference and 1 for the exposed.
    pub arms: Vec<usize>,
    pub twin: Option<Twin>,
    /// For each mediator, any value at which it is held.
    pub fixed: Vec<Option<f64>>,
    /// The strength of the chain's `Confounding`, in SDs of the outcome's error.
    pub loading: f64,
}

/// One copy of a mediator. Its `slot` is the mediator's index, or for a twin the one after them.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub mediator: usize,
    pub slot: usize,
    pub arm: usize,
    /// Whether it is a twin that is correlated with the step before.
    pub linked: bool,
}

impl World {
    /// The copies of the mediators that are integrated out, in causal order.
    pub(super) fn steps(&self) -> Vec<Step> {
        let mediators = self.fixed.len();
        let own = |mediator| Step {
            mediator,
            slot: mediator,
            arm: self.arms[mediator],
            linked: false,
        };
        let free = (0..mediators).filter(|&mediator| self.fixed[mediator].is_none());
        let mut steps: Vec<Step> = free.map(own).collect();
        if let Some(Twin { arm, linked }) = self.twin {
            let twin = Step {
                mediator: 0,
                slot: mediators,
                arm,
                linked,
            };
            steps.insert(1, twin);
        }
        steps
    }
}

/// The worlds to evaluate, and how precisely.
#[derive(Clone)]
pub struct Request {
    pub worlds: Vec<World>,
    /// The largest error of a quadrature, in the units of the outcome's mean.
    pub tolerance: f64,
    /// The most evaluations of the outcome's mean to spend on each draw.
    pub budget: f64,
    /// The noise that a simulation aims at in each draw, as a share of the posterior SD.
    pub draw_noise: f64,
}

impl Request {
    /// How many analyses it holds: one for each strength of confounding.
    pub(super) fn settings(&self) -> usize {
        let mut loadings: Vec<f64> = self.worlds.iter().map(|world| world.loading).collect();
        loadings.retain(|&loading| loading != 0.0);
        loadings.sort_by(f64::total_cmp);
        loadings.dedup();
        loadings.len().max(1)
    }
}
