//! G-computation by simulation, in three levels, each precise only where it must be.
//!
//! One central draw's means are found from everyone. A few *anchor* draws get their differences from
//! it in large samples of people and scores. Every draw is then computed in one small sample. That
//! sample's error is nearly linear in the parameters, so its regression on them at the anchors takes
//! it out. No sample need grow with the data.

use nalgebra::{DMatrix, DVector};

use super::people::People;
use super::sweep::Sweep;
use crate::numerics::block::WIDTH;
use crate::numerics::linear::inverse_root;
use crate::numerics::random::Stream;
use crate::Result;

/// The noise aimed at in the central means, as a share of the posterior SD.
const CENTRE_NOISE: f64 = 0.02;
/// An error in the trend changes an interval in proportion, where other noise only widens it by
/// its square.
const MOST_TREND_NOISE: f64 = 0.045;
/// The independent repeats from which that is measured.
const REPEATS: usize = 8;
/// The central draw may cost as much as this many others.
const CENTRAL_BUDGETS: f64 = 1000.0;
const MOST_SETS: usize = 2048;
const ANCHORS_FOR_EACH_PARAMETER: usize = 4;
const FEWEST_ANCHORS: usize = 128;

/// The draws x worlds means, and the largest error of a contrast over its posterior SD.
pub(super) fn simulate(sweep: Sweep, people: &People) -> Result<(DMatrix<f64>, f64)> {
    let simulation = Simulation {
        sweep,
        people,
        central: sweep.chain.central_draw(),
        trend: Trend::new(sweep)?,
    };
    let anchors = simulation.anchors()?;
    let (central, centre_noise) = simulation.central_means(&anchors.posterior_sds)?;
    let (mut draws, noise) = if simulation.is_all_anchors() {
        let noise = worst_noise(&anchors.noise, &anchors.posterior_sds);
        (anchors.differences, noise)
    } else {
        let (size, errors, noise) = simulation.small_sample(&anchors)?;
        let rough = simulation.in_small_sample(&sweep.chain.all_draws(), size)?;
        (rough + simulation.trend.predict(&errors), noise)
    };
    draws.row_iter_mut().for_each(|mut row| row += &central);
    Ok((draws, noise.hypot(centre_noise)))
}

/// The regression on the parameters, fitted at the anchors.
struct Trend {
    anchors: Vec<usize>,
    /// Draws by an intercept and the parameters, made orthonormal at the anchors.
    basis: DMatrix<f64>,
}

impl Trend {
    fn new(sweep: Sweep) -> Result<Self> {
        let parameters = sweep.chain.parameters();
        let count = FEWEST_ANCHORS.max(ANCHORS_FOR_EACH_PARAMETER * parameters.ncols());
        let anchors = sweep.chain.some_draws(count);
        let columns = parameters.insert_column(0, 1.0);
        let known = columns.select_rows(&anchors);
        // Some parameters repeat others.
        let ridge = DMatrix::identity(known.ncols(), known.ncols()) * 1e-6;
        let basis = columns * inverse_root(known.transpose() * known + ridge)?;
        Ok(Self { anchors, basis })
    }

    /// The variance of a prediction, for noise of variance one at the anchors.
    fn leverage(&self) -> f64 {
        self.basis.ncols() as f64 / self.spare_anchors()
    }

    fn spare_anchors(&self) -> f64 {
        self.anchors.len().saturating_sub(self.basis.ncols()).max(1) as f64
    }

    /// In every draw, from `values` at the anchors.
    fn predict(&self, values: &DMatrix<f64>) -> DMatrix<f64> {
        &self.basis * self.basis.select_rows(&self.anchors).tr_mul(values)
    }

    fn residuals(&self, values: &DMatrix<f64>) -> DMatrix<f64> {
        let known = self.basis.select_rows(&self.anchors);
        values - &known * known.tr_mul(values)
    }
}

struct Anchors {
    /// The people in each of an anchor's two samples.
    size: usize,
    /// Anchors by worlds: the means less those of the central draw.
    differences: DMatrix<f64>,
    /// For each contrast: the variance of its noise, all of it and what the trend leaves of it.
    noise: DVector<f64>,
    scatter: DVector<f64>,
    posterior_sds: DVector<f64>,
}

struct Simulation<'a> {
    sweep: Sweep<'a>,
    people: &'a People,
    central: usize,
    trend: Trend,
}

/// The size that would bring this `noise` down to its `aim`.
fn grown(size: usize, noise: f64, aim: f64) -> f64 {
    size as f64 * (1.2 * (noise / aim).powi(2)).clamp(2.0, 16.0)
}

