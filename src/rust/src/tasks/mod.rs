//! The tasks that R can start. Each reads its input, and returns the work that calls the core.

mod heterogeneous;
mod paper;
mod summary;

use throughline_core::{Error, Result};

use crate::input::Input;
use crate::job::Work;

pub fn prepare(task: &str, input: &Input) -> Result<Work> {
    match task {
        "echo" => {
            let x: nalgebra::DMatrix<f64> = input.get("x")?;
            Ok(Box::new(move |_| Ok(crate::value::record!(x = x))))
        }
        "paper_fit" => paper::fit(input),
        "person_effects" => heterogeneous::person_effects(input),
        "weighted_sums" => heterogeneous::weighted_sums(input),
        "group_means" => heterogeneous::group_means(input),
        "fitted_draws" => heterogeneous::fitted_draws(input),
        "fitted_means" => heterogeneous::fitted_means(input),
        "summarise" => summary::summarise(input),
        _ => Err(Error::Invalid(format!("there is no task `{task}`"))),
    }
}
