//! The models' means at the people's observed exposure and mediator.

use nalgebra::DMatrix;

use super::posterior::{fold_blocks, Posterior};
use super::sample::Response;
use crate::{Error, Result, Run};

/// The matrix of the chosen `draws` by people.
pub fn fitted_draws(
    run: &Run,
    posterior: &dyn Posterior,
    response: Response,
    draws: &[usize],
) -> Result<DMatrix<f64>> {
    let rows = start(run, posterior, response)?;
    let mut places = vec![Vec::new(); posterior.draws()];
    for (place, &draw) in draws.iter().enumerate() {
        Error::require(draw < places.len(), "there is no such draw")?;
        places[draw].push(place);
    }
    let parts = fold_blocks(run, rows, Vec::new, |values: &mut Vec<f32>, block| {
        let (first, mut places) = (values.len(), places.iter());
        values.resize(first + block.len() * draws.len(), 0.0);
        posterior.fitted(response, block, &mut |means| {
            for place in places.next().into_iter().flatten() {
                let column = values[first + place..].iter_mut().step_by(draws.len());
                column.zip(means).for_each(|(value, &mean)| *value = mean);
            }
        });
        Ok(())
    })?;
    Ok(DMatrix::from_iterator(
        draws.len(),
        rows,
        parts.into_iter().flatten().map(f64::from),
    ))
}

/// Each person's posterior mean.
pub fn fitted_means(run: &Run, posterior: &dyn Posterior, response: Response) -> Result<Vec<f64>> {
    let parts = fold_blocks(
        run,
        start(run, posterior, response)?,
        Vec::new,
        |means, block| {
            means.extend(posterior.fitted_mean(response, block));
            Ok(())
        },
    )?;
    Ok(parts.concat())
}

/// Checks that what precedes `response` is known, announces the work, and counts the people.
fn start(run: &Run, posterior: &dyn Posterior, response: Response) -> Result<usize> {
    let people = posterior.people();
    let inputs = &[&people.exposure, &people.mediator][..response as usize];
    let known = inputs.iter().all(|input| !input.values.is_empty());
    Error::require(known, "a model's inputs are missing")?;
    run.expect(people.rows());
    Ok(people.rows())
}
