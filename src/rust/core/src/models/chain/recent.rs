//! The last few results of a costly function of blocks. The worlds of one draw differ in only some
//! of the mediators, so they ask for the same values again and again.

use crate::numerics::block::{Block, WIDTH};

const KEPT: usize = 8;

#[derive(Default)]
struct Entry {
    tag: usize,
    inputs: Vec<Block>,
    outputs: Vec<Block>,
}

#[derive(Default)]
pub(super) struct Recent {
    entries: [Entry; KEPT],
    /// How many results have been added since it was cleared.
    added: usize,
}

impl Recent {
    pub fn clear(&mut self) {
        self.added = 0;
    }

    /// The place of the result for a `tag` and `inputs`, if it is still here.
    #[inline(always)]
    pub fn find<'a>(
        &self,
        tag: usize,
        inputs: impl Iterator<Item = &'a Block> + Clone,
    ) -> Option<usize> {
        'entries: for (place, entry) in self.entries[..self.added.min(KEPT)].iter().enumerate() {
            for (known, given) in entry.inputs.iter().zip(inputs.clone()) {
                if entry.tag != tag || !is_same(known, given) {
                    continue 'entries;
                }
            }
            return Some(place);
        }
        None
    }

    /// Puts a result in the place of the oldest, and returns that place.
    #[inline(always)]
    pub fn add<'a>(
        &mut self,
        tag: usize,
        inputs: impl Iterator<Item = &'a Block>,
        fill: impl FnOnce(&mut Vec<Block>),
    ) -> usize {
        let place = self.added % KEPT;
        let entry = &mut self.entries[place];
        entry.tag = tag;
        entry.inputs.clear();
        entry.inputs.extend(inputs);
        entry.outputs.clear();
        fill(&mut entry.outputs);
        self.added += 1;
        place
    }

    pub fn get(&self, place: usize) -> &[Block] {
        &self.entries[place].outputs
    }
}

#[inline(always)]
fn is_same(left: &Block, right: &Block) -> bool {
    if left[0] != right[0] {
        return false;
    }
    let mut differences = 0;
    for row in 0..WIDTH {
        differences |= left[row].to_bits() ^ right[row].to_bits();
    }
    differences == 0
}
