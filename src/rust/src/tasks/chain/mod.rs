//! G-computation for a fit of any kind: a task for each reducer.

mod read;

use nalgebra::DMatrix;
use throughline_core::models::chain::{self, Means, Summary};
use throughline_core::models::heterogeneous::{fitted_means, Response};
use throughline_core::Result;

use crate::input::Input;
use crate::job::Work;
use crate::value::{record, Value};
use read::{with_chain, Bound};

pub fn group_means(input: &Input) -> Result<Work> {
    let groups = input.each("groups", |group| group.get("rows"))?;
    let limits = read::population(input)?;
    with_chain(
        input,
        move |Bound {
                  chain,
                  people,
                  request,
                  ..
              },
              run| {
            let means = chain::group_means(chain, people, &groups, request, limits, run)?;
            Ok(means.into_iter().map(write_means).collect())
        },
    )
}

pub fn weighted_sums(input: &Input) -> Result<Work> {
    let (contrasts, weights) = (read::contrasts(input)?, input.get("weights")?);
    with_chain(
        input,
        move |Bound {
                  chain,
                  people,
                  request,
                  ..
              },
              run| {
            let sums = chain::weighted_sums(chain, people, request, &contrasts, &weights, run)?;
            Ok(sums.into_iter().map(Value::from).collect())
        },
    )
}

/// The people's `summaries`. A fit of forests also asks for its `population`, and then gets its
/// `means` and each person's `propensity`, since binding the forests again would be slow.
pub fn person_effects(input: &Input) -> Result<Work> {
    let (contrasts, prob) = (read::contrasts(input)?, input.get("prob")?);
    let limits = read::population(input)?;
    with_chain(input, move |bound, run| {
        let Bound {
            chain,
            people,
            request,
            forests,
        } = bound;
        let own = forests.map(|own| own.own_effects(&request.worlds, &contrasts, prob, run));
        let (summaries, draws) = match own.transpose()?.flatten() {
            Some(summaries) => (summaries, None),
            None => chain::person_effects(chain, people, request, &contrasts, prob, run)
                .map(|(summaries, draws)| (summaries, Some(draws)))?,
        };
        let Some((limits, forests)) = limits.zip(forests) else {
            return Ok(record!(summaries = write_summaries(&summaries)));
        };
        let draws = match draws {
            Some(draws) => draws,
            None => {
                chain::group_means(chain, people, &[], request, None, run)?
                    .remove(0)
                    .draws
            }
        };
        let population = chain::population_means(chain, people, request, &draws, limits, 0, run)?;
        Ok(record!(
            summaries = write_summaries(&summaries),
            means = record!(draws = draws, population = population),
            propensity = fitted_means(run, forests, Response::Exposure)?,
        ))
    })
}

fn write_means(means: Means) -> Value {
    let mut fields = vec![("draws", means.draws.into()), ("error", means.error.into())];
    fields.extend(means.population.map(|draws| ("population", draws.into())));
    Value::Record(fields)
}

/// A column for each effect of each person in turn: its mean, SD and two limits.
fn write_summaries(summaries: &[Summary]) -> DMatrix<f64> {
    let numbers = |one: &Summary| [one.mean, one.sd, one.limits[0], one.limits[1]];
    DMatrix::from_iterator(4, summaries.len(), summaries.iter().flat_map(numbers))
}
