//! A design matrix, kept as the few factors whose products are its columns.

use nalgebra::DMatrix;

use super::families::Responses;
use crate::numerics::block::{block, load, presence, Block, Sum, ONES, WIDTH, ZEROS};
use crate::numerics::simd::vectorised;
use crate::{Error, Result, Run};

/// A variable, or one column of its basis, with the standardisation that a model applies to it.
pub struct Factor<Source> {
    pub source: Source,
    pub centre: f64,
    pub scale: f64,
}

impl<Source> Factor<Source> {
    pub(crate) fn standardise(&self, values: &Block) -> Block {
        let inverse = 1.0 / self.scale;
        block!(row => (values[row] - self.centre) * inverse)
    }
}

/// The product of the listed blocks. The product of none is the intercept.
pub(crate) fn product(factors: &[Block], listed: &[usize]) -> Block {
    let mut product = ONES;
    for factor in listed.iter().map(|&index| &factors[index]) {
        product = block!(row => product[row] * factor[row]);
    }
    product
}

/// One model's observed data. An empty `offset`, `response` or `flag` stands for zeros.
pub struct Design {
    pub rows: usize,
    pub factors: Vec<Factor<Vec<f64>>>,
    /// The factors of each column.
    pub columns: Vec<Vec<usize>>,
    /// Added to the first linear predictor.
    pub offset: Vec<f64>,
    pub response: Vec<f64>,
    /// See `Responses`.
    pub flag: Vec<f64>,
}

/// One block of a design's rows.
pub(super) struct Rows {
    pub columns: Vec<Block>,
    pub offset: Block,
    pub observed: Responses,
    pub present: Block,
}

impl Design {
    pub fn validated(self) -> Result<Self> {
        let whole = |column: &Vec<f64>| column.len() == self.rows;
        let optional = [&self.offset, &self.response, &self.flag];
        Error::require(
            self.factors.iter().all(|factor| whole(&factor.source))
                && optional
                    .iter()
                    .all(|column| column.is_empty() || whole(column)),
            "every column has a value for each row",
        )?;
        Ok(self)
    }

    pub(super) fn blocks(&self) -> usize {
        self.rows.div_ceil(WIDTH)
    }

    pub(super) fn block(&self, index: usize) -> Rows {
        let standardised =
            |factor: &Factor<Vec<f64>>| factor.standardise(&load(&factor.source, index));
        let factors: Vec<Block> = self.factors.iter().map(standardised).collect();
        let optional = |column: &[f64]| {
            if column.is_empty() {
                ZEROS
            } else {
                load(column, index)
            }
        };
        Rows {
            columns: self
                .columns
                .iter()
                .map(|listed| product(&factors, listed))
                .collect(),
            offset: optional(&self.offset),
            observed: Responses {
                value: optional(&self.response),
                flag: optional(&self.flag),
            },
            present: presence(self.rows, index),
        }
    }

    /// The cross products of the columns and, last, the response less the offset: in all the rows
    /// or, `by_arm`, in those whose flag is zero and in those whose flag is one.
    pub fn grouped_products(&self, by_arm: bool, run: &Run) -> Result<Vec<DMatrix<f64>>> {
        let of_group = |group: u8| {
            cross_products(self.blocks(), self.columns.len() + 1, run, |index| {
                let Rows {
                    mut columns,
                    offset,
                    observed,
                    present,
                } = self.block(index);
                columns.push(block!(row => observed.value[row] - offset[row]));
                let is_in = |row: usize| !by_arm || observed.flag[row] == f64::from(group);
                (
                    columns,
                    block!(row => if is_in(row) { present[row] } else { 0.0 }),
                )
            })
        };
        (0..=u8::from(by_arm)).map(of_group).collect()
    }

    /// The predictors of some rows, without their responses.
    pub(super) fn subset(&self, rows: &[usize]) -> Self {
        let pick = |factor: &Factor<Vec<f64>>| Factor {
            source: rows.iter().map(|&row| factor.source[row]).collect(),
            centre: factor.centre,
            scale: factor.scale,
        };
        Self {
            rows: rows.len(),
            factors: self.factors.iter().map(pick).collect(),
            columns: self.columns.clone(),
            offset: vec![],
            response: vec![],
            flag: vec![],
        }
    }
}

/// The weighted cross products of `width` columns, which `read` gives a block at a time.
pub(crate) fn cross_products(
    blocks: usize,
    width: usize,
    run: &Run,
    read: impl Fn(usize) -> (Vec<Block>, Block),
) -> Result<DMatrix<f64>> {
    let mut sums = vec![Sum::default(); width * width];
    for index in 0..blocks {
        run.check()?;
        let (columns, weight) = read(index);
        for (position, column) in columns.iter().enumerate() {
            let weighted = block!(row => weight[row] * column[row]);
            let sums = &mut sums[position * width..][..=position];
            vectorised!(for (sum, other) in sums.iter_mut().zip(&columns) {
                sum.add_products(&weighted, other);
            });
        }
    }
    let entry = |row: usize, column: usize| sums[row.max(column) * width + row.min(column)].total();
    Ok(DMatrix::from_fn(width, width, entry))
}
