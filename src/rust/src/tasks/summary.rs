//! Summarises each column of a matrix of draws.

use nalgebra::DMatrix;
use throughline_core::numerics::summary::{self, Summariser, Summary};
use throughline_core::Result;

use crate::input::Input;
use crate::job::Work;
use crate::value::record;

pub fn summarise(input: &Input) -> Result<Work> {
    let draws: DMatrix<f64> = input.get("draws")?;
    let summariser = Summariser::new(draws.nrows(), input.get("chains")?)?;
    let prob: f64 = input.get("prob")?;
    Ok(Box::new(move |run| {
        run.expect(draws.ncols());
        let summaries = run.map(draws.ncols(), |column| {
            run.advance(1)?;
            summariser.summarise(draws.column(column).as_slice(), prob, run)
        })?;
        let each = |figure: fn(&Summary) -> f64| summaries.iter().map(figure).collect::<Vec<_>>();
        Ok(record!(
            mean = each(|summary| summary.mean),
            median = each(|summary| summary.median),
            sd = each(|summary| summary.sd),
            lower = each(|summary| summary.lower),
            upper = each(|summary| summary.upper),
            p_positive = each(|summary| summary.p_positive),
            rhat = each(|summary| summary.rhat),
            ess = each(|summary| summary.ess),
        ))
    }))
}

/// Two limits for each column.
pub fn limits(input: &Input) -> Result<Work> {
    let (draws, prob): (DMatrix<f64>, f64) = (input.get("draws")?, input.get("prob")?);
    Ok(Box::new(move |_| {
        let of_column = |column| summary::limits(draws.column(column).as_slice(), prob);
        let limits = (0..draws.ncols()).flat_map(of_column);
        Ok(DMatrix::from_iterator(2, draws.ncols(), limits).into())
    }))
}
