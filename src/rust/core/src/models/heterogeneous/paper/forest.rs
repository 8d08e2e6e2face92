//! One fitted forest with its link, and its values for blocks of people.

use std::ops::Range;

use crate::models::heterogeneous::errors::rough_normal_cdf;
use crate::models::heterogeneous::posterior::fold_blocks;
use crate::numerics::simd::vectorised;
use crate::samplers::forest::hard::{Masks, RowSet, BLOCK};
use crate::samplers::forest::{Bins, ForestDraws, Rule};
use crate::{Result, Run};

pub type Block = [f32; BLOCK];
const _: () = assert!(BLOCK == crate::models::heterogeneous::BLOCK_ROWS);

pub struct Forest {
    pub trees: ForestDraws,
    /// What the trees add to.
    pub centre: f64,
    /// Each draw's error SD, or `None` for a probit.
    pub sigma: Option<Vec<f64>>,
}

/// A binary variable, and whether it is set to 1 for everyone.
pub type Setting = Option<(usize, bool)>;

#[inline(always)]
pub fn sent_right(masks: &Masks, rule: Rule, setting: Setting) -> RowSet {
    match setting {
        Some((variable, is_one)) if variable == usize::from(rule.variable) => {
            RowSet::from(is_one).wrapping_neg()
        }
        _ => masks.right(rule),
    }
}

impl Forest {
    /// The linear predictor.
    #[inline(always)]
    pub(super) fn predictor(&self, draw: usize, masks: &Masks, setting: Setting) -> Block {
        let mut values =
            Masks::evaluate(&self.trees, draw, |rule| sent_right(masks, rule, setting));
        values
            .iter_mut()
            .for_each(|value| *value += self.centre as f32);
        values
    }

    /// Turns linear predictors into means.
    #[inline(always)]
    pub(super) fn apply_link(&self, values: &mut [f32]) {
        if self.sigma.is_none() {
            values
                .iter_mut()
                .for_each(|value| *value = rough_normal_cdf(*value));
        }
    }

    pub(super) fn error_sd(&self, draw: usize) -> f64 {
        self.sigma.as_ref().map_or(1.0, |sigma| sigma[draw])
    }

    /// Visits each draw of the mean.
    pub(super) fn means(
        &self,
        bins: &Bins,
        rows: Range<usize>,
        setting: Setting,
        visit: &mut dyn FnMut(&[f32]),
    ) {
        let masks = Masks::new(bins, rows.clone());
        vectorised!(for draw in 0..self.trees.draws() {
            let mut values = self.predictor(draw, &masks, setting);
            self.apply_link(&mut values);
            visit(&values[..rows.len()]);
        });
    }

    /// Each person's posterior mean. It counts off a unit of work for each.
    pub(super) fn posterior_means(
        &self,
        run: &Run,
        bins: &Bins,
        setting: Setting,
    ) -> Result<Vec<f64>> {
        let parts = fold_blocks(run, bins.rows(), Vec::new, |means, block| {
            let mut sums = vec![0.0; block.len()];
            self.means(bins, block, setting, &mut |draw| {
                sums.iter_mut()
                    .zip(draw)
                    .for_each(|(sum, &mean)| *sum += f64::from(mean));
            });
            means.extend(sums.iter().map(|sum| sum / self.trees.draws() as f64));
            Ok(())
        })?;
        Ok(parts.concat())
    }
}
