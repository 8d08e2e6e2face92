//! A fixed number of rows at a time: the unit of every vector kernel of the regressions.

use super::special::ln;

pub const WIDTH: usize = 32;

/// One value for each of `WIDTH` rows.
pub type Block = [f64; WIDTH];

pub const ZEROS: Block = [0.0; WIDTH];
pub const ONES: Block = [1.0; WIDTH];

/// The block of an expression's value in each row, with the best vector instructions.
macro_rules! block {
    ($row:ident => $value:expr) => {
        $crate::numerics::simd::vectorised!({
            let mut block = $crate::numerics::block::ZEROS;
            for ($row, slot) in block.iter_mut().enumerate() {
                *slot = $value;
            }
            block
        })
    };
}
pub(crate) use block;

/// A running sum of products, in a fixed order that suits vectors of any width.
#[derive(Clone, Copy, Default)]
pub struct Sum([f64; 4]);

impl Sum {
    #[inline(always)]
    pub fn add_products(&mut self, left: &Block, right: &Block) {
        let mut lanes = [0.0; 8];
        for lane in 0..8 {
            let product = |start: usize| left[start + lane] * right[start + lane];
            lanes[lane] = (product(0) + product(8)) + (product(16) + product(24));
        }
        for lane in 0..4 {
            self.0[lane] += lanes[lane] + lanes[lane + 4];
        }
    }

    pub fn total(self) -> f64 {
        (self.0[0] + self.0[2]) + (self.0[1] + self.0[3])
    }
}

/// A running sum of logs, some of which come as factors, so that one log serves many blocks.
pub struct LogSum {
    pub logs: Sum,
    factors: [f64; 4],
    blocks: usize,
}

impl Default for LogSum {
    fn default() -> Self {
        Self {
            logs: Sum::default(),
            factors: [1.0; 4],
            blocks: 0,
        }
    }
}

impl LogSum {
    const BLOCKS_BEFORE_UNDERFLOW: usize = 120;

    /// Adds the logs of numbers between a half and one.
    #[inline(always)]
    pub fn multiply(&mut self, factors: &Block) {
        for lane in 0..4 {
            let pair = |start: usize| factors[start + lane] * factors[start + 16 + lane];
            self.factors[lane] *= (pair(0) * pair(4)) * (pair(8) * pair(12));
        }
        self.blocks += 1;
        if self.blocks == Self::BLOCKS_BEFORE_UNDERFLOW {
            self.take_logs();
        }
    }

    fn take_logs(&mut self) {
        for lane in 0..4 {
            self.logs.0[lane] += ln(self.factors[lane]);
        }
        (self.factors, self.blocks) = ([1.0; 4], 0);
    }

    pub fn total(mut self) -> f64 {
        self.take_logs();
        self.logs.total()
    }
}

/// `start` plus the `columns`, each times the coefficient for its position.
#[inline(always)]
pub fn combine(start: &Block, columns: &[Block], coefficient: impl Fn(usize) -> f64) -> Block {
    let mut sum = *start;
    for (position, column) in columns.iter().enumerate() {
        let coefficient = coefficient(position);
        for row in 0..WIDTH {
            sum[row] += coefficient * column[row];
        }
    }
    sum
}

/// Block `index` of a column. Rows past the end repeat the last, so that they stay valid.
pub fn load(column: &[f64], index: usize) -> Block {
    let rows = &column[index * WIDTH..column.len().min((index + 1) * WIDTH)];
    let mut block = [rows[rows.len() - 1]; WIDTH];
    block[..rows.len()].copy_from_slice(rows);
    block
}

/// One for each row of block `index` that is among the `rows`, and zero for the padding.
pub fn presence(rows: usize, index: usize) -> Block {
    let mut block = ZEROS;
    block[..WIDTH.min(rows - index * WIDTH)].fill(1.0);
    block
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    #[test]
    fn a_sum_of_logs_outlasts_the_range_of_their_product() {
        let mut sum = LogSum::default();
        for _ in 0..1000 {
            sum.multiply(&[0.5; WIDTH]);
        }
        assert_close(sum.total(), (1000 * WIDTH) as f64 * 0.5_f64.ln(), 1e-9);
    }
}
