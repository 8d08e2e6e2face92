//! Metropolis-Hastings proposals for a tree: grow a leaf, prune a twig, or change a twig's rule.
//!
//! New rules come from the prior, so their probabilities cancel from every ratio.

use super::prior::TreePrior;
use super::tree::{positions, Rule, Tree, MOST_LEAVES};
use crate::numerics::random::{Draw, Stream};

/// The chance of proposing to grow, and equally to prune; the rest are changes (Kapelner and
/// Bleich 2016). A single leaf always grows.
const GROW_OR_PRUNE: f64 = 2.5 / 9.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Move {
    /// Leaf `leaf` becomes leaves `leaf` and `leaf + 1`.
    Grow(Rule),
    /// Leaves `leaf` and `leaf + 1` become leaf `leaf`.
    Prune,
    /// Leaves `leaf` and `leaf + 1` share their rows anew.
    Change(Rule),
}

#[derive(Debug, Clone, Copy)]
pub struct Proposal {
    pub kind: Move,
    /// The position of the leaf or twig among the nodes.
    pub node: usize,
    /// The number of the first leaf that the move touches.
    pub leaf: usize,
    /// The prior ratio times the proposal ratio. The kernel supplies the likelihood ratio.
    pub ratio: f64,
}

impl Proposal {
    /// `None` if the chosen move is impossible, which counts as a rejection.
    #[inline]
    pub fn draw(tree: &Tree, prior: &TreePrior, rng: &mut Stream) -> Option<Self> {
        let (leaves, leaf_count) = (tree.leaf_bits(), tree.leaf_count());
        let twigs = twig_bits(leaves);
        let choice = if leaf_count == 1 { 0.0 } else { rng.uniform() };
        let among = if choice < GROW_OR_PRUNE {
            leaves
        } else {
            twigs
        };
        let node = positions(among).nth(rng.index(among.count_ones() as usize))?;
        let before = (1 << node) - 1;
        let split = prior.split_probability(tree, node);
        let stop = |rule| prior.children_stop(tree, node, rule);
        // The ratio for growing `node` by `rule`, in a tree that has `leaves` leaves before and
        // these twigs after. Pruning has its inverse.
        let growth = |rule, leaves: usize, twigs: u64| {
            let forward = if leaves == 1 {
                1.0
            } else {
                GROW_OR_PRUNE / leaves as f64
            };
            let backward = GROW_OR_PRUNE / f64::from(twigs.count_ones());
            split * stop(rule) * backward / ((1.0 - split) * forward)
        };
        let (kind, ratio) = match tree.nodes()[node].rule() {
            None if split == 0.0 || leaf_count == MOST_LEAVES => return None,
            None => {
                let rule = prior.draw_rule(tree, node, rng);
                let grown = leaves & before | ((leaves >> node) << 2 | 0b010) << node;
                (Move::Grow(rule), growth(rule, leaf_count, twig_bits(grown)))
            }
            Some(old) if choice < 2.0 * GROW_OR_PRUNE => {
                (Move::Prune, growth(old, leaf_count - 1, twigs).recip())
            }
            Some(old) => {
                let rule = prior.draw_rule(tree, node, rng);
                (Move::Change(rule), stop(rule) / stop(old))
            }
        };
        let leaf = (leaves & before).count_ones() as usize;
        Some(Self {
            kind,
            node,
            leaf,
            ratio,
        })
    }

    pub fn apply(&self, tree: &mut Tree) {
        match self.kind {
            Move::Grow(rule) => tree.grow(self.node, rule),
            Move::Prune => tree.prune(self.node),
            Move::Change(rule) => tree.set_rule(self.node, rule),
        }
    }
}

/// In preorder, a twig is a split followed by two leaves.
#[inline]
fn twig_bits(leaves: u64) -> u64 {
    !leaves & leaves >> 1 & leaves >> 2
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::stream;
    use crate::testing::assert_mean;

    fn step(tree: &mut Tree, prior: &TreePrior, rng: &mut Stream) {
        match Proposal::draw(tree, prior, rng) {
            Some(proposal) if rng.accept(proposal.ratio.ln()) => proposal.apply(tree),
            _ => (),
        }
    }

    #[test]
    fn without_data_the_chain_returns_the_prior() {
        let prior = TreePrior::new(0.9, 0.7, &[1, 3, 0], &[2.0, 1.0, 1.0]).unwrap();
        let (mut rng, mut tree) = (stream(1, "moves", 0), Tree::default());
        let mut next = |_| {
            (0..4).for_each(|_| step(&mut tree, &prior, &mut rng));
            tree.clone()
        };
        let chain: Vec<Tree> = (0..100_000).map(&mut next).collect();
        for _ in 0..12 {
            let target = prior.draw_tree(&mut rng);
            let visits = chain.iter().map(|tree| f64::from(*tree == target));
            assert_mean(
                visits,
                prior.log_density(&target).exp(),
                "a tree's frequency",
            );
        }
    }

    #[test]
    fn without_data_the_weights_keep_their_dirichlet_prior() {
        let shapes = [0.6, 0.3, 1.1];
        let mut prior = TreePrior::new(0.95, 0.5, &[1, 1, 5], &[1.0; 3]).unwrap();
        let mut rng = stream(2, "weights", 0);
        let mut next = |_| {
            let trees = [prior.draw_tree(&mut rng), prior.draw_tree(&mut rng)];
            prior.resample_weights(trees.iter(), &shapes, &mut rng);
            prior.weights().shares().to_vec()
        };
        let chain: Vec<Vec<f64>> = (0..30_000).map(&mut next).collect();
        for (variable, shape) in shapes.iter().enumerate() {
            assert_mean(
                chain.iter().map(|shares| shares[variable]),
                shape / 2.0,
                "a share",
            );
        }
    }
}
