//! The prior on a tree's structure.
//!
//! A node at depth `d` splits with probability `alpha (1 + d)^-beta`, if any variable has a cut
//! left there. Its variable is drawn by weight among those, and its cut uniformly among the open
//! ones. The prior does not look at the data.

use super::tree::{Node, Rule, Tree, MOST_LEAVES};
use super::weights::SplitWeights;
use crate::numerics::random::{Draw, Stream};
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub struct TreePrior {
    /// The probability of a split, by depth.
    split: [f64; MOST_LEAVES + 1],
    /// Zero for a variable without weight.
    cut_counts: Vec<u8>,
    /// How many variables have cuts.
    usable: usize,
    weights: SplitWeights,
}

impl TreePrior {
    /// `weights` need not sum to one. A variable with no weight or no cuts is never used.
    pub fn new(alpha: f64, beta: f64, cut_counts: &[u8], weights: &[f64]) -> Result<Self> {
        Error::require(
            alpha > 0.0 && alpha < 1.0 && beta >= 0.0,
            "the tree prior is out of range",
        )?;
        Error::require(
            cut_counts.len() == weights.len() && weights.len() < usize::from(Node::LEAF),
            "each of at most 65,534 variables needs a weight",
        )?;
        let (cut_counts, weights): (Vec<u8>, Vec<f64>) = (cut_counts.iter().zip(weights))
            .map(|(&count, &weight)| {
                if count > 0 && weight > 0.0 {
                    (count, weight)
                } else {
                    (0, 0.0)
                }
            })
            .unzip();
        Ok(Self {
            split: std::array::from_fn(|depth| alpha * (1.0 + depth as f64).powf(-beta)),
            usable: cut_counts.iter().filter(|&&count| count > 0).count(),
            cut_counts,
            weights: SplitWeights::new(&weights),
        })
    }

    pub fn weights(&self) -> &SplitWeights {
        &self.weights
    }

    /// Updates the variables' weights given the trees, under a Dirichlet prior with these `shapes`.
    pub fn resample_weights<'a>(
        &mut self,
        trees: impl Iterator<Item = &'a Tree>,
        shapes: &[f64],
        rng: &mut Stream,
    ) {
        let splits: Vec<_> = trees
            .flat_map(|tree| tree.splits().map(move |split| (tree, split)))
            .map(|(tree, (node, rule))| (rule.variable, self.closed_variables(tree, node)))
            .collect();
        self.weights.resample(shapes, splits.into_iter(), rng);
    }

    /// A draw from the prior.
    pub fn draw_tree(&self, rng: &mut Stream) -> Tree {
        let (mut tree, mut node) = (Tree::default(), 0);
        while node < tree.nodes().len() {
            if rng.uniform() < self.split_probability(&tree, node) {
                if tree.leaf_count() == MOST_LEAVES {
                    (tree, node) = (Tree::default(), 0);
                    continue;
                }
                tree.grow(node, self.draw_rule(&tree, node, rng));
            }
            node += 1;
        }
        tree
    }

    /// The log prior of a tree, up to a constant. Minus infinity if a rule uses a closed cut.
    pub fn log_density(&self, tree: &Tree) -> f64 {
        let factor = |(node, content): (usize, &Node)| {
            let split = self.split_probability(tree, node);
            let Some(rule) = content.rule() else {
                return 1.0 - split;
            };
            let open = self.open_cuts(tree, node, rule.variable);
            if !open.contains(&rule.cut) {
                return 0.0;
            }
            let closed = self.closed_variables(tree, node);
            let open_share = self
                .weights
                .open_share(|variable| !closed.contains(&variable));
            split * self.weights.shares()[usize::from(rule.variable)]
                / open_share
                / open.len() as f64
        };
        tree.nodes()
            .iter()
            .enumerate()
            .map(factor)
            .map(f64::ln)
            .sum()
    }

    #[inline]
    pub fn open_cuts(&self, tree: &Tree, node: usize, variable: u16) -> std::ops::Range<u8> {
        tree.open_cuts(node, variable, self.cut_counts[usize::from(variable)])
    }

    /// The variables whose cuts the rules above a node have used up.
    fn closed_variables(&self, tree: &Tree, node: usize) -> Vec<u16> {
        let above = tree.path(node).map(|(rule, _)| rule.variable);
        let mut closed: Vec<u16> = above
            .filter(|&variable| self.open_cuts(tree, node, variable).is_empty())
            .collect();
        closed.sort_unstable();
        closed.dedup();
        closed
    }

    /// Whether more than `count` variables are open at a node. Each rule closes one at most.
    #[inline]
    fn more_open_than(&self, count: usize, tree: &Tree, node: usize) -> bool {
        self.usable > count + tree.nodes()[node].depth()
            || self.usable > count + self.closed_variables(tree, node).len()
    }

    #[inline]
    pub(super) fn split_probability(&self, tree: &Tree, node: usize) -> f64 {
        if self.more_open_than(0, tree, node) {
            self.split[tree.nodes()[node].depth()]
        } else {
            0.0
        }
    }

    /// The probability that neither child splits, if `node` has this rule.
    #[inline]
    pub(super) fn children_stop(&self, tree: &Tree, node: usize, rule: Rule) -> f64 {
        let stop = 1.0 - self.split[tree.nodes()[node].depth() + 1];
        if self.more_open_than(1, tree, node) {
            return stop * stop;
        }
        let open = self.open_cuts(tree, node, rule.variable);
        stop.powi(i32::from(rule.cut > open.start) + i32::from(rule.cut + 1 < open.end))
    }

    /// A rule from the prior, at a node that can split.
    #[inline]
    pub fn draw_rule(&self, tree: &Tree, node: usize, rng: &mut Stream) -> Rule {
        let is_open = |variable| !self.open_cuts(tree, node, variable).is_empty();
        let variable = self.weights.draw(rng, is_open);
        let open = self.open_cuts(tree, node, variable);
        Rule {
            variable,
            cut: open.start + rng.index(open.len()) as u8,
        }
    }
}
