//! What an `hmbart()` fit of either method tells about some people.

use throughline_core::models::heterogeneous::paper::{Model as PaperModel, PaperPosterior};
use throughline_core::models::heterogeneous::structured::Bound;
use throughline_core::models::heterogeneous::{self as core, Posterior, Sample};
use throughline_core::{Error, Result, Run};

use super::sample::{read_people, read_response};
use super::{paper, structured};
use crate::input::Input;
use crate::job::Work;

/// A model and people that have been read from R. Binding them may take time.
pub enum Forests {
    Paper(PaperModel, Sample),
    Structured(Bound),
}

impl Forests {
    /// From the fields `model` and `people`.
    pub fn read(input: &Input) -> Result<Self> {
        let (model, people): (Input, _) =
            (input.get("model")?, read_people(&input.get("people")?)?);
        match model.get::<String>("method")?.as_str() {
            "paper" => Ok(Self::Paper(paper::read_model(&model, &people)?, people)),
            "structured" => {
                Bound::new(structured::read_model(&model)?, people).map(Self::Structured)
            }
            name => Err(Error::Invalid(format!("there is no method `{name}`"))),
        }
    }

    pub fn bind(self, run: &Run) -> Result<Box<dyn Posterior>> {
        Ok(match self {
            Self::Paper(model, people) => Box::new(PaperPosterior::new(run, model, people)?),
            Self::Structured(bound) => Box::new(bound),
        })
    }
}

pub fn fitted_draws(input: &Input) -> Result<Work> {
    let (response, draws): (_, Vec<usize>) = (read_response(input)?, input.get("draws")?);
    let forests = Forests::read(input)?;
    Ok(Box::new(move |run| {
        Ok(core::fitted_draws(run, &*forests.bind(run)?, response, &draws)?.into())
    }))
}

pub fn fitted_means(input: &Input) -> Result<Work> {
    let response = read_response(input)?;
    let forests = Forests::read(input)?;
    Ok(Box::new(move |run| {
        Ok(core::fitted_means(run, &*forests.bind(run)?, response)?.into())
    }))
}
