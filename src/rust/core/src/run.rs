//! The one runner behind every computation: threads, random streams, progress and cancelling.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::Arc;

use rayon::prelude::*;

use crate::numerics::random::{stream, Stream};
use crate::{Error, Result};

/// All that a watching thread shares with a running computation.
#[derive(Default)]
pub struct Progress {
    cancelled: AtomicBool,
    expected: AtomicU64,
    done: AtomicU64,
}

impl Progress {
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// The share of the announced work that is done.
    pub fn fraction(&self) -> f64 {
        (self.done.load(Relaxed) as f64 / self.expected.load(Relaxed).max(1) as f64).min(1.0)
    }
}

pub struct Run {
    seed: u64,
    cores: usize,
    progress: Arc<Progress>,
}

impl Run {
    /// A run on at most `cores` threads. No result depends on that number.
    pub fn new(seed: u64, cores: usize) -> Self {
        let available = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            seed,
            cores: cores.clamp(1, available),
            progress: Arc::default(),
        }
    }

    pub fn progress(&self) -> Arc<Progress> {
        Arc::clone(&self.progress)
    }

    /// Announces `work` more units, which `advance` will count off.
    pub fn expect(&self, work: usize) {
        self.progress.expected.fetch_add(work as u64, Relaxed);
    }

    /// Counts off `work` units. Call it, or `check`, several times a second.
    pub fn advance(&self, work: usize) -> Result<()> {
        self.progress.done.fetch_add(work as u64, Relaxed);
        self.check()
    }

    /// Fails once the run has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.progress.cancelled.load(Relaxed) {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }

    /// The random stream of task `index` among the tasks with this `purpose`.
    pub fn stream(&self, purpose: &str, index: usize) -> Stream {
        stream(self.seed, purpose, index as u64)
    }

    /// Runs tasks `0..count` in parallel and returns their results in order. Do not nest it.
    pub fn map<T: Send>(
        &self,
        count: usize,
        task: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let checked = |index| self.check().and_then(|()| task(index));
        match self.cores.min(count) {
            0 | 1 => (0..count).map(checked).collect(),
            threads => on_threads(threads, || {
                (0..count).into_par_iter().map(checked).collect()
            })?,
        }
    }

    /// Folds `0..count` in pieces of `step`, in parallel, and counts them off. The parts that it
    /// returns do not depend on the number of cores.
    pub fn fold<State, T: Send>(
        &self,
        count: usize,
        step: usize,
        start: impl Fn() -> State + Sync,
        add: impl Fn(&mut State, Range<usize>) -> Result<()> + Sync,
        finish: impl Fn(State) -> T + Sync,
    ) -> Result<Vec<T>> {
        const MOST_PARTS: usize = 16;
        let pieces = count.div_ceil(step);
        let parts = pieces.min(MOST_PARTS);
        self.map(parts, |part| {
            let mut state = start();
            for piece in part * pieces / parts..(part + 1) * pieces / parts {
                let piece = piece * step..count.min((piece + 1) * step);
                add(&mut state, piece.clone())?;
                self.advance(piece.len())?;
            }
            Ok(finish(state))
        })
    }

    /// Runs two tasks in parallel. Do not nest it.
    pub fn both<A: Send, B: Send>(
        &self,
        first: impl FnOnce() -> Result<A> + Send,
        second: impl FnOnce() -> Result<B> + Send,
    ) -> Result<(A, B)> {
        let (first, second) = on_threads(self.cores.min(2), || rayon::join(first, second))?;
        Ok((first?, second?))
    }

    /// Like `map`, with a random stream for each task.
    pub fn chains<T: Send>(
        &self,
        purpose: &str,
        count: usize,
        chain: impl Fn(usize, &mut Stream) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.map(count, |index| {
            chain(index, &mut self.stream(purpose, index))
        })
    }
}

// A scoped pool leaves no thread behind, and rayon's global one hangs in a forked child.
fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> Result<T> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_scoped(rayon::ThreadBuilder::run, |pool| pool.install(work))
        .map_err(|error| Error::Invalid(format!("could not start threads: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::Draw;

    #[test]
    fn draws_depend_on_seed_purpose_and_chain_but_not_on_cores() {
        let draws = |seed, cores, purpose| {
            Run::new(seed, cores)
                .chains(purpose, 4, |_, rng| Ok(rng.uniform()))
                .unwrap()
        };
        let first = draws(1, 1, "a");
        assert_eq!(first, draws(1, 2, "a"));
        assert_ne!(first, draws(2, 1, "a"));
        assert_ne!(first, draws(1, 1, "b"));
        assert_ne!(first[0], first[1]);
    }

    #[test]
    fn cancelling_stops_the_tasks() {
        let run = Run::new(1, 2);
        let outcome: Result<Vec<()>> = run.map(2, |_| loop {
            run.advance(1)?;
            run.progress().cancel();
        });
        assert_eq!(outcome, Err(Error::Cancelled));
    }
}
