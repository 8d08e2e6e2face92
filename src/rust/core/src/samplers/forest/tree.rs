//! A tree's structure, as its nodes in preorder: a node, its left branch, its right branch.
//!
//! Leaves are numbered from left to right. A *twig* is a split whose children are both leaves.

use std::ops::Range;

/// The prior gives no weight to larger trees.
pub const MOST_LEAVES: usize = 32;

/// Rows go left if their code in `variable` is at most `cut`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Rule {
    pub variable: u16,
    pub cut: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    variable: u16,
    cut: u8,
    depth: u8,
}

impl Node {
    /// The `variable` of a leaf, and so the limit on the number of variables.
    pub(super) const LEAF: u16 = u16::MAX;

    pub(super) fn new(rule: Option<Rule>, depth: usize) -> Self {
        let Rule { variable, cut } = rule.unwrap_or(Rule {
            variable: Self::LEAF,
            cut: 0,
        });
        Self {
            variable,
            cut,
            depth: depth as u8,
        }
    }

    /// `None` for a leaf.
    #[inline]
    pub fn rule(self) -> Option<Rule> {
        (!self.is_leaf()).then_some(Rule {
            variable: self.variable,
            cut: self.cut,
        })
    }

    #[inline]
    pub fn is_leaf(self) -> bool {
        self.variable == Self::LEAF
    }

    #[inline]
    pub fn depth(self) -> usize {
        self.depth.into()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Tree {
    nodes: Vec<Node>,
}

impl Default for Tree {
    /// A single leaf.
    fn default() -> Self {
        Self {
            nodes: vec![Node::new(None, 0)],
        }
    }
}

impl Tree {
    #[inline]
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    #[inline]
    pub fn leaf_count(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    /// The positions of the leaves among the nodes.
    pub fn leaves(&self) -> impl Iterator<Item = usize> + '_ {
        positions(self.leaf_bits())
    }

    /// The positions of the splits among the nodes, with their rules.
    pub fn splits(&self) -> impl Iterator<Item = (usize, Rule)> + '_ {
        let numbered = self.nodes.iter().enumerate();
        numbered.filter_map(|(position, node)| Some((position, node.rule()?)))
    }

    /// Bit `i` is set if node `i` is a leaf. The largest tree has 63 nodes.
    #[inline]
    pub(super) fn leaf_bits(&self) -> u64 {
        let from_last = self.nodes.iter().rev();
        from_last.fold(0, |bits, node| bits << 1 | u64::from(node.is_leaf()))
    }

    /// The rules above a node, nearest first, each with whether the node is on its left.
    #[inline]
    pub fn path(&self, node: usize) -> impl Iterator<Item = (Rule, bool)> + '_ {
        let mut child = node;
        std::iter::from_fn(move || {
            let depth = self.nodes[child].depth;
            let parent = self.nodes[..child]
                .iter()
                .rposition(|above| above.depth < depth)?;
            let is_left = parent + 1 == child;
            child = parent;
            Some((self.nodes[parent].rule()?, is_left))
        })
    }

    /// Which of a variable's `count` cuts the rules above a node leave open.
    #[inline]
    pub fn open_cuts(&self, node: usize, variable: u16, count: u8) -> Range<u8> {
        let on_variable = self
            .path(node)
            .filter(|(rule, _)| rule.variable == variable);
        on_variable.fold(0..count, |open, (rule, is_left)| {
            if is_left {
                open.start..open.end.min(rule.cut)
            } else {
                open.start.max(rule.cut + 1)..open.end
            }
        })
    }

    /// Splits the leaf at position `node`.
    pub fn grow(&mut self, node: usize, rule: Rule) {
        self.set_rule(node, rule);
        let child = Node::new(None, self.nodes[node].depth() + 1);
        self.nodes.splice(node + 1..node + 1, [child; 2]);
    }

    /// Turns the twig at position `node` into a leaf.
    pub fn prune(&mut self, node: usize) {
        self.nodes[node] = Node::new(None, self.nodes[node].depth());
        self.nodes.drain(node + 1..node + 3);
    }

    pub fn set_rule(&mut self, node: usize, rule: Rule) {
        self.nodes[node] = Node::new(Some(rule), self.nodes[node].depth());
    }
}

/// The positions of the set bits, in increasing order.
#[inline]
pub(super) fn positions(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}
