//! Summaries of posterior draws, with the rank-normalised split R-hat and bulk effective sample
//! size of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
//!
//! They equal those of the R package posterior, which takes longer to load than most fits take.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::{Error, Result, Run};

/// A figure that the draws do not define is NaN.
pub struct Summary {
    pub mean: f64,
    pub sd: f64,
    pub lower: f64,
    pub median: f64,
    pub upper: f64,
    pub p_positive: f64,
    pub rhat: f64,
    pub ess: f64,
}

/// Summarises quantities whose draws all have the same number and length of chains.
pub struct Summariser {
    length: usize,
    /// The normal score of each rank among the draws of the half-chains.
    scores: Vec<f64>,
}

impl Summariser {
    pub fn new(draws: usize, chains: usize) -> Result<Self> {
        Error::require(
            draws.checked_rem(chains) == Some(0) && draws > 0,
            "the draws must fill chains of equal length",
        )?;
        let length = draws / chains;
        let count = 2 * chains * (length / 2);
        let scores = (0..count).map(|rank| normal_score(rank as f64, count));
        Ok(Self {
            length,
            scores: scores.collect(),
        })
    }

    /// `draws` holds one chain after another; the interval is central, with probability `prob`.
    pub fn summarise(&self, draws: &[f64], prob: f64, run: &Run) -> Result<Summary> {
        let mut sorted = draws.to_vec();
        if draws.iter().any(|draw| draw.is_nan()) {
            sorted.fill(f64::NAN);
        }
        sorted.sort_unstable_by(f64::total_cmp);
        let median = of_sorted(&sorted, 0.5);
        let range = sorted[sorted.len() - 1] - sorted[0];
        let (mut rhat, mut ess) = (f64::NAN, f64::NAN);
        if self.length >= 4 && range > 0.0 && range.is_finite() {
            let bulk = self.half_chains(draws, |draw| draw);
            let tails = self.half_chains(draws, |draw| (draw - median).abs());
            rhat = bulk.rhat().max(tails.rhat());
            ess = bulk.ess(run)?;
        }
        let positive = draws.iter().filter(|&&draw| draw > 0.0).count() as f64;
        Ok(Summary {
            mean: mean(draws),
            sd: variance(draws).sqrt(),
            lower: of_sorted(&sorted, (1.0 - prob) / 2.0),
            median,
            upper: of_sorted(&sorted, (1.0 + prob) / 2.0),
            p_positive: if median.is_nan() {
                f64::NAN
            } else {
                positive / draws.len() as f64
            },
            rhat,
            ess,
        })
    }

    /// Splits each chain, without its middle draw if it has one, and ranks `key` of the draws.
    fn half_chains(&self, draws: &[f64], key: impl Fn(f64) -> f64) -> HalfChains {
        let half = self.length / 2;
        let mut ranked: Vec<(f64, usize)> = draws
            .chunks(self.length)
            .flat_map(|chain| chain[..half].iter().chain(&chain[self.length - half..]))
            .map(|&draw| key(draw))
            .zip(0..)
            .collect();
        ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut scores = vec![0.0; ranked.len()];
        let mut below = 0;
        for ties in ranked.chunk_by(|a, b| a.0 == b.0) {
            let score = match ties.len() {
                1 => self.scores[below],
                count => normal_score(below as f64 + (count - 1) as f64 / 2.0, ranked.len()),
            };
            for &(_, position) in ties {
                scores[position] = score;
            }
            below += ties.len();
        }
        HalfChains::new(scores, half)
    }
}

struct HalfChains {
    /// One half-chain after another, each less its own mean.
    centred: Vec<f64>,
    length: usize,
    within: f64,
    /// The estimate of the marginal variance, from within and between the half-chains.
    marginal: f64,
}

impl HalfChains {
    fn new(mut values: Vec<f64>, length: usize) -> Self {
        let means: Vec<f64> = values.chunks(length).map(mean).collect();
        for (chain, centre) in values.chunks_mut(length).zip(&means) {
            chain.iter_mut().for_each(|value| *value -= centre);
        }
        let squares: f64 = values.iter().map(|value| value * value).sum();
        Self {
            within: squares / (values.len() - means.len()) as f64,
            marginal: squares / values.len() as f64 + variance(&means),
            centred: values,
            length,
        }
    }

