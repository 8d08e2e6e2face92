//! One variable's model: given a draw and its parents' values, the variable's distribution.

use std::ops::Range;

use nalgebra::DMatrix;

use super::people::People;
use crate::models::regression::families::{Conditional, Family};
use crate::numerics::block::Block;

/// A polynomial's degree. What is no polynomial has the largest.
pub type Degree = u8;

/// How much work suits a node at once.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub struct Grain {
    /// The blocks of people that it evaluates together.
    pub blocks: usize,
    /// The draws that repay loading them. It is fixed, so that no result depends on the cores.
    pub draws: usize,
}

/// A family, and predictors that are linear terms or forests.
pub trait Node: Sync {
    fn family(&self) -> &dyn Family;

    fn draws(&self) -> usize;

    fn grain(&self) -> Grain;

    fn cursor(&self) -> Box<dyn Cursor + '_>;

    /// The predictors' degree, if the people's columns and the earlier mediators have these.
    fn degree(&self, people: Degree, mediators: &[Degree]) -> Degree {
        let highest = mediators.iter().copied().fold(people, Degree::max);
        highest.saturating_mul(Degree::MAX)
    }

    /// Whether its cursor has `mean_over`.
    fn has_closed_form(&self) -> bool {
        false
    }

    /// A column for each draw, if the node is a smooth function of a few parameters.
    fn parameters(&self) -> Option<&DMatrix<f64>> {
        None
    }
}

/// The values of a node's parents, for one of the blocks that its cursor holds.
#[derive(Clone, Copy)]
pub struct Parents<'a> {
    pub block: usize,
    /// 0 for the reference exposure and 1 for the other.
    pub arm: usize,
    pub(super) slots: &'a [Block],
    /// The slot of the first mediator, which may have a twin.
    pub(super) first_slot: usize,
}

impl<'a> Parents<'a> {
    #[inline(always)]
    pub fn mediator(&self, index: usize) -> &'a Block {
        &self.slots[if index == 0 { self.first_slot } else { index }]
    }
}

/// A node at some people and one draw.
pub trait Cursor {
    fn set_people(&mut self, people: &People, blocks: Range<usize>);

    /// Call it after `set_people`.
    fn set_draw(&mut self, draw: usize);

    /// The family's parameters beside its predictors.
    fn scales(&self) -> &[f64];

    fn predictor(&self, which: usize, parents: Parents) -> Block;

    /// The fast path of an outcome with one mediator: its mean in each arm over that `mediator`.
    fn mean_over(&self, _block: usize, _mediator: Conditional) -> Option<[Block; 2]> {
        None
    }
}
