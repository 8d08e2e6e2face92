//! One iteration: a trajectory that doubles until it turns back, and a point chosen from it.

use std::rc::Rc;

use nalgebra::DVector;

use super::frame::Frame;
use super::target::Target;
use crate::numerics::random::{Draw, Stream};
use crate::{Result, Run};

pub const MOST_DOUBLINGS: usize = 10;
/// An error in the energy beyond this is a divergence, as in Stan.
const DIVERGENCE: f64 = 1000.0;

/// What an iteration reports, with the meanings that Stan gives them.
#[derive(Clone, Copy, Default)]
pub struct Transition {
    pub acceptance: f64,
    pub step_size: f64,
    pub depth: usize,
    pub steps: usize,
    pub divergent: bool,
    pub energy: f64,
    pub log_density: f64,
}

/// A position in white coordinates, with the target's log density and gradient there.
#[derive(Clone)]
pub struct Point {
    pub position: DVector<f64>,
    pub gradient: DVector<f64>,
    pub log_density: f64,
}

impl Point {
    pub fn at(position: DVector<f64>, target: &dyn Target, frame: &Frame) -> Self {
        let mut gradient = DVector::zeros(position.len());
        let parameters = frame.to_target(&position);
        let log_density = target.evaluate(parameters.as_slice(), gradient.as_mut_slice());
        Self {
            position,
            gradient: frame.scale.tr_mul(&gradient),
            log_density,
        }
    }

    /// Adds the force that a standard normal does not explain, acting for `time`.
    fn kick(&self, momentum: &mut DVector<f64>, time: f64) {
        momentum.axpy(time, &self.gradient, 1.0);
        momentum.axpy(time, &self.position, 1.0);
    }
}

struct State {
    point: Point,
    momentum: DVector<f64>,
}

impl State {
    fn energy(&self) -> f64 {
        0.5 * self.momentum.norm_squared() - self.point.log_density
    }
}

/// A stretch of the trajectory, from its `near` end to the `far` end at which it grows.
struct Stretch {
    near: Rc<State>,
    far: Rc<State>,
    chosen: Rc<State>,
    momentum_sum: DVector<f64>,
    log_weight: f64,
}

impl Stretch {
    fn single(state: State, log_weight: f64) -> Self {
        let state = Rc::new(state);
        Self {
            momentum_sum: state.momentum.clone(),
            near: Rc::clone(&state),
            far: Rc::clone(&state),
            chosen: state,
            log_weight,
        }
    }

    /// Appends `next`, and says whether the whole, or the part across the seam, has turned back.
    /// With `favour_next` the choice leans to the new half, as is valid for the whole trajectory.
    fn absorb(&mut self, next: Self, favour_next: bool, rng: &mut Stream) -> bool {
        let turns = |first: &State, last: &State, one: &DVector<f64>, other: &DVector<f64>| {
            let along = |end: &State| end.momentum.dot(one) + end.momentum.dot(other);
            along(first) <= 0.0 || along(last) <= 0.0
        };
        let turned = turns(
            &self.near,
            &next.far,
            &self.momentum_sum,
            &next.momentum_sum,
        ) || turns(
            &self.near,
            &next.near,
            &self.momentum_sum,
            &next.near.momentum,
        ) || turns(&self.far, &next.far, &self.far.momentum, &next.momentum_sum);
        let gap = (self.log_weight - next.log_weight).abs();
        let total = self.log_weight.max(next.log_weight) + (-gap).exp().ln_1p();
        if rng.accept(next.log_weight - if favour_next { self.log_weight } else { total }) {
            self.chosen = next.chosen;
        }
        self.far = next.far;
        self.momentum_sum += next.momentum_sum;
        self.log_weight = total;
        turned
    }
}

pub struct Trajectory<'a> {
    target: &'a dyn Target,
    frame: &'a Frame,
    run: &'a Run,
    /// Negative while the trajectory grows backwards in time.
    step: f64,
    first_energy: f64,
    report: Transition,
}

impl<'a> Trajectory<'a> {
    pub fn new(target: &'a dyn Target, frame: &'a Frame, step: f64, run: &'a Run) -> Self {
        Self {
            target,
            frame,
            run,
            step,
            first_energy: 0.0,
            report: Transition::default(),
        }
    }

    /// Replaces `point` by the next draw, in at most this many `doublings`.
    pub fn advance(
        mut self,
        point: &mut Point,
        doublings: usize,
        rng: &mut Stream,
    ) -> Result<Transition> {
        let start = State {
            momentum: DVector::from_fn(point.position.len(), |_, _| rng.normal()),
            point: point.clone(),
        };
        self.first_energy = start.energy();
        let mut whole = Stretch::single(start, 0.0);
        while self.report.depth < doublings {
            if rng.uniform() < 0.5 {
                self.step = -self.step;
                std::mem::swap(&mut whole.near, &mut whole.far);
            }
            let Some(next) = self.grow(&whole.far, self.report.depth, rng)? else {
                break;
            };
            self.report.depth += 1;
            if whole.absorb(next, true, rng) {
                break;
            }
        }
        point.clone_from(&whole.chosen.point);
        Ok(Transition {
            acceptance: self.report.acceptance / self.report.steps as f64,
            step_size: self.step.abs(),
            energy: whole.chosen.energy(),
            log_density: point.log_density,
            ..self.report
        })
    }

    /// The `2^depth` states after `from`, or `None` if they diverge or turn back.
    fn grow(&mut self, from: &State, depth: usize, rng: &mut Stream) -> Result<Option<Stretch>> {
        if depth == 0 {
            self.run.check()?;
            return Ok(self.take_step(from));
        }
        let Some(mut stretch) = self.grow(from, depth - 1, rng)? else {
            return Ok(None);
        };
        let Some(next) = self.grow(&stretch.far, depth - 1, rng)? else {
            return Ok(None);
        };
        Ok((!stretch.absorb(next, false, rng)).then_some(stretch))
    }

    /// Half a kick, the exact rotation of a standard normal, and half a kick.
    fn take_step(&mut self, from: &State) -> Option<Stretch> {
        let (sine, cosine) = self.step.sin_cos();
        let mut momentum = from.momentum.clone();
        from.point.kick(&mut momentum, 0.5 * self.step);
        let mut position = &from.point.position * cosine;
        position.axpy(sine, &momentum, 1.0);
        momentum.axpy(-sine, &from.point.position, cosine);
        let point = Point::at(position, self.target, self.frame);
        point.kick(&mut momentum, 0.5 * self.step);

        let state = State { point, momentum };
        let error = state.energy() - self.first_energy;
        self.report.steps += 1;
        if !error.is_finite() || error > DIVERGENCE {
            self.report.divergent = true;
            return None;
        }
        self.report.acceptance += (-error).exp().min(1.0);
        Some(Stretch::single(state, -error))
    }
}
