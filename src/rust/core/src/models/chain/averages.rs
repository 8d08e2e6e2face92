//! The reducer that keeps the people's average outcome, within each of some groups.

use std::borrow::Cow;

use nalgebra::DMatrix;

use super::people::People;
use super::population::{population_means, Limits};
use super::simulation::simulate;
use super::sizing::with_plan;
use super::system::Chain;
use super::world::Request;
use crate::{Error, Result, Run};

/// The share of the budget that the smallest group gets.
const LEAST_SHARE: f64 = 0.01;

pub struct Means {
    /// Draws by worlds.
    pub draws: DMatrix<f64>,
    /// The same for the people's population, if it was asked for.
    pub population: Option<DMatrix<f64>>,
    /// The largest simulation error of a contrast, over its posterior SD. Zero if exact.
    pub error: f64,
}

/// The means of each of the `groups` of rows, or without any of everyone. With the outcome's
/// `limits`, also those of each group's population.
pub fn group_means(
    chain: &Chain,
    everyone: &People,
    groups: &[Vec<usize>],
    request: &Request,
    limits: Option<Limits>,
    run: &Run,
) -> Result<Vec<Means>> {
    let exists = |rows: &Vec<usize>| rows.iter().max().is_some_and(|&row| row < everyone.rows());
    Error::require(groups.iter().all(exists), "each group has people")?;
    let of_group = |group: usize| {
        let people = match groups.get(group) {
            Some(rows) => Cow::Owned(everyone.select(rows)),
            None => Cow::Borrowed(everyone),
        };
        let mut request = request.clone();
        request.budget *= LEAST_SHARE.max(people.rows() as f64 / everyone.rows() as f64);
        let (draws, error) = means(chain, &people, &request, run)?;
        let population = limits
            .map(|limits| population_means(chain, &people, &request, &draws, limits, group, run));
        Ok(Means {
            population: population.transpose()?,
            draws,
            error,
        })
    };
    (0..groups.len().max(1)).map(of_group).collect()
}

fn means(
    chain: &Chain,
    everyone: &People,
    request: &Request,
    run: &Run,
) -> Result<(DMatrix<f64>, f64)> {
    let people = everyone.condensed(chain.degree_in_people(), run)?;
    with_plan(
        chain,
        &people,
        request,
        run,
        |sweep, is_affordable| {
            if !is_affordable {
                return simulate(sweep, everyone);
            }
            let draws = sweep.in_batches(&chain.all_draws(), "", |_, draws, rng| {
                Ok(sweep.average(&people, draws, 1, rng)?.means)
            })?;
            Ok((draws, 0.0))
        },
        |(draws, _)| draws.iter().any(|mean| mean.is_nan()),
    )
}
