//! One backfitting sweep over hard trees, in the kernel's fixed-point units.
//!
//! A leaf must hold a row, so the prior is `TreePrior` restricted to such trees.

use super::kernel::{self, Aligned, ByLeaf, Kernel, Pending};
use crate::numerics::random::{Draw, Stream};
use crate::samplers::forest::{Bins, Move, Proposal, Rule, Tree, TreePrior, MOST_LEAVES};

pub struct HardTree {
    pub structure: Tree,
    pub values: ByLeaf<i32>,
    pub counts: ByLeaf<u32>,
    /// Each row's leaf.
    pub leaves: Aligned<u8>,
}

pub struct Trees<'a> {
    pub bins: &'a Bins,
    pub prior: TreePrior,
    pub trees: Vec<HardTree>,
    /// The response less the whole forest. Those of padding rows mean nothing.
    pub residuals: Aligned<i32>,
    marks: Aligned<u8>,
}

/// The variances of an error and of a leaf's value.
#[derive(Clone, Copy)]
pub struct Variances {
    pub error: f64,
    pub leaf: f64,
}

/// Some rows' count, and their sum of the response less every other tree.
#[derive(Clone, Copy, Default)]
struct Cell {
    count: u32,
    sum: i64,
}

impl Cell {
    fn plus(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
        }
    }

    fn minus(self, other: Self) -> Self {
        Self {
            count: self.count - other.count,
            sum: self.sum - other.sum,
        }
    }
}

impl<'a> Trees<'a> {
    /// Single leaves with the value zero, and residuals of zero.
    pub fn new(bins: &'a Bins, prior: TreePrior, count: usize) -> Self {
        let mut counts = [0; MOST_LEAVES];
        counts[0] = bins.rows() as u32;
        let stump = |_| HardTree {
            structure: Tree::default(),
            values: [0; MOST_LEAVES],
            counts,
            leaves: Aligned::zeros(bins.padded_rows()),
        };
        Self {
            bins,
            prior,
            trees: (0..count).map(stump).collect(),
            residuals: Aligned::zeros(bins.padded_rows()),
            marks: Aligned::zeros(bins.padded_rows()),
        }
    }

    /// Updates each tree in turn. One pass over the rows applies a tree's update and takes the
    /// next tree's sums.
    #[inline(always)]
    pub fn sweep(&mut self, kernel: impl Kernel, variances: Variances, rng: &mut Stream) {
        let real = &self.residuals[..self.bins.rows()];
        let mut total: i64 = real.iter().map(|&residual| i64::from(residual)).sum();
        let (mut changes, mut sums) = ([0; MOST_LEAVES], [0; MOST_LEAVES]);
        let mut cells = [Cell::default(); MOST_LEAVES];
        for index in 0..self.trees.len() {
            let proposal = self.propose(index, rng);
            let (last, tree) = (&self.trees[index.saturating_sub(1)], &self.trees[index]);
            let pending = Pending {
                leaves: &last.leaves,
                changes: &changes,
                count: last.structure.leaf_count(),
            };
            let sums = &mut sums[..tree.structure.leaf_count()];
            kernel.update_and_sum(
                &mut self.residuals,
                &pending,
                &tree.leaves,
                &self.marks,
                sums,
            );
            let marked_sum = sums[0];
            sums[0] = total - sums[1..].iter().sum::<i64>();
            for (leaf, &sum) in sums.iter().enumerate() {
                let (count, value) = (tree.counts[leaf], i64::from(tree.values[leaf]));
                cells[leaf] = Cell {
                    count,
                    sum: sum + i64::from(count) * value,
                };
            }
            if let Some((proposal, [first, second])) = proposal {
                let own = |count, leaf: usize| i64::from(count) * i64::from(tree.values[leaf]);
                let sum = marked_sum + own(first, proposal.leaf) + own(second, proposal.leaf + 1);
                let right = Cell {
                    count: first + second,
                    sum,
                };
                if accepts(&proposal, &cells, right, variances, rng) {
                    self.apply(index, &proposal, &mut cells, right);
                }
            }
            total = self.trees[index].draw_values(&cells, variances, &mut changes, rng);
        }
        let last = &self.trees[self.trees.len() - 1];
        let pending = Pending {
            leaves: &last.leaves,
            changes: &changes,
            count: last.structure.leaf_count(),
        };
        kernel.update_and_sum(
            &mut self.residuals,
            &pending,
            &last.leaves,
            &self.marks,
            &mut sums[..1],
        );
    }

