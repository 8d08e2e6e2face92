//! How many chains run, and for how long.

use nalgebra::DMatrix;

pub struct Schedule {
    pub chains: usize,
    pub warmup: usize,
    /// Kept in each chain.
    pub draws: usize,
}

impl Schedule {
    pub fn iterations(&self) -> usize {
        self.warmup + self.draws
    }

    /// A column for each draw, from each chain's values in the order that they were kept.
    pub fn stack(&self, chains: Vec<Vec<f64>>) -> DMatrix<f64> {
        let (values, draws) = (chains.concat(), self.chains * self.draws);
        DMatrix::from_vec(values.len() / draws, draws, values)
    }
}
