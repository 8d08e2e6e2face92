//! The people whom a chain is evaluated at, and fewer rows that give the same average.

use std::collections::HashMap;
use std::ops::Range;

use nalgebra::DMatrix;

use crate::models::regression::design::cross_products;
use crate::numerics::block::{block, load, presence, Block, WIDTH};
use crate::numerics::random::{Draw, Stream};
use crate::{Error, Result, Run};

#[derive(Debug, Clone)]
pub struct People {
    columns: Vec<Vec<f64>>,
    /// How many people each row stands for.
    counts: Vec<f64>,
}

impl People {
    pub fn new(rows: usize, columns: Vec<Vec<f64>>) -> Result<Self> {
        let whole = columns.iter().all(|column| column.len() == rows);
        Error::require(
            rows > 0 && whole,
            "every column has a value for each person",
        )?;
        let counts = vec![1.0; rows];
        Ok(Self { columns, counts })
    }

    pub fn rows(&self) -> usize {
        self.counts.len()
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn column(&self, column: usize) -> &[f64] {
        &self.columns[column]
    }

    /// Adds a column, and returns its number.
    pub fn push(&mut self, column: Vec<f64>) -> Result<usize> {
        Error::require(column.len() == self.rows(), "every person has a value")?;
        self.columns.push(column);
        Ok(self.width() - 1)
    }

    /// The rows that some blocks hold.
    pub fn rows_of(&self, blocks: Range<usize>) -> Range<usize> {
        blocks.start * WIDTH..self.rows().min(blocks.end * WIDTH)
    }

    pub(super) fn blocks(&self) -> usize {
        self.counts.len().div_ceil(WIDTH)
    }

    /// The rows that whole blocks hold.
    pub(super) fn padded(&self) -> f64 {
        (self.blocks() * WIDTH) as f64
    }

    pub(super) fn load(&self, column: usize, block: usize) -> Block {
        load(&self.columns[column], block)
    }

    pub(super) fn counts(&self, block: usize) -> Block {
        let (counts, present) = (
            load(&self.counts, block),
            presence(self.counts.len(), block),
        );
        block!(row => counts[row] * present[row])
    }

    /// Rows over which any polynomial of this degree has the same average.
    pub(super) fn condensed(&self, degree: u8, run: &Run) -> Result<Self> {
        let (rows, width) = (self.counts.len(), self.columns.len());
        let average = |column: &Vec<f64>| {
            let origin = column[0];
            origin + column.iter().map(|value| value - origin).sum::<f64>() / rows as f64
        };
        let means: Vec<f64> = self.columns.iter().map(average).collect();
        if degree <= 1 || width == 0 {
            return Self::new(1, means.into_iter().map(|mean| vec![mean]).collect());
        }
        if degree > 2 || rows <= 2 * width {
            return self.distinct(run);
        }
        let squares = cross_products(self.blocks(), width, run, |index| {
            let centred = |column| self.load(column, index).map(|value| value - means[column]);
            ((0..width).map(centred).collect(), self.counts(index))
        })?;
        // A pair of points on each principal axis keeps the means and the covariances.
        let lengths = squares
            .diagonal()
            .map(|square| square.sqrt().max(f64::MIN_POSITIVE));
        let correlation = |i, j| squares[(i, j)] / lengths[i] / lengths[j];
        let eigen = DMatrix::from_fn(width, width, correlation).symmetric_eigen();
        let column = |index: usize| {
            let pair = |axis: usize| {
                let reach = (eigen.eigenvalues[axis].max(0.0) * width as f64 / rows as f64).sqrt();
                let shift = reach * lengths[index] * eigen.eigenvectors[(index, axis)];
                [means[index] + shift, means[index] - shift]
            };
            (0..width).flat_map(pair).collect()
        };
        Self::new(2 * width, (0..width).map(column).collect())
    }

    /// One row for each set of people who are alike in every column.
    pub(super) fn distinct(&self, run: &Run) -> Result<Self> {
        // Each column in turn splits the sets that the earlier ones made.
        let (mut sets, mut firsts) = (vec![0; self.counts.len()], vec![0]);
        for column in &self.columns {
            run.check()?;
            let mut seen = HashMap::new();
            firsts.clear();
            for (row, (set, value)) in sets.iter_mut().zip(column).enumerate() {
                // Adding zero turns -0 into 0.
                let key = (*set, (value + 0.0).to_bits());
                *set = *seen.entry(key).or_insert_with(|| {
                    firsts.push(row);
                    firsts.len() - 1
                });
            }
            if firsts.len() == sets.len() {
                break;
            }
        }
        let mut counts = vec![0.0; firsts.len()];
        for (set, count) in sets.into_iter().zip(&self.counts) {
            counts[set] += count;
        }
        Ok(self.subset(&firsts, counts))
    }

    /// A systematic sample, in which each person is as likely as any other.
    pub(super) fn sample(&self, size: usize, rng: &mut Stream) -> Self {
        let stride = self.counts.iter().sum::<f64>() / size as f64;
        let (start, mut passed) = (rng.uniform(), 0.0);
        let mut rows = Vec::with_capacity(size);
        for (row, count) in self.counts.iter().enumerate() {
            passed += count;
            while rows.len() < size && (rows.len() as f64 + start) * stride < passed {
                rows.push(row);
            }
        }
        self.subset(&rows, vec![1.0; rows.len()])
    }

    /// The people in these rows.
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        self.subset(rows, rows.iter().map(|&row| self.counts[row]).collect())
    }

    fn subset(&self, rows: &[usize], counts: Vec<f64>) -> Self {
        let pick = |column: &Vec<f64>| rows.iter().map(|&row| column[row]).collect();
        let columns = self.columns.iter().map(pick).collect();
        Self { columns, counts }
    }
}
