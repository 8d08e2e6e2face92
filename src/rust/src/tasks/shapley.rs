//! SHAP values of people's effects.

use throughline_core::{shapley, Result};

use crate::input::Input;
use crate::job::Work;
use crate::value::record;

pub fn explain(input: &Input) -> Result<Work> {
    let codes: Vec<u8> = input.get("codes")?;
    let values: Vec<f64> = input.get("values")?;
    Ok(Box::new(move |run| {
        let found = shapley::explain(&codes, &values, run)?;
        Ok(record!(
            contributions = found.contributions,
            fidelity = found.fidelity
        ))
    }))
}
