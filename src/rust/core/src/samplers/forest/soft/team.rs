//! Chains that warm up side by side, and tell each other which splines they have found.
//!
//! Only proposals are shared, and they are fixed before draws are kept, so that the chains then run
//! independently and their agreement means what it usually does.

use std::sync::{Arc, Mutex};

use super::chain::{Chain, Phase};
use super::splines::Library;
use crate::numerics::random::Stream;
use crate::{Result, Run};

/// The chains pool their finds after each of these equal stages. The linear terms and the splines
/// go first, so that trees do not settle on what those fit better. Trees then try every axis for a
/// while, before the sparse prior narrows their choice.
const WARM_UP: [Phase; 8] = [
    Phase::Linear,
    Phase::Linear,
    Phase::Linear,
    Phase::AnyAxis,
    Phase::AnyAxis,
    Phase::Searching,
    Phase::Searching,
    Phase::Settling,
];
/// The stages of a further warm-up.
const RESUMED: usize = 3;

pub struct Team<'a> {
    members: Vec<Mutex<(Chain<'a>, Stream)>>,
    is_warm: bool,
}

impl<'a> Team<'a> {
    /// A copy of `start` for each random stream.
    pub fn new(start: &Chain<'a>, streams: impl IntoIterator<Item = Stream>) -> Self {
        let member = |rng| Mutex::new((start.clone(), rng));
        Self {
            members: streams.into_iter().map(member).collect(),
            is_warm: false,
        }
    }

    /// Runs a task on each chain, in parallel if there are several.
    pub fn each<T: Send>(
        &self,
        run: &Run,
        task: impl Fn(&mut Chain<'a>, &mut Stream) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        run.map(self.members.len(), |index| {
            let (chain, rng) = &mut *self.members[index].lock().expect("no task has panicked");
            task(chain, rng)
        })
    }

    pub fn warm_up(&mut self, sweeps: usize, run: &Run) -> Result<()> {
        let first = usize::from(self.is_warm) * (WARM_UP.len() - RESUMED);
        let phases = &WARM_UP[first..];
        for (stage, &phase) in phases.iter().enumerate() {
            let [start, end] = [stage, stage + 1].map(|edge| edge * sweeps / phases.len());
            let seen = self.each(run, |chain, rng| {
                for _ in start..end {
                    chain.step(phase, rng);
                    run.advance(1)?;
                }
                Ok(std::mem::take(&mut chain.splines.seen))
            })?;
            let library = Arc::new(Library::new(seen.into_iter().flatten()));
            for member in &mut self.members {
                let (chain, _) = member.get_mut().expect("no task has panicked");
                chain.splines.library = Arc::clone(&library);
            }
        }
        self.is_warm = true;
        Ok(())
    }
}
