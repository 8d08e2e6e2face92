//! The curves that a number may add to its straight line, from the smoothest to the roughest.
//!
//! A skewed number is first taken to a shifted log, which is its first curve. Then come the square,
//! and the powers of a bounded function, which stay level in the tails. Each curve is what the line
//! and the earlier ones leave of its function, with an SD of one. Last comes a slope for each tail,
//! without which a few extreme rows would have to follow the square, and would flatten it.

use nalgebra::DMatrix;

use crate::numerics::block::{block, combine, load, Block, ONES, WIDTH, ZEROS};
use crate::numerics::simd::vectorised;
use crate::numerics::special::ln;

const LEAST_SKEW: f64 = 0.6;
/// The share of the values at each end that cannot shape the curves.
const TAIL: f64 = 0.01;
/// The functions before the powers: one, the number, its log and the square.
const SMOOTH: usize = 4;
/// A function is no new curve if the earlier ones leave less than this share of its squares.
const REDUNDANT: f64 = 1e-9;

/// `(x - centre) / scale`.
#[derive(Clone, Copy)]
pub struct Step {
    pub centre: f64,
    pub scale: f64,
}

impl Step {
    fn standardising(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let centre = values.iter().sum::<f64>() / count;
        let squares = values.iter().map(|x| (x - centre).powi(2)).sum::<f64>();
        Self {
            centre,
            scale: (squares / count).sqrt(),
        }
    }

    #[inline(always)]
    fn apply(self, value: f64) -> f64 {
        (value - self.centre) / self.scale
    }
}

#[derive(Clone)]
pub struct Curves {
    pub standard: Step,
    /// Takes the edge of a skewed number to zero and the rest above it, for `ln(1 + x)`.
    pub skewed: Option<Step>,
    /// Standardises that log.
    pub logs: Step,
    /// Beyond these values the rough curves stay level.
    pub limits: [f64; 2],
    /// A column for each curve, with the weight of each function.
    pub weights: DMatrix<f64>,
}

fn skew(values: &[f64]) -> f64 {
    let step = Step::standardising(values);
    values.iter().map(|&x| step.apply(x).powi(3)).sum::<f64>() / values.len() as f64
}

/// The shifted log that leaves the least skew. `inner` are the sorted values, without their tails.
fn unskewing(inner: &[f64], range: [f64; 2], sd: f64) -> Option<Step> {
    let side = skew(inner);
    let step = |halvings| Step {
        centre: range[usize::from(side < 0.0)],
        scale: side.signum() * sd * 0.5_f64.powi(halvings),
    };
    let left = |step: Step| {
        let logs: Vec<f64> = inner.iter().map(|&x| ln(1.0 + step.apply(x))).collect();
        (skew(&logs).abs(), step)
    };
    let best = || {
        (-1..=5)
            .map(step)
            .map(left)
            .min_by(|a, b| a.0.total_cmp(&b.0))
    };
    (side.abs() > LEAST_SKEW)
        .then(best)
        .flatten()
        .map(|found| found.1)
}

impl Curves {
    /// At most `most` curves for a number with this `range`, from a `sample` of its values.
    pub fn new(mut sample: Vec<f64>, range: [f64; 2], most: usize) -> Option<Self> {
        sample.sort_unstable_by(f64::total_cmp);
        let tail = (TAIL * sample.len() as f64) as usize;
        let limits = [sample[tail], sample[sample.len() - 1 - tail]];
        if limits[0] == limits[1] {
            return None;
        }
        sample
            .iter_mut()
            .for_each(|x| *x = x.clamp(limits[0], limits[1]));
        let standard = Step::standardising(&sample);
        let skewed = unskewing(&sample, range, standard.scale);
        let log = |&x: &f64| skewed.map_or(x, |step| ln(1.0 + step.apply(x)));
        let logs = Step::standardising(&sample.iter().map(log).collect::<Vec<_>>());
        let weights = DMatrix::zeros(SMOOTH + most - 1, 0);
        let mut curves = Self {
            standard,
            skewed,
            logs,
            limits,
            weights,
        };
        curves.weights = curves.orthonormal_weights(&sample);
        (curves.inner() > 0).then_some(curves)
    }

    pub fn count(&self) -> usize {
        self.inner() + 2
    }

    /// The curves before the two of the tails.
    pub fn inner(&self) -> usize {
        self.weights.ncols()
    }

    /// How many of the first curves are the log and the square.
    pub fn smooth(&self) -> usize {
        let is_smooth =
            |curve: &usize| self.weights.column(*curve).rows_range(SMOOTH..).amax() == 0.0;
        (0..self.inner()).filter(is_smooth).count()
    }

