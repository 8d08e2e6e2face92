//! Covariates as one byte a value: the number of cut points below it.

use crate::{Error, Result};

const MOST_CUTS: usize = u8::MAX as usize;

/// One variable's cut points, in increasing order. A constant has none.
#[derive(Debug, Clone, PartialEq)]
pub struct Cuts(Vec<f64>);

impl Cuts {
    /// Cuts midway between neighbouring values: between all of them if they are few, and otherwise
    /// at evenly spaced ranks.
    pub fn at_quantiles(values: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let steps: Vec<usize> = (1..sorted.len())
            .filter(|&rank| sorted[rank - 1] < sorted[rank])
            .collect();
        let mut chosen = steps.clone();
        if steps.len() > MOST_CUTS {
            let step_near = |cut: usize| {
                let rank = cut * sorted.len() / (MOST_CUTS + 1);
                steps[steps
                    .partition_point(|&step| step < rank)
                    .min(steps.len() - 1)]
            };
            chosen = (1..=MOST_CUTS).map(step_near).collect();
            chosen.dedup();
        }
        let midway = |&rank: &usize| {
            let middle = 0.5 * sorted[rank - 1] + 0.5 * sorted[rank];
            // Neighbouring doubles have nothing between them.
            if middle < sorted[rank] {
                middle
            } else {
                sorted[rank - 1]
            }
        };
        Self(chosen.iter().map(midway).collect())
    }

    /// Cut points that were stored with a fit.
    pub fn from_points(points: Vec<f64>) -> Result<Self> {
        let increasing = points.windows(2).all(|pair| pair[0] < pair[1]);
        Error::require(
            increasing && points.len() <= MOST_CUTS,
            "the stored cut points are damaged",
        )?;
        Ok(Self(points))
    }

    pub fn points(&self) -> &[f64] {
        &self.0
    }

    pub fn count(&self) -> u8 {
        self.0.len() as u8
    }

    /// A value goes left at cut `c` exactly if its code is at most `c`.
    pub fn code(&self, value: f64) -> u8 {
        self.0.partition_point(|&point| point < value) as u8
    }
}

/// Coded variables, column after column. Each column is padded with zeros to whole vectors.
#[derive(Debug, Clone)]
pub struct Bins {
    rows: usize,
    codes: Vec<u8>,
    cut_counts: Vec<u8>,
}

impl Bins {
    /// Columns are padded to a multiple of this many rows.
    pub const PADDING: usize = 32;

    pub fn new(rows: usize) -> Self {
        Self {
            rows,
            codes: Vec::new(),
            cut_counts: Vec::new(),
        }
    }

    /// Adds a variable, which must have a value for each row.
    pub fn push(&mut self, values: &[f64], cuts: &Cuts) {
        assert_eq!(
            values.len(),
            self.rows,
            "a variable has a value for each row"
        );
        self.codes
            .extend(values.iter().map(|&value| cuts.code(value)));
        self.cut_counts.push(cuts.count());
        self.codes
            .resize(self.cut_counts.len() * self.padded_rows(), 0);
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn padded_rows(&self) -> usize {
        self.rows.next_multiple_of(Self::PADDING)
    }

    pub fn cut_counts(&self) -> &[u8] {
        &self.cut_counts
    }

    /// One variable's codes, with the padding.
    #[inline]
    pub fn column(&self, variable: usize) -> &[u8] {
        &self.codes[variable * self.padded_rows()..][..self.padded_rows()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_values_are_all_separated() {
        let cuts = Cuts::at_quantiles(&[3.0, 1.0, 1.0, 7.0]);
        assert_eq!(cuts.points(), [2.0, 5.0]);
        assert_eq!([1.0, 2.0, 3.0, 9.0].map(|x| cuts.code(x)), [0, 0, 1, 2]);
        assert_eq!(Cuts::at_quantiles(&[4.0; 9]).count(), 0);
    }

    #[test]
    fn many_skewed_values_fill_the_bins_evenly() {
        let values: Vec<f64> = (0..2560).map(|i| (f64::from(i) / 50.0).exp()).collect();
        let cuts = Cuts::at_quantiles(&values);
        let mut sizes = [0; 256];
        values
            .iter()
            .for_each(|&x| sizes[cuts.code(x) as usize] += 1);
        assert_eq!(sizes, [10; 256]);
    }
}
