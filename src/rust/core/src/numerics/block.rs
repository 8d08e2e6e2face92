//! A fixed number of rows at a time: the unit of every vector kernel of the regressions.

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
