//! The kept draws of a forest, and their form as plain bytes.
//!
//! The bytes are the number of trees in a draw (`u32`) and then every tree's nodes in preorder: a
//! split as its variable (`u16`) and cut (`u8`), a leaf as `0xFFFF` and its value (`f32`). All are
//! little-endian.

use super::tree::{Node, Rule, Tree, MOST_LEAVES};
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq)]
pub struct ForestDraws {
    trees: usize,
    nodes: Vec<Node>,
    values: Vec<f32>,
    /// How many leaves come before each tree, and last how many there are in all.
    leaves_before: Vec<usize>,
}

/// A tree's nodes in preorder, and its leaves' values from left to right.
#[derive(Debug, Clone, Copy)]
pub struct StoredTree<'a> {
    pub nodes: &'a [Node],
    pub values: &'a [f32],
}

impl ForestDraws {
    /// No draws yet of a forest of `trees` trees, which must be at least one.
    pub fn new(trees: usize) -> Self {
        Self {
            trees,
            nodes: Vec::new(),
            values: Vec::new(),
            leaves_before: vec![0],
        }
    }

    /// Adds the next tree, with a value for each leaf.
    pub fn push(&mut self, tree: &Tree, values: impl IntoIterator<Item = f32>) {
        self.nodes.extend_from_slice(tree.nodes());
        self.values
            .extend(values.into_iter().take(tree.leaf_count()));
        self.leaves_before.push(self.values.len());
    }

    /// Adds the draws of another chain.
    pub fn append(&mut self, other: &Self) {
        let offset = self.values.len();
        self.nodes.extend_from_slice(&other.nodes);
        self.values.extend_from_slice(&other.values);
        self.leaves_before
            .extend(other.leaves_before[1..].iter().map(|count| count + offset));
    }

    pub fn trees(&self) -> usize {
        self.trees
    }

    pub fn draws(&self) -> usize {
        (self.leaves_before.len() - 1) / self.trees
    }

    #[inline]
    pub fn tree(&self, draw: usize, tree: usize) -> StoredTree<'_> {
        let index = draw * self.trees + tree;
        let (first, end) = (self.leaves_before[index], self.leaves_before[index + 1]);
        // A tree with k leaves has 2k - 1 nodes.
        StoredTree {
            nodes: &self.nodes[2 * first - index..2 * end - index - 1],
            values: &self.values[first..end],
        }
    }

    pub fn draw(&self, draw: usize) -> impl Iterator<Item = StoredTree<'_>> {
        (0..self.trees).map(move |tree| self.tree(draw, tree))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = (self.trees as u32).to_le_bytes().to_vec();
        let mut values = self.values.iter();
        for node in &self.nodes {
            if let Some(rule) = node.rule() {
                bytes.extend(rule.variable.to_le_bytes());
                bytes.push(rule.cut);
            } else {
                bytes.extend(Node::LEAF.to_le_bytes());
                bytes.extend(values.next().expect("each leaf has a value").to_le_bytes());
            }
        }
        bytes
    }

    /// Reads at least one whole draw, whose rules must fit the variables' `cut_counts`.
    pub fn from_bytes(mut bytes: &[u8], cut_counts: &[u8]) -> Result<Self> {
        let mut forest = Self::new(u32::from_le_bytes(take(&mut bytes)?) as usize);
        let mut pending_depths = Vec::new();
        while !bytes.is_empty() {
            let first = forest.nodes.len();
            pending_depths.push(0);
            while let Some(depth) = pending_depths.pop() {
                let variable = u16::from_le_bytes(take(&mut bytes)?);
                let mut rule = None;
                if variable == Node::LEAF {
                    let value = f32::from_le_bytes(take(&mut bytes)?);
                    intact(value.is_finite())?;
                    forest.values.push(value);
                } else {
                    let [cut] = take(&mut bytes)?;
                    intact(
                        cut_counts
                            .get(usize::from(variable))
                            .is_some_and(|&count| cut < count),
                    )?;
                    rule = Some(Rule { variable, cut });
                    pending_depths.extend([depth + 1; 2]);
                }
                forest.nodes.push(Node::new(rule, depth));
                intact(forest.nodes.len() - first < 2 * MOST_LEAVES)?;
            }
            forest.leaves_before.push(forest.values.len());
        }
        let stored = forest.leaves_before.len() - 1;
        intact(stored > 0 && stored.checked_rem(forest.trees) == Some(0))?;
        Ok(forest)
    }
}

fn intact(holds: bool) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(damaged())
    }
}

fn damaged() -> Error {
    Error::Invalid("the stored trees are damaged".into())
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (head, rest) = bytes.split_first_chunk().ok_or_else(damaged)?;
    *bytes = rest;
    Ok(*head)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::stream;
    use crate::samplers::forest::TreePrior;

    #[test]
    fn bytes_give_the_draws_back_unless_they_are_damaged() {
        let prior = TreePrior::new(0.95, 1.0, &[4, 9], &[1.0; 2]).unwrap();
        let (mut rng, mut forest) = (stream(1, "draws", 0), ForestDraws::new(3));
        let trees: Vec<Tree> = (0..6).map(|_| prior.draw_tree(&mut rng)).collect();
        trees
            .iter()
            .for_each(|tree| forest.push(tree, (0..).map(|leaf| leaf as f32)));
        forest.append(&forest.clone());
        assert_eq!(forest.tree(3, 1).nodes, trees[4].nodes());
        let bytes = forest.to_bytes();
        assert_eq!(ForestDraws::from_bytes(&bytes, &[4, 9]), Ok(forest));
        assert!(ForestDraws::from_bytes(&bytes, &[4]).is_err());
        assert!(ForestDraws::from_bytes(&bytes[..bytes.len() - 1], &[4, 9]).is_err());
        assert!(ForestDraws::from_bytes(&[0; 400], &[4, 9]).is_err());
    }
}