    /// A move that leaves no leaf empty, and how many rows of its two leaves it would send right.
    #[inline(always)]
    fn propose(&mut self, index: usize, rng: &mut Stream) -> Option<(Proposal, [u32; 2])> {
        const NO_LEAF: u8 = u8::MAX;
        let tree = &self.trees[index];
        let proposal = Proposal::draw(&tree.structure, &self.prior, rng)?;
        let first = proposal.leaf;
        let (Rule { variable, cut }, second, others) = match proposal.kind {
            Move::Prune => return Some((proposal, [0; 2])),
            Move::Grow(rule) => (rule, NO_LEAF, 0),
            Move::Change(rule) => (rule, first as u8 + 1, tree.counts[first + 1]),
        };
        let codes = self.bins.column(variable.into());
        let marked = kernel::mark_right(
            &mut self.marks,
            &tree.leaves,
            [first as u8, second],
            codes,
            cut,
        );
        let right = marked[0] + marked[1];
        (right > 0 && right < tree.counts[first] + others).then_some((proposal, marked))
    }

    /// Makes a move without changing any fitted value but those of a merged leaf, which all become
    /// that of its left half. A change is a prune and then a growth.
    #[inline(always)]
    fn apply(&mut self, index: usize, proposal: &Proposal, cells: &mut ByLeaf<Cell>, right: Cell) {
        let (tree, first) = (&mut self.trees[index], proposal.leaf);
        let mut count = tree.structure.leaf_count();
        if !matches!(proposal.kind, Move::Grow(_)) {
            let change = tree.values[first + 1] - tree.values[first];
            kernel::merge(&mut tree.leaves, first as u8, &mut self.residuals, change);
            cells[first] = cells[first].plus(cells[first + 1]);
            cells.copy_within(first + 2..count, first + 1);
            tree.values.copy_within(first + 2..count, first + 1);
            count -= 1;
        }
        if proposal.kind != Move::Prune {
            kernel::divide(&mut tree.leaves, first as u8, &self.marks);
            cells.copy_within(first..count, first + 1);
            tree.values.copy_within(first..count, first + 1);
            (cells[first], cells[first + 1]) = (cells[first].minus(right), right);
        }
        proposal.apply(&mut tree.structure);
    }
}

/// The Metropolis-Hastings decision, with the leaves' values integrated out.
#[inline(always)]
fn accepts(
    proposal: &Proposal,
    cells: &ByLeaf<Cell>,
    right: Cell,
    variances: Variances,
    rng: &mut Stream,
) -> bool {
    let ratio = variances.leaf / variances.error;
    // A cell's marginal likelihood is proportional to exp(fit / (2 error)) / sqrt(spread).
    let score = |cell: Cell| {
        let spread = 1.0 + f64::from(cell.count) * ratio;
        (spread, ratio * (cell.sum as f64).powi(2) / spread)
    };
    let score_both = |left, right| {
        let (left, right) = (score(left), score(right));
        (left.0 * right.0, left.1 + right.1)
    };
    let (first, second) = (cells[proposal.leaf], cells[proposal.leaf + 1]);
    let both = first.plus(second);
    let (old, new) = match proposal.kind {
        Move::Grow(_) => (score(first), score_both(first.minus(right), right)),
        Move::Prune => (score_both(first, second), score(both)),
        Move::Change(_) => (
            score_both(first, second),
            score_both(both.minus(right), right),
        ),
    };
    let rest = proposal.ratio.powi(2) * old.0 / new.0;
    rng.accept(0.5 * (rest.ln() + (new.1 - old.1) / variances.error))
}

impl HardTree {
    /// Draws the leaves' values and notes how they change the residuals. Returns the residuals' sum.
    #[inline(always)]
    fn draw_values(
        &mut self,
        cells: &ByLeaf<Cell>,
        variances: Variances,
        changes: &mut ByLeaf<i32>,
        rng: &mut Stream,
    ) -> i64 {
        /// Far beyond any likely value, and small enough for differences not to overflow.
        const LARGEST: f64 = (1 << 29) as f64;
        let prior_rows = variances.error / variances.leaf;
        let mut total = 0;
        for (leaf, cell) in cells[..self.structure.leaf_count()].iter().enumerate() {
            let share = (f64::from(cell.count) + prior_rows).recip();
            let draw = cell.sum as f64 * share + (variances.error * share).sqrt() * rng.normal();
            let value = to_fixed(draw.clamp(-LARGEST, LARGEST));
            changes[leaf] = self.values[leaf] - value;
            (self.values[leaf], self.counts[leaf]) = (value, cell.count);
            total += cell.sum - i64::from(cell.count) * i64::from(value);
        }
        total
    }
}

/// Rounds without a library call.
#[inline(always)]
pub fn to_fixed(value: f64) -> i32 {
    (value + 0.5f64.copysign(value)) as i32
}
