//! The forests' people, from the lists that R sends.

use throughline_core::models::chain::People;
use throughline_core::models::heterogeneous::{Response, Sample, Variable};
use throughline_core::{Error, Result};

use crate::input::Input;

pub fn read_people(input: &Input) -> Result<Sample> {
    let variable = |name| -> Result<Variable> {
        let variable: Input = input.get(name)?;
        let values = variable.get::<Option<_>>("values")?.unwrap_or_default();
        Ok(Variable {
            values,
            levels: variable.get("levels")?,
        })
    };
    let arms: Input = input.get("arms")?;
    let x: nalgebra::DMatrix<f64> = input.get("x")?;
    let columns = x.column_iter().map(|column| column.as_slice().to_vec());
    let people = Sample {
        x: People::new(x.nrows(), columns.collect())?,
        covariate: input.get("covariate")?,
        exposure: variable("exposure")?,
        mediator: variable("mediator")?,
        outcome: variable("outcome")?,
        arms: [arms.get("reference")?, arms.get("exposed")?],
    };
    people.checked()
}

pub fn read_response(input: &Input) -> Result<Response> {
    match input.get::<String>("response")?.as_str() {
        "exposure" => Ok(Response::Exposure),
        "mediator" => Ok(Response::Mediator),
        "outcome" => Ok(Response::Outcome),
        _ => Err(Error::Invalid("the response is unknown".into())),
    }
}
