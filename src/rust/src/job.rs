//! A computation on a background thread, so that R stays free to show progress and take Ctrl-C.

use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::mpsc::{channel, Receiver, RecvTimeoutError};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use throughline_core::{Error, Progress, Result, Run};

use crate::value::Value;

/// A task whose input has been copied out of R, so that any thread may run it.
pub type Work = Box<dyn FnOnce(&Run) -> Result<Value> + Send>;

type Outcome = std::result::Result<Value, Failure>;

pub struct Failure {
    pub kind: &'static str,
    pub detail: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Cancelled => "cancelled",
            Error::Invalid(_) => "invalid",
            Error::Numerical(_) => "numerical",
        };
        let detail = error.to_string();
        Self { kind, detail }
    }
}

pub struct Job {
    progress: Arc<Progress>,
    /// Disconnects when the thread ends.
    alive: Receiver<()>,
    thread: std::result::Result<JoinHandle<Outcome>, Failure>,
}

impl Job {
    pub fn start(run: Run, prepare: impl FnOnce() -> Result<Work>) -> Self {
        // The default hook would print to the console, behind R's back.
        std::panic::set_hook(Box::new(|_| ()));
        let progress = run.progress();
        let (lifeline, alive) = channel();
        let thread = guarded(prepare).and_then(|work| {
            let body = move || {
                let _lifeline = lifeline;
                guarded(|| work(&run))
            };
            let spawned = thread::Builder::new().spawn(body);
            spawned.map_err(|error| Error::Invalid(error.to_string()).into())
        });
        Self {
            progress,
            alive,
            thread,
        }
    }

    pub fn wait(&mut self, seconds: f64) -> Option<f64> {
        let waited = self.alive.recv_timeout(Duration::from_secs_f64(seconds));
        (waited == Err(RecvTimeoutError::Timeout)).then(|| self.progress.fraction())
    }

    pub fn finish(&mut self) -> Outcome {
        self.progress.cancel();
        let thread = std::mem::replace(&mut self.thread, Err(Error::Cancelled.into()))?;
        thread.join().map_err(panic_failure)?
    }
}

fn guarded<T>(body: impl FnOnce() -> Result<T>) -> std::result::Result<T, Failure> {
    Ok(catch_unwind(AssertUnwindSafe(body)).map_err(panic_failure)??)
}

fn panic_failure(payload: Box<dyn std::any::Any + Send>) -> Failure {
    let literal = payload.downcast_ref::<&str>().map(|text| text.to_string());
    let detail = literal.or_else(|| payload.downcast_ref::<String>().cloned());
    Failure {
        kind: "panic",
        detail: detail.unwrap_or_default(),
    }
}