    fn functions(&self, values: &Block, count: usize) -> Vec<Block> {
        let log = match self.skewed {
            Some(step) => {
                block!(row => self.logs.apply(ln(1.0 + step.apply(values[row]).max(0.0))))
            }
            None => block!(row => self.logs.apply(values[row])),
        };
        let line = block!(row => self.standard.apply(values[row]));
        let mut functions = vec![ONES, line, log, block!(row => log[row] * log[row])];
        if count > SMOOTH {
            let bounded = block!(row => log[row] / (4.0 + log[row] * log[row]).sqrt());
            let powers = std::iter::successors(Some(bounded), |last| {
                Some(block!(row => last[row] * bounded[row]))
            });
            functions.extend(powers.take(count - SMOOTH));
        }
        functions
    }

    /// Gram and Schmidt's method, on the functions' values in the sample.
    fn orthonormal_weights(&self, sample: &[f64]) -> DMatrix<f64> {
        let (rows, size) = (sample.len(), self.weights.nrows());
        let blocks: Vec<Vec<Block>> = (0..rows.div_ceil(WIDTH))
            .map(|index| self.functions(&load(sample, index), size))
            .collect();
        let mut values = DMatrix::from_fn(rows, size, |row, function| {
            blocks[row / WIDTH][function][row % WIDTH]
        });
        let (mut weights, mut kept) = (DMatrix::identity(size, size), Vec::new());
        for function in 0..size {
            let squares = values.column(function).norm_squared();
            for &earlier in &kept {
                let slope = values.column(earlier).dot(&values.column(function)) / rows as f64;
                for matrix in [&mut values, &mut weights] {
                    let (done, mut next) = matrix.columns_range_pair_mut(earlier, function);
                    next.axpy(-slope, &done, 1.0);
                }
            }
            let left = values.column(function).norm_squared();
            if left > REDUNDANT * squares {
                for matrix in [&mut values, &mut weights] {
                    matrix
                        .column_mut(function)
                        .unscale_mut((left / rows as f64).sqrt());
                }
                kept.push(function);
            }
        }
        weights.select_columns(&kept[2..])
    }

    /// Each curve at these values.
    pub fn at(&self, values: &Block) -> Vec<Block> {
        let ([low, high], size, smooth) = (self.limits, self.weights.nrows(), self.smooth());
        let anywhere = self.functions(values, SMOOTH);
        let within = self.functions(&block!(row => values[row].max(low).min(high)), size);
        let curve = |curve: usize| {
            let functions = if curve < smooth { &anywhere } else { &within };
            let weights = &self.weights.as_slice()[curve * size..];
            vectorised!(combine(&ZEROS, functions, |function| weights[function]))
        };
        let beyond =
            |side: f64| block!(row => (side * (anywhere[2][row] - within[2][row])).max(0.0));
        let tails = [-1.0, 1.0].map(beyond);
        (0..self.inner()).map(curve).chain(tails).collect()
    }

    /// Values by curves.
    pub fn table(&self, values: &[f64]) -> DMatrix<f64> {
        let mut table = DMatrix::zeros(values.len(), self.count());
        for index in 0..values.len().div_ceil(WIDTH) {
            let count = WIDTH.min(values.len() - index * WIDTH);
            for (curve, block) in self.at(&load(values, index)).iter().enumerate() {
                table
                    .view_mut((index * WIDTH, curve), (count, 1))
                    .copy_from_slice(&block[..count]);
            }
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::special::normal_quantile;

    fn grid(value_at: impl Fn(f64) -> f64) -> Vec<f64> {
        (0..1000)
            .map(|rank| value_at(normal_quantile((f64::from(rank) + 0.5) / 1000.0)))
            .collect()
    }

    /// The share of a function's variance that a line and the first curve leave.
    fn left_by_first_curve(values: &[f64], function: fn(f64) -> f64) -> f64 {
        let curves = Curves::new(values.to_vec(), [values[0], values[999]], 5).unwrap();
        let table = curves.table(values);
        let columns = DMatrix::from_fn(1000, 3, |row, column| {
            [1.0, values[row], table[(row, 0)]][column]
        });
        let target = DMatrix::from_fn(1000, 1, |row, _| function(values[row]));
        let fit = columns.clone().svd(true, true).solve(&target, 0.0).unwrap();
        (columns * fit - &target).variance() / target.variance()
    }

    #[test]
    fn the_first_curve_is_a_square_or_for_a_skewed_number_a_log() {
        assert!(left_by_first_curve(&grid(|z| 50.0 + 3.0 * z), |x| x * x) < 1e-12);
        assert!(left_by_first_curve(&grid(f64::exp), f64::ln) < 0.01);
    }

    #[test]
    fn a_number_with_three_values_has_one_curve() {
        let values = grid(|z| z.round().clamp(-1.0, 1.0));
        assert_eq!(Curves::new(values, [-1.0, 1.0], 5).unwrap().inner(), 1);
    }
}
