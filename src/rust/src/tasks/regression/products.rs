//! The tasks that take a model's cross products, and read them.

use nalgebra::DMatrix;
use throughline_core::models::regression::least_squares::{self, Coding};
use throughline_core::{Error, Result};

use super::read::{self, groups};
use crate::input::Input;
use crate::job::Work;
use crate::value::{record, Value};

pub fn cross_products(input: &Input) -> Result<Work> {
    let (design, by_arm) = (read::design(&input.get("design")?)?, input.get("by_arm")?);
    Ok(Box::new(move |run| {
        let groups = design.grouped_products(by_arm, run)?;
        Ok(groups.into_iter().map(Value::from).collect())
    }))
}

pub fn least_squares(input: &Input) -> Result<Work> {
    let (groups, order): (_, Vec<usize>) = (groups(input)?, input.get("order")?);
    Ok(Box::new(move |_| {
        let fit = least_squares::least_squares(&groups, &order)?;
        Ok(record!(
            redundant = fit.redundant,
            coefficients = fit.coefficients.as_slice().to_vec(),
            variances = fit.variances
        ))
    }))
}

pub fn recoding(input: &Input) -> Result<Work> {
    let (products, order): (DMatrix<f64>, Vec<usize>) =
        (input.get("products")?, input.get("order")?);
    let codings = input.each("columns", |column| {
        match column.get::<String>("coding")?.as_str() {
            "whole" => Ok(Coding::Whole),
            "remainder" => Ok(Coding::Remainder),
            "unit remainder" => Ok(Coding::UnitRemainder),
            name => Err(Error::Invalid(format!("there is no coding `{name}`"))),
        }
    })?;
    Ok(Box::new(move |_| {
        Ok(least_squares::recoding(&products, &order, &codings).into())
    }))
}