impl Simulation<'_> {
    fn affordable(&self) -> f64 {
        self.sweep.plan.affordable_people(self.sweep.request)
    }

    /// Short chains leave no other draws.
    fn is_all_anchors(&self) -> bool {
        self.trend.anchors.len() == self.sweep.chain.draws()
    }

    fn in_sample(&self, draws: &[usize], size: usize, rng: &mut Stream) -> Result<DMatrix<f64>> {
        let sample = self.people.sample(size, rng);
        Ok(self.sweep.average(&sample, draws, 1, rng)?.means)
    }

    /// Each batch of anchors has two samples of its own, whose disagreement shows the noise.
    fn anchors(&self) -> Result<Anchors> {
        let (draws, aim) = (
            &self.trend.anchors,
            MOST_TREND_NOISE.min(0.7 * self.sweep.request.draw_noise),
        );
        let largest =
            self.affordable() * self.sweep.chain.draws() as f64 / (2 * draws.len()) as f64;
        let mut size = 4 * WIDTH;
        loop {
            let half = |purpose| {
                self.sweep.in_batches(draws, purpose, |_, batch, rng| {
                    let means = self.in_sample(&[batch, &[self.central]].concat(), size, rng)?;
                    let difference =
                        |draw, world| means[(draw, world)] - means[(batch.len(), world)];
                    Ok(DMatrix::from_fn(batch.len(), means.ncols(), difference))
                })
            };
            let (first, second) = (half("first anchors")?, half("second anchors")?);
            let gaps = self.contrasts(&(&first - &second)) * 0.5;
            let differences = (first + second) * 0.5;
            let anchors = Anchors {
                size,
                noise: squares(&gaps) / draws.len() as f64,
                scatter: squares(&self.trend.residuals(&gaps)) / self.trend.spare_anchors(),
                posterior_sds: self
                    .contrasts(&differences)
                    .row_variance_tr()
                    .map(f64::sqrt),
                differences,
            };
            let noise = worst_noise(&(&anchors.noise * self.passed_on()), &anchors.posterior_sds);
            if noise <= aim || size as f64 >= largest || noise.is_nan() {
                return Ok(anchors);
            }
            size = (grown(size, noise, aim).min(largest).ceil() as usize).next_multiple_of(WIDTH);
        }
    }

    /// The share of the anchors' noise that the trend passes on. A batch's noise is itself a trend.
    fn passed_on(&self) -> f64 {
        if self.is_all_anchors() {
            return 1.0;
        }
        let batches = self
            .trend
            .anchors
            .len()
            .div_ceil(self.sweep.chain.grain().draws);
        (self.trend.leverage() + (batches as f64).recip()).min(1.0)
    }

    /// The same sample of each size, whichever draws are asked for.
    fn in_small_sample(&self, draws: &[usize], size: usize) -> Result<DMatrix<f64>> {
        self.sweep.in_batches(draws, "", |_, batch, _| {
            self.in_sample(
                batch,
                size,
                &mut self.sweep.run.stream("small sample", size),
            )
        })
    }

    /// The size of a small sample that is good enough, its errors at the anchors, and the noise.
    fn small_sample(&self, anchors: &Anchors) -> Result<(usize, DMatrix<f64>, f64)> {
        let (mut size, aim) = (2 * WIDTH, 0.9 * self.sweep.request.draw_noise);
        // Beyond this, what is left is the anchors' own error, which no size can remove.
        let largest = self.affordable().min(8.0 * anchors.size as f64);
        loop {
            let errors = &anchors.differences - self.in_small_sample(&self.trend.anchors, size)?;
            let left = squares(&self.trend.residuals(&self.contrasts(&errors)))
                / self.trend.spare_anchors();
            let own =
                (left - &anchors.scatter).map(|left| left.max(0.0)) * (1.0 + self.trend.leverage());
            // Less than the anchors' own scatter cannot be told from it.
            let noise = worst_noise(
                &(&own - &anchors.scatter * 0.25).map(|x| x.max(0.0)),
                &anchors.posterior_sds,
            );
            if noise <= aim || size as f64 >= largest || noise.is_nan() {
                let whole = own + &anchors.noise * self.passed_on();
                return Ok((size, errors, worst_noise(&whole, &anchors.posterior_sds)));
            }
            size *= if noise > 3.0 * aim { 4 } else { 2 };
        }
    }

    /// The one row of everyone's means in the central draw, and its noise.
    fn central_means(&self, posterior_sds: &DVector<f64>) -> Result<(DMatrix<f64>, f64)> {
        let (sweep, mut sets) = (self.sweep, 2);
        let pass = |sets, rng: &mut Stream| {
            Ok(sweep
                .average(self.people, &[self.central], sets, rng)?
                .means)
        };
        if sweep.plan.is_exact() {
            return Ok((pass(1, &mut sweep.run.stream("central draw", 0))?, 0.0));
        }
        let most_sets = CENTRAL_BUDGETS * self.affordable() / self.people.padded() / REPEATS as f64;
        let most_sets = MOST_SETS.min(most_sets as usize);
        loop {
            let passes = sweep
                .run
                .chains("central draw", REPEATS, |_, rng| pass(sets, rng))?;
            let mean = passes.iter().sum::<DMatrix<f64>>() / REPEATS as f64;
            let deviation = |pass: &DMatrix<f64>| squares(&self.contrasts(&(pass - &mean)));
            let variances = passes.iter().map(deviation).sum::<DVector<f64>>()
                / (REPEATS * (REPEATS - 1)) as f64;
            let noise = worst_noise(&variances, posterior_sds);
            if noise <= CENTRE_NOISE || sets >= most_sets || noise.is_nan() {
                return Ok((mean, noise));
            }
            // Evenly spread scores gain faster than random ones.
            sets = (grown(sets, noise.sqrt(), CENTRE_NOISE.sqrt()) as usize)
                .min(most_sets)
                .next_multiple_of(2);
        }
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

/// Each column's sum of squares.
fn squares(values: &DMatrix<f64>) -> DVector<f64> {
    values.map(|value| value * value).row_sum_tr()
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
