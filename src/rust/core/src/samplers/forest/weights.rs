//! The prior probability of splitting on each variable.

use crate::numerics::random::{Draw, Stream};

/// Keeps sparse Dirichlet draws from underflowing to zero.
const SMALLEST_WEIGHT: f64 = 1e-100;
/// Attempts to draw an open variable by rejection, before summing over all variables.
const QUICK_ATTEMPTS: usize = 4;

#[derive(Debug, Clone)]
pub struct SplitWeights {
    /// Sums to one, unless no variable has any weight.
    shares: Vec<f64>,
    cumulative: Vec<f64>,
}

impl SplitWeights {
    pub(super) fn new(weights: &[f64]) -> Self {
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let shares: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        let running = |sum: &mut f64, share: &f64| {
            *sum += share;
            Some(*sum)
        };
        let cumulative = shares.iter().scan(0.0, running).collect();
        Self { shares, cumulative }
    }

    pub fn shares(&self) -> &[f64] {
        &self.shares
    }

    /// Draws a variable among those that are open and have weight. There must be one.
    #[inline]
    pub(super) fn draw(&self, rng: &mut Stream, is_open: impl Fn(u16) -> bool) -> u16 {
        for _ in 0..QUICK_ATTEMPTS {
            let point = rng.uniform();
            let variable = self.cumulative.partition_point(|&sum| sum < point);
            if variable < self.shares.len() && is_open(variable as u16) {
                return variable as u16;
            }
        }
        let mut point = rng.uniform() * self.open_share(&is_open);
        let mut chosen = 0;
        for (variable, share) in self.open(&is_open) {
            chosen = variable;
            point -= share;
            if point <= 0.0 {
                break;
            }
        }
        chosen
    }

    pub(super) fn open_share(&self, is_open: impl Fn(u16) -> bool) -> f64 {
        self.open(is_open).map(|(_, share)| share).sum()
    }

    fn open<'a>(
        &'a self,
        is_open: impl Fn(u16) -> bool + 'a,
    ) -> impl Iterator<Item = (u16, f64)> + 'a {
        let numbered = (0..).zip(self.shares.iter().copied());
        numbered.filter(move |&(variable, share)| share > 0.0 && is_open(variable))
    }

    /// One Gibbs step under a Dirichlet prior with these `shapes` (Linero 2018). Each split comes
    /// as its variable and the variables that had no cut left there.
    ///
    /// Those closed variables spoil conjugacy. Writing the shares as normalised gamma variables,
    /// with an exponential waiting time for each split, restores it (Caron and Doucet 2012).
    pub(super) fn resample(
        &mut self,
        shapes: &[f64],
        splits: impl Iterator<Item = (u16, Vec<u16>)>,
        rng: &mut Stream,
    ) {
        let in_use = |variable: &usize| self.shares[*variable] > 0.0;
        let used: Vec<usize> = (0..self.shares.len()).filter(in_use).collect();
        let total = rng.gamma(used.iter().map(|&variable| shapes[variable]).sum());
        let mut shapes = shapes.to_vec();
        let mut rates = vec![total.max(SMALLEST_WEIGHT); shapes.len()];
        for (variable, closed) in splits {
            shapes[usize::from(variable)] += 1.0;
            let is_open = |variable| !closed.contains(&variable);
            let wait = rng.exponential() / self.open_share(is_open);
            self.open(is_open)
                .for_each(|(open, _)| rates[usize::from(open)] += wait);
        }
        let mut weights = vec![0.0; shapes.len()];
        for &variable in &used {
            weights[variable] = rng.gamma(shapes[variable]).max(SMALLEST_WEIGHT) / rates[variable];
        }
        let floor = SMALLEST_WEIGHT * weights.iter().sum::<f64>();
        used.iter()
            .for_each(|&variable| weights[variable] = weights[variable].max(floor));
        *self = Self::new(&weights);
    }
}
