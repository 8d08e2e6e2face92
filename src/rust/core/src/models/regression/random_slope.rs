//! The variances of Gao and Albert's mixed model, which links a mediator's two potential values.
//!
//! A person's deviation is `b0 + e` in the reference arm and `b0 + b1 + e` in the other. The
//! random effects are integrated out, leaving one variance in each arm for the data to inform.

use nalgebra::Matrix2;

use super::prior::{InverseWishart, ScalePrior};
use super::spread::{Residuals, Spread};
use crate::numerics::random::Stream;
use crate::numerics::slice::slice_step;

#[derive(Clone, Copy)]
struct Variances {
    /// Of `e`.
    shared: f64,
    /// Of `b0` and of `b0 + b1`.
    own: [f64; 2],
    /// The inverse hyperbolic tangent of their correlation.
    association: f64,
}

impl Variances {
    fn totals(&self) -> [f64; 2] {
        self.own.map(|own| own + self.shared)
    }

    fn covariance(&self) -> f64 {
        self.association.tanh() * (self.own[0] * self.own[1]).sqrt()
    }
}

pub(super) struct RandomSlope {
    state: Variances,
    error_prior: ScalePrior,
    degrees_of_freedom: f64,
    /// The prior's scale matrix, for `b0` and `b0 + b1`.
    scale: Matrix2<f64>,
}

impl RandomSlope {
    pub fn new(log_sd: f64, error_prior: ScalePrior, effects: &InverseWishart) -> Self {
        let half = 0.5 * (2.0 * log_sd).exp();
        let to_arms = Matrix2::new(1.0, 0.0, 1.0, 1.0);
        Self {
            state: Variances {
                shared: half,
                own: [half; 2],
                association: 0.0,
            },
            error_prior,
            degrees_of_freedom: effects.degrees_of_freedom,
            scale: to_arms * effects.scale * to_arms.transpose(),
        }
    }

    /// The posterior density of the three log variances and the association, up to a constant.
    fn log_density(&self, state: &Variances, arms: &[Residuals]) -> f64 {
        let Variances {
            shared,
            own,
            association,
        } = *state;
        if own[0] <= 0.0 || own[1] <= 0.0 {
            return f64::NEG_INFINITY;
        }
        let (freedom, scale, product) = (self.degrees_of_freedom, &self.scale, own[0] * own[1]);
        let correlation = association.tanh();
        let unexplained = 1.0 - correlation * correlation;
        let trace = scale.m11 / own[0] + scale.m22 / own[1]
            - 2.0 * scale.m12 * correlation / product.sqrt();
        let wishart =
            freedom * product.ln() + (freedom + 1.0) * unexplained.ln() + trace / unexplained;
        let totals = state.totals();
        self.error_prior.evaluate(0.5 * shared.ln()).0 - 0.5 * wishart
            + arms[0].log_likelihood(totals[0])
            + arms[1].log_likelihood(totals[1])
    }

    /// One slice update along a path through the present state. `moved` shifts a state by a
    /// distance, and returns the log Jacobian of the path's coordinates.
    fn slide(
        &mut self,
        width: f64,
        arms: &[Residuals],
        rng: &mut Stream,
        moved: impl Fn(&mut Variances, f64) -> f64,
    ) {
        let distance = slice_step(0.0, width, rng, |distance| {
            let mut state = self.state;
            let jacobian = moved(&mut state, distance);
            self.log_density(&state, arms) + jacobian
        });
        moved(&mut self.state, distance);
    }
}

impl Spread for RandomSlope {
    // The data hold the totals and a tight prior holds the parts, so both are moved in turn.
    fn update(&mut self, arms: &[Residuals], rng: &mut Stream) {
        for arm in 0..2 {
            self.slide(arms[arm].width(), arms, rng, |state, distance| {
                state.own[arm] = state.totals()[arm] * distance.exp() - state.shared;
                distance - state.own[arm].ln()
            });
        }
        self.slide(4.0, arms, rng, |state, distance| {
            let totals = state.totals();
            let ceiling = totals[0].min(totals[1]);
            let odds = state.shared / (ceiling - state.shared) * distance.exp();
            state.shared = ceiling * odds / (1.0 + odds);
            state.own = totals.map(|total| total - state.shared);
            -((1.0 + odds) * state.own[0] * state.own[1]).ln()
        });
        self.slide(2.0 * arms[0].width(), arms, rng, |state, distance| {
            state.shared *= distance.exp();
            0.0
        });
        self.slide(2.0, arms, rng, |state, distance| {
            state.association += distance;
            0.0
        });
    }

    /// The SD in each arm, the correlation between them, the SD of `e`, and the SDs and the
    /// correlation of `b0` and `b1`.
    fn values(&self) -> Vec<f64> {
        let Variances { shared, own, .. } = self.state;
        let (sds, covariance) = (self.state.totals().map(f64::sqrt), self.state.covariance());
        let (intercept, slope) = (own[0].sqrt(), (own[0] + own[1] - 2.0 * covariance).sqrt());
        vec![
            sds[0],
            sds[1],
            (shared + covariance) / (sds[0] * sds[1]),
            shared.sqrt(),
            intercept,
            slope,
            (covariance - own[0]) / (intercept * slope),
        ]
    }
}
