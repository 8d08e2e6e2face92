//! The tasks of the regression engine.

pub mod fit;
pub mod products;
pub mod read;
pub mod terms;

use throughline_core::models::regression::pointwise::{self, Quantity};
use throughline_core::numerics::random::Draw;
use throughline_core::{Error, Result};

use crate::input::Input;
use crate::job::Work;

pub fn uniforms(input: &Input) -> Result<Work> {
    let count: usize = input.get("count")?;
    Ok(Box::new(move |run| {
        let mut rng = run.stream("uniforms", 0);
        Ok((0..count).map(|_| rng.uniform()).collect::<Vec<_>>().into())
    }))
}

/// Draws by rows, or with `prob` each row's mean, SD and interval.
pub fn pointwise(input: &Input) -> Result<Work> {
    let (model, design) = (read::fitted(input)?, read::design(&input.get("design")?)?);
    let quantity = match input.get::<String>("quantity")?.as_str() {
        "log_lik" => Quantity::LogLikelihood,
        "mean" => Quantity::Mean,
        "score" => Quantity::NormalScore,
        "draw" => Quantity::Simulated,
        name => return Err(Error::Invalid(format!("there is no quantity `{name}`"))),
    };
    let prob: Option<f64> = input.get("prob")?;
    Ok(Box::new(move |run| {
        Ok(pointwise::pointwise(&model, &design, quantity, prob, run)?.into())
    }))
}
