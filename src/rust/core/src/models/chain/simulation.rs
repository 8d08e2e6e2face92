//! G-computation by simulation, with one central draw as a control variate.
//!
//! The central draw's means are found precisely, once. Every other draw then needs only its
//! difference from them, at a sample of people and scores that both share. That difference has
//! little noise, and the sample need not grow with the data.

use nalgebra::{DMatrix, DVector};

use super::people::People;
use super::sweep::Sweep;
use crate::numerics::block::WIDTH;
use crate::numerics::random::Stream;
use crate::Result;

/// The noise aimed at in the central means, as a share of the posterior SD.
const CENTRE_NOISE: f64 = 0.015;
/// The independent repeats from which noise is measured.
const REPEATS: usize = 12;
/// The central draw may cost as much as this many others.
const CENTRAL_BUDGETS: f64 = 1000.0;
const MOST_SETS: usize = 32;
const TRIAL_DRAWS: usize = 24;

/// The draws x worlds means, and the largest error of a contrast over its posterior SD.
pub(super) fn simulate(sweep: Sweep, people: &People) -> Result<(DMatrix<f64>, f64)> {
    let simulation = Simulation {
        sweep,
        people,
        central: sweep.chain.central_draw(),
    };
    let (size, posterior_sds, draw_noise) = simulation.choose_size()?;
    let (central, centre_noise) = simulation.central_means(&posterior_sds)?;
    let mut draws = sweep.in_batches(|_, draws, rng| simulation.differences(draws, size, rng))?;
    draws.row_iter_mut().for_each(|mut row| row += &central);
    Ok((draws, draw_noise.hypot(centre_noise)))
}

struct Simulation<'a> {
    sweep: Sweep<'a>,
    people: &'a People,
    central: usize,
}

impl Simulation<'_> {
    /// Draws by worlds: the means less those of the central draw, in one sample of this size.
    fn differences(&self, draws: &[usize], size: usize, rng: &mut Stream) -> Result<DMatrix<f64>> {
        let sample = self.people.sample(size, rng);
        let means = self
            .sweep
            .average(&sample, &[draws, &[self.central]].concat(), 1, rng)?
            .means;
        let difference = |draw, world| means[(draw, world)] - means[(draws.len(), world)];
        Ok(DMatrix::from_fn(draws.len(), means.ncols(), difference))
    }

    fn affordable(&self) -> f64 {
        self.sweep.plan.affordable_people(self.sweep.request)
    }

    /// The size of sample that makes the noise small, each contrast's posterior SD, and the noise.
    fn choose_size(&self) -> Result<(usize, DVector<f64>, f64)> {
        let draws = self.sweep.chain.some_draws(TRIAL_DRAWS);
        let largest = self.affordable() as usize;
        let (mut size, aim) = (4 * WIDTH, self.sweep.request.draw_noise);
        loop {
            let repeats = self
                .sweep
                .run
                .chains("simulation size", REPEATS, |_, rng| {
                    Ok(self.contrasts(&self.differences(&draws, size, rng)?))
                })?;
            let (mean, noise_variances) = mean_and_noise(&repeats);
            let posterior_sds = mean.row_variance_tr().map(f64::sqrt);
            let noise = worst_noise(&noise_variances, &posterior_sds);
            if noise <= aim || size >= largest {
                return Ok((size, posterior_sds, noise));
            }
            let growth = (1.1 * (noise / aim).powi(2)).clamp(1.25, 16.0);
            size = ((size as f64 * growth) as usize)
                .min(largest)
                .next_multiple_of(WIDTH);
        }
    }

    /// The one row of everyone's means in the central draw, and its noise.
    fn central_means(&self, posterior_sds: &DVector<f64>) -> Result<(DMatrix<f64>, f64)> {
        let mut rng = self.sweep.run.stream("central draw", 0);
        let mut sum = DMatrix::zeros(1, self.sweep.request.worlds.len());
        let (mut passes, mut noise) = (Vec::new(), 0.0);
        let most_passes =
            (CENTRAL_BUDGETS * self.affordable() / self.people.padded()).min(3e4) as usize;
        // Several sets of scores in a pass spare loading the people for each.
        let sets = (most_passes / (2 * REPEATS)).clamp(1, MOST_SETS);
        loop {
            let pass = self
                .sweep
                .average(self.people, &[self.central], sets, &mut rng)?;
            passes.push(self.contrasts(&pass.means));
            sum += pass.means;
            if self.sweep.plan.is_exact() {
                break;
            }
            if passes.len() >= REPEATS && passes.len().is_power_of_two() {
                noise = worst_noise(&mean_and_noise(&passes).1, posterior_sds)
                    / (passes.len() as f64).sqrt();
                if noise <= CENTRE_NOISE || passes.len() * sets >= most_passes {
                    break;
                }
            }
        }
        Ok((sum / passes.len() as f64, noise))
    }

    /// Each world's column, and the difference of each pair that one analysis could compare.
    fn contrasts(&self, means: &DMatrix<f64>) -> DMatrix<f64> {
        let (worlds, mut columns) = (&self.sweep.request.worlds, Vec::new());
        for (index, world) in worlds.iter().enumerate() {
            let others = (0..index).filter(|&other| {
                let other = &worlds[other];
                other.loading == world.loading || (other.loading == 0.0 && other.arms != world.arms)
            });
            columns.extend(others.map(|other| means.column(index) - means.column(other)));
            columns.push(means.column(index).into_owned());
        }
        DMatrix::from_columns(&columns)
    }
}

/// The mean of the repeats, and for each column the variance between them.
fn mean_and_noise(repeats: &[DMatrix<f64>]) -> (DMatrix<f64>, DVector<f64>) {
    let mean = repeats.iter().sum::<DMatrix<f64>>() / repeats.len() as f64;
    let squares: DMatrix<f64> = repeats
        .iter()
        .map(|repeat| (repeat - &mean).map(|x| x * x))
        .sum();
    (mean, squares.row_mean_tr() / (repeats.len() - 1) as f64)
}

/// Contrasts that are zero but for rounding do not count.
fn worst_noise(noise_variances: &DVector<f64>, posterior_sds: &DVector<f64>) -> f64 {
    let floor = 1e-9 * posterior_sds.max();
    let ratio = |variance: f64, sd: f64| {
        if sd > floor {
            variance.sqrt() / sd
        } else {
            0.0
        }
    };
    noise_variances.zip_map(posterior_sds, ratio).max()
}