    fn rhat(&self) -> f64 {
        (self.marginal / self.within).sqrt()
    }

    fn autocorrelation(&self, lag: usize) -> f64 {
        let products = |chain: &[f64]| -> f64 {
            let pairs = chain.iter().zip(&chain[lag..]);
            pairs.map(|(early, late)| early * late).sum()
        };
        let total: f64 = self.centred.chunks(self.length).map(products).sum();
        1.0 - (self.within - total / self.centred.len() as f64) / self.marginal
    }

    /// Sums pairs of autocorrelations by Geyer's initial monotone sequence. Chains that mix need
    /// only a few lags, so each is computed when it is reached.
    fn ess(&self, run: &Run) -> Result<f64> {
        if self.length < 6 {
            return Ok(f64::NAN);
        }
        let (mut even, mut pair) = (1.0, 1.0 + self.autocorrelation(1));
        let (mut lag, mut sum, mut smallest) = (0, 0.0, f64::INFINITY);
        while lag + 5 < self.length && pair > 0.0 {
            run.check()?;
            smallest = smallest.min(pair);
            sum += smallest;
            lag += 2;
            even = self.autocorrelation(lag);
            pair = even + self.autocorrelation(lag + 1);
        }
        let last = if pair >= 0.0 { even } else { even.max(0.0) };
        let count = self.centred.len() as f64;
        Ok(count / (2.0 * sum - 1.0 + last).max(1.0 / count.log10()))
    }
}

/// Blom's score of a rank that counts from zero.
fn normal_score(rank: f64, count: usize) -> f64 {
    Normal::standard().inverse_cdf((rank + 0.625) / (count as f64 + 0.25))
}

/// R's default quantile, type 7, of `count` values. `neighbours` gives the value of a rank,
/// counted from zero, and the next one up if there is one.
#[inline(always)]
pub fn quantile(count: usize, probability: f64, neighbours: impl FnOnce(usize) -> [f64; 2]) -> f64 {
    let position = probability * (count - 1) as f64;
    let [below, above] = neighbours(position as usize);
    if below == above || position.fract() == 0.0 {
        below
    } else {
        (1.0 - position.fract()) * below + position.fract() * above
    }
}

fn of_sorted(sorted: &[f64], probability: f64) -> f64 {
    let neighbours = |rank: usize| [rank, (rank + 1).min(sorted.len() - 1)].map(|at| sorted[at]);
    quantile(sorted.len(), probability, neighbours)
}

/// The central interval alone, which needs no full sort. There is at least one draw.
pub fn limits(draws: &[f64], prob: f64) -> [f64; 2] {
    let mut draws = draws.to_vec();
    [0.5 - 0.5 * prob, 0.5 + 0.5 * prob].map(|probability| {
        quantile(draws.len(), probability, |rank| {
            let (_, &mut below, rest) = draws.select_nth_unstable_by(rank, f64::total_cmp);
            [
                below,
                rest.iter().copied().reduce(f64::min).unwrap_or(below),
            ]
        })
    })
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    let squares = values.iter().map(|value| (value - centre).powi(2));
    squares.sum::<f64>() / (values.len() - 1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::{stream, Draw};
    use crate::testing::assert_mean;

    #[test]
    fn ess_of_an_autoregression_follows_its_closed_form() {
        let (summariser, run) = (Summariser::new(20_000, 4).unwrap(), Run::new(0, 1));
        let (mut rng, mut state) = (stream(1, "summary", 0), 0.0);
        let autocorrelation_times = (0..40).map(|_| {
            let step = |_| {
                state = 0.5 * state + rng.normal();
                state
            };
            let draws: Vec<f64> = (0..20_000).map(step).collect();
            20_000.0 / summariser.summarise(&draws, 0.9, &run).unwrap().ess
        });
        assert_mean(autocorrelation_times, 3.0, "(1 + 0.5) / (1 - 0.5)");
    }

    #[test]
    fn chains_of_unequal_length_are_refused() {
        assert!(Summariser::new(10, 3).is_err());
        assert!(Summariser::new(10, 0).is_err());
    }
}
