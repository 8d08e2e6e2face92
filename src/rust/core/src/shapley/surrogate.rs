//! Boosted oblivious trees that reproduce a set of values from binned features.
//!
//! An oblivious tree asks the same question at every node of a level, so it is a small table, and
//! its Shapley values are a small table too.

use crate::numerics::random::{Draw, Stream};
use crate::{Result, Run};

const DEPTH: usize = 4;
pub const CELLS: usize = 1 << DEPTH;
const BINS: usize = 256;
pub const MOST_TREES: usize = 300;
const LEARNING_RATE: f64 = 0.3;
/// Shrinks the value of a cell with few rows, and makes that of an empty one zero.
const RIDGE: f64 = 1.0;
/// Boosting stops once this share of the variance is left.
const ENOUGH: f64 = 1e-4;
/// Splits are chosen on at most this many rows; the cells' values use all.
const SEARCH_ROWS: usize = 2048;
/// One tree tries every feature, and the next few only the most promising, on the same rows.
const TREES_PER_SEARCH: usize = 10;
const SHORTLIST: usize = 6;

#[derive(Clone, Copy)]
pub struct Split {
    pub feature: usize,
    /// Rows with a higher code go right.
    pub cut: u8,
}

pub struct Table {
    /// Split `level` sets bit `level` of a row's cell.
    pub splits: Vec<Split>,
    pub values: [f64; CELLS],
    /// The share of the rows in each cell.
    pub shares: [f64; CELLS],
}

/// The cell of each row.
pub fn cells(splits: &[Split], features: &[&[u8]]) -> Vec<u8> {
    let mut cells = vec![0; features[0].len()];
    for (level, split) in splits.iter().enumerate() {
        for (cell, &code) in cells.iter_mut().zip(features[split.feature]) {
            *cell |= u8::from(code > split.cut) << level;
        }
    }
    cells
}

/// Tables whose sum approximates the centred `residuals`, which are left with what it misses.
pub fn boost(features: &[&[u8]], residuals: &mut [f64], run: &Run) -> Result<Vec<Table>> {
    let squares = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>();
    let goal = ENOUGH * squares(residuals);
    let mut rng = run.stream("surrogate", 0);
    let mut search = Search::new(features, &mut rng);
    let mut tables = Vec::new();
    while tables.len() < MOST_TREES && squares(residuals) > goal {
        run.advance(1)?;
        if tables.len() % TREES_PER_SEARCH == TREES_PER_SEARCH - 1 {
            search = Search::new(features, &mut rng);
        }
        tables.push(fit_table(search.splits(residuals), features, residuals));
    }
    Ok(tables)
}

fn fit_table(splits: Vec<Split>, features: &[&[u8]], residuals: &mut [f64]) -> Table {
    let cells = cells(&splits, features);
    let (mut sums, mut counts) = ([0.0; CELLS], [0.0; CELLS]);
    for (&cell, residual) in cells.iter().zip(&*residuals) {
        sums[cell as usize] += residual;
        counts[cell as usize] += 1.0;
    }
    let values = std::array::from_fn(|cell| LEARNING_RATE * sums[cell] / (counts[cell] + RIDGE));
    for (&cell, residual) in cells.iter().zip(residuals) {
        *residual -= values[cell as usize];
    }
    Table {
        splits,
        values,
        shares: counts.map(|count| count / cells.len() as f64),
    }
}

/// The rows and the features among which splits are sought.
struct Search {
    rows: Vec<usize>,
    /// The codes of every feature in those rows.
    codes: Vec<Vec<u8>>,
    shortlist: Vec<usize>,
}

impl Search {
    fn new(features: &[&[u8]], rng: &mut Stream) -> Self {
        let count = features[0].len();
        let rows: Vec<usize> = if count > SEARCH_ROWS {
            (0..SEARCH_ROWS).map(|_| rng.index(count)).collect()
        } else {
            (0..count).collect()
        };
        let gather = |feature: &&[u8]| rows.iter().map(|&row| feature[row]).collect();
        Self {
            codes: features.iter().map(gather).collect(),
            shortlist: (0..features.len()).collect(),
            rows,
        }
    }

    /// The greedy splits, a level at a time. Only the features that came closest stay listed.
    fn splits(&mut self, residuals: &[f64]) -> Vec<Split> {
        let residuals: Vec<f32> = self.rows.iter().map(|&row| residuals[row] as f32).collect();
        let features: Vec<&[u8]> = self.codes.iter().map(Vec::as_slice).collect();
        let mut promise = vec![0.0; features.len()];
        let mut splits = Vec::new();
        for _ in 0..DEPTH {
            let cells = cells(&splits, &features);
            let candidates = self.shortlist.iter().map(|&feature| {
                let (score, cut) = best_cut(features[feature], &cells, &residuals);
                promise[feature] += score;
                (score, Split { feature, cut })
            });
            splits.extend(candidates.max_by(|a, b| a.0.total_cmp(&b.0)).map(|c| c.1));
        }
        splits
            .iter()
            .for_each(|split| promise[split.feature] = f32::INFINITY);
        self.shortlist
            .sort_by(|&a, &b| promise[b].total_cmp(&promise[a]));
        self.shortlist.truncate(SHORTLIST);
        splits
    }
}

/// The cut of one feature that explains most when it splits every cell, after its score.
fn best_cut(codes: &[u8], cells: &[u8], residuals: &[f32]) -> (f32, u8) {
    const PARENTS: usize = CELLS / 2;
    // Sums and counts by bin and cell, and then those at or below each bin.
    let mut sums = [[0.0f32; PARENTS]; BINS];
    let mut counts = sums;
    for ((&code, &cell), residual) in codes.iter().zip(cells).zip(residuals) {
        sums[code as usize][cell as usize % PARENTS] += residual;
        counts[code as usize][cell as usize % PARENTS] += 1.0;
    }
    let top = usize::from(codes.iter().copied().max().unwrap_or(0));
    for bin in 1..=top {
        sums[bin] = std::array::from_fn(|cell| sums[bin][cell] + sums[bin - 1][cell]);
        counts[bin] = std::array::from_fn(|cell| counts[bin][cell] + counts[bin - 1][cell]);
    }
    let explained = |sum: f32, count: f32| sum * sum / (count + RIDGE as f32);
    let mut best = (f32::NEG_INFINITY, 0);
    for bin in 0..top {
        let scores: [f32; PARENTS] = std::array::from_fn(|cell| {
            let (sum, count) = (sums[bin][cell], counts[bin][cell]);
            explained(sum, count) + explained(sums[top][cell] - sum, counts[top][cell] - count)
        });
        let score = scores.iter().sum();
        if score > best.0 {
            best = (score, bin as u8);
        }
    }
    best
}
