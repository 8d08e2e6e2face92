//! G-computation by simulation, with one central draw as a control variate.
//!
//! The central draw's means are found precisely, once. Every other draw then needs only its
//! difference from them, at a sample of people and scores that both share. That difference has
//! little noise, and the sample need not grow with the data.

use nalgebra::{DMatrix, DVector, RowDVector};

use super::averages::{Averager, Totals};
use super::people::People;
use super::Means;
use crate::numerics::block::{block, Block, WIDTH, ZEROS};
use crate::numerics::random::Stream;
use crate::Result;

/// The noise aimed at in the central means, as a share of the posterior SD.
const CENTRE_NOISE: f64 = 0.015;
/// The independent repeats from which noise is measured.
const REPEATS: usize = 12;
/// The central draw may cost as much as this many others.
const CENTRAL_BUDGETS: f64 = 1000.0;
const TRIAL_DRAWS: usize = 24;

pub(super) fn simulate(averager: Averager, people: &People) -> Result<Means> {
    let simulation = Simulation {
        averager,
        people,
        central: central_draw(averager),
    };
    let (size, posterior_sds, draw_noise) = simulation.choose_size()?;
    let (central, centre_noise) = simulation.central_outcomes(&posterior_sds)?;
    let worlds = averager.request.worlds.len();
    let average_central = |weights_from: &mut dyn FnMut(Block) -> Block| {
        let mut totals = Totals::new(1, worlds);
        for (block, outcomes) in central.iter().enumerate() {
            totals.add(0, outcomes, &weights_from(people.counts(block)));
        }
        totals.means()
    };
    let plain = average_central(&mut |counts| counts);
    let draws = averager.in_batches(|draws, rng| {
        let mut means = simulation.differences(draws, size, rng)?;
        for mut row in means.row_iter_mut() {
            if averager.request.population {
                averager.run.check()?;
                row += average_central(&mut |counts| People::bootstrap(&counts, rng));
            } else {
                row += &plain;
            }
        }
        Ok(means)
    })?;
    Ok(Means {
        draws,
        error: draw_noise.hypot(centre_noise),
    })
}

/// The draw nearest to the posterior mean, with each parameter in units of its SD.
fn central_draw(averager: Averager) -> usize {
    let mut distances = RowDVector::<f64>::zeros(averager.system.draws());
    for equation in &averager.system.equations {
        for parameter in equation.model.draws.row_iter() {
            let (mean, variance) = (
                parameter.mean(),
                parameter.variance().max(f64::MIN_POSITIVE),
            );
            distances += parameter.map(|value| (value - mean).powi(2) / variance);
        }
    }
    distances.transpose().imin()
}

struct Simulation<'a> {
    averager: Averager<'a>,
    people: &'a People,
    central: usize,
}

impl Simulation<'_> {
    /// Draws by worlds: the means less those of the central draw, in one sample of this size.
    fn differences(&self, draws: &[usize], size: usize, rng: &mut Stream) -> Result<DMatrix<f64>> {
        let sample = self.people.sample(size, rng);
        let means = self
            .averager
            .average(&sample, &[draws, &[self.central]].concat(), false, rng)?
            .means;
        let difference = |draw, world| means[(draw, world)] - means[(draws.len(), world)];
        Ok(DMatrix::from_fn(draws.len(), means.ncols(), difference))
    }

    fn affordable(&self) -> f64 {
        self.averager.plan.affordable_people(self.averager.request)
    }

    /// The size of sample that makes the noise small, each contrast's posterior SD, and the noise.
    fn choose_size(&self) -> Result<(usize, DVector<f64>, f64)> {
        let draws = self.averager.some_draws(TRIAL_DRAWS);
        let largest = self.affordable() as usize;
        let (mut size, aim) = (4 * WIDTH, self.averager.request.draw_noise);
        loop {
            let repeats = self
                .averager
                .run
                .chains("simulation size", REPEATS, |_, rng| {
                    Ok(contrasts(&self.differences(&draws, size, rng)?))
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

    /// For each block and world, the people's mean outcomes in the central draw; and the noise.
    fn central_outcomes(&self, posterior_sds: &DVector<f64>) -> Result<(Vec<Vec<Block>>, f64)> {
        let worlds = self.averager.request.worlds.len();
        let mut sums = vec![vec![ZEROS; worlds]; self.people.blocks()];
        let mut rng = self.averager.run.stream("central draw", 0);
        let (mut passes, mut noise) = (Vec::new(), 0.0);
        let most_passes =
            (CENTRAL_BUDGETS * self.affordable() / self.people.padded()).min(3e4) as usize;
        loop {
            let mut totals = Totals::new(1, worlds);
            self.averager.visit(
                self.people,
                &[self.central],
                &mut rng,
                |block, _, outcomes, _| {
                    totals.add(0, outcomes, &self.people.counts(block));
                    for (sum, outcome) in sums[block].iter_mut().zip(outcomes) {
                        *sum = block!(row => sum[row] + outcome[row]);
                    }
                },
            )?;
            passes.push(contrasts(&totals.means()));
            if self.averager.plan.is_exact() {
                break;
            }
            if passes.len() >= REPEATS && passes.len().is_power_of_two() {
                noise = worst_noise(&mean_and_noise(&passes).1, posterior_sds)
                    / (passes.len() as f64).sqrt();
                if noise <= CENTRE_NOISE || passes.len() >= most_passes {
                    break;
                }
            }
        }
        for sum in sums.iter_mut().flat_map(|block| block.as_flattened_mut()) {
            *sum /= passes.len() as f64;
        }
        Ok((sums, noise))
    }
}

/// Each world's column, and the difference of each pair of them.
fn contrasts(means: &DMatrix<f64>) -> DMatrix<f64> {
    let mut columns = Vec::new();
    for (index, world) in means.column_iter().enumerate() {
        columns.extend(means.column_iter().take(index).map(|other| world - other));
        columns.push(world.into_owned());
    }
    DMatrix::from_columns(&columns)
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
