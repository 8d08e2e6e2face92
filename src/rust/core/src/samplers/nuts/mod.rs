//! The No-U-Turn sampler (Hoffman and Gelman 2014), with multinomial choice (Betancourt 2017).
//!
//! It works in coordinates in which the posterior is close to a standard normal, and integrates
//! that normal part exactly (Shahbaba et al. 2014). A regression then takes about three gradients
//! an iteration.

mod adaptation;
mod frame;
mod mode;
mod target;
mod trajectory;

use nalgebra::DVector;

use crate::numerics::random::{Draw, Stream};
use crate::{Error, Result, Run};
use adaptation::{window_ends, StepSize};
pub use frame::Frame;
pub use mode::{find_mode, newton_step};
pub use target::Target;
pub use trajectory::Transition;
use trajectory::{Point, Trajectory, MOST_DOUBLINGS};

use super::Schedule;

/// One chain, from a start that is more dispersed than `frame`. `keep` receives each kept draw.
pub fn sample(
    target: &dyn Target,
    frame: &Frame,
    schedule: &Schedule,
    run: &Run,
    rng: &mut Stream,
    mut keep: impl FnMut(&[f64], Transition),
) -> Result<()> {
    let mut frame = frame.clone();
    let mut point = dispersed_start(target, &frame, rng)?;
    let mut step = StepSize::default();
    let window_ends = window_ends(schedule.warmup);
    let mut window = Vec::new();
    for iteration in 0..schedule.iterations() {
        let trajectory = Trajectory::new(target, &frame, step.current(), run);
        // The largest step suits only a nearly normal posterior, where one is enough to warm up by.
        // The last seventh of warm-up tunes it on whole trajectories.
        let is_brief = step.is_largest() && 7 * iteration < 6 * schedule.warmup;
        let doublings = if is_brief { 1 } else { MOST_DOUBLINGS };
        let transition = trajectory.advance(&mut point, doublings, rng)?;
        run.advance(1)?;
        if iteration >= schedule.warmup {
            keep(frame.to_target(&point.position).as_slice(), transition);
            continue;
        }
        step.learn(transition.acceptance);
        window.push(point.clone());
        if let Some(index) = window_ends.iter().position(|&end| end == iteration + 1) {
            // The first window holds the approach to the posterior, not its shape.
            if index > 0 {
                let position = frame.to_target(&point.position);
                frame.adapt(&window);
                point = Point::at(frame.to_white(&position), target, &frame);
                step.restart();
            }
            window.clear();
        }
        if iteration + 1 == schedule.warmup {
            step.settle();
        }
    }
    Ok(())
}

/// Moves in towards the centre until the density is not far below what a normal would give.
fn dispersed_start(target: &dyn Target, frame: &Frame, rng: &mut Stream) -> Result<Point> {
    let dimension = target.dimension();
    let peak = Point::at(DVector::zeros(dimension), target, frame).log_density;
    let direction = DVector::from_fn(dimension, |_, _| 1.5 * rng.normal());
    (0..40)
        .map(|halvings| Point::at(&direction * 0.5_f64.powi(halvings), target, frame))
        .find(|point| peak - point.log_density < 10.0 + 2.0 * dimension as f64)
        .ok_or_else(|| Error::Numerical("no starting value has a finite density".into()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_mean;

    /// `x` is the log of a gamma variable, and `y` is normal about `100 x`.
    struct Skewed {
        shape: f64,
    }

    impl Target for Skewed {
        fn dimension(&self) -> usize {
            2
        }

        fn evaluate(&self, position: &[f64], gradient: &mut [f64]) -> f64 {
            let (x, residual) = (position[0], position[1] - 100.0 * position[0]);
            gradient.copy_from_slice(&[self.shape - x.exp() + 100.0 * residual, -residual]);
            self.shape * x - x.exp() - 0.5 * residual * residual
        }
    }

    fn chain(target: &dyn Target) -> (Vec<Vec<f64>>, Vec<Transition>) {
        let run = Run::new(3, 1);
        let schedule = Schedule {
            chains: 1,
            warmup: 1000,
            draws: 40_000,
        };
        let frame = find_mode(target, &[0.5; 2], &run).unwrap();
        let (mut draws, mut transitions) = (vec![], vec![]);
        let keep = |draw: &[f64], transition| {
            draws.push(draw.to_vec());
            transitions.push(transition);
        };
        sample(
            target,
            &frame,
            &schedule,
            &run,
            &mut run.stream("", 0),
            keep,
        )
        .unwrap();
        (draws, transitions)
    }

    #[test]
    fn samples_a_skewed_and_correlated_density() {
        for shape in [1.0, 4.0, 300.0] {
            let (draws, _) = chain(&Skewed { shape });
            let gamma = || draws.iter().map(|draw| draw[0].exp());
            assert_mean(gamma(), shape, "mean");
            assert_mean(gamma().map(|x| (x - shape).powi(2)), shape, "variance");
            let squares = draws.iter().map(|draw| (draw[1] - 100.0 * draw[0]).powi(2));
            assert_mean(squares, 1.0, "residual variance");
        }
    }

    #[test]
    fn a_nearly_normal_density_takes_few_steps() {
        let (_, transitions) = chain(&Skewed { shape: 300.0 });
        let steps: usize = transitions.iter().map(|one| one.steps).sum();
        assert!(steps < 4 * transitions.len());
        assert!(transitions.iter().all(|one| !one.divergent));
    }

    /// A normal density that drops off a cliff at one.
    struct Cliff;

    impl Target for Cliff {
        fn dimension(&self) -> usize {
            2
        }

        fn evaluate(&self, position: &[f64], gradient: &mut [f64]) -> f64 {
            gradient.copy_from_slice(&[-position[0], -position[1]]);
            let drop = if position[0] > 1.0 { 1e4 } else { 0.0 };
            -0.5 * (position[0].powi(2) + position[1].powi(2)) - drop
        }
    }

    #[test]
    fn reports_divergences() {
        assert!(chain(&Cliff).1.iter().any(|one| one.divergent));
    }
}
