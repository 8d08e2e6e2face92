//! The R binding. R starts a named task as a background job, waits on it, and collects its value.
//!
//! Failures travel back as data, because extendr uses the text of an error as a printf format.

mod input;
mod job;
mod tasks;
mod value;

use extendr_api::prelude::*;
use throughline_core::Run;

use input::Input;
use job::Job;

#[extendr]
fn job_start(task: &str, input: Robj, seed: f64, cores: i32) -> ExternalPtr<Job> {
    let run = Run::new(seed as i64 as u64, cores as usize);
    ExternalPtr::new(Job::start(run, || tasks::prepare(task, &Input::new(input))))
}

/// The share of the work done after waiting up to `seconds`, or `NULL` once the job has ended.
#[extendr]
fn job_wait(mut job: ExternalPtr<Job>, seconds: f64) -> Robj {
    job.wait(seconds).map_or_else(|| ().into(), Robj::from)
}

/// Stops the job if it still runs. Returns `list(value)` or `list(failure, detail)`.
#[extendr]
fn job_finish(mut job: ExternalPtr<Job>) -> Robj {
    match job.finish() {
        Ok(value) => list!(value = value.into_r()).into(),
        Err(failure) => list!(failure = failure.kind, detail = failure.detail).into(),
    }
}

extendr_module! {
    mod throughline;
    fn job_start;
    fn job_wait;
    fn job_finish;
}
