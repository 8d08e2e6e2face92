//! The tasks that R can start. Each reads its input, and returns the work that calls the core.

mod chain;
mod heterogeneous;
mod paper;
mod regression;
mod sample;
mod shapley;
mod structured;
mod summary;

use throughline_core::{Error, Result};

use crate::input::Input;
use crate::job::Work;

pub fn prepare(task: &str, input: &Input) -> Result<Work> {
    match task {
        "paper_fit" => paper::fit(input),
        "structured_fit" => structured::fit(input),
        "structured_error_scales" => structured::error_scales(input),
        "person_effects" => chain::person_effects(input),
        "weighted_sums" => chain::weighted_sums(input),
        "group_means" => chain::group_means(input),
        "fitted_draws" => heterogeneous::fitted_draws(input),
        "fitted_means" => heterogeneous::fitted_means(input),
        "cross_products" => regression::products::cross_products(input),
        "least_squares" => regression::products::least_squares(input),
        "recoding" => regression::products::recoding(input),
        "choose_terms" => regression::terms::choose_terms(input),
        "expected_values" => regression::terms::expected_values(input),
        "curve_values" => regression::terms::curve_values(input),
        "fit_chain" => regression::fit::fit_chain(input),
        "uniforms" => regression::uniforms(input),
        "pointwise" => regression::pointwise(input),
        "limits" => summary::limits(input),
        "summarise" => summary::summarise(input),
        "shapley" => shapley::explain(input),
        _ => Err(Error::Invalid(format!("there is no task `{task}`"))),
    }
}
