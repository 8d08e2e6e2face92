//! The structured model's regressions as nodes of a chain.
//!
//! The people's columns are all the predictors in the reference arm, and then the other exposure.

use std::ops::Range;

use pulp::Simd;

use super::coding::{EXPOSURE, MEDIATOR};
use super::model::{Model, ATOMS};
use crate::models::chain::{Cursor, Grain, Node, Parents, People};
use crate::models::heterogeneous::errors::{family_of, rough_normal_cdf, Errors};
use crate::models::heterogeneous::posterior::{fold_blocks, narrow, part, widen, GRAIN};
use crate::models::heterogeneous::{Nodes, Response, Sample};
use crate::models::regression::families::{Conditional, Family};
use crate::numerics::block::{block, Block, WIDTH};
use crate::numerics::simd::vectorised;
use crate::samplers::forest::soft::{with_simd, Draws, Frame, Section, Tile, Workspace};
use crate::{Result, Run};

pub fn nodes<'a>(model: &'a Model, sample: &'a Sample, run: &Run) -> Result<Nodes<'a>> {
    let (coding, rows) = (&model.coding, sample.rows());
    run.expect(rows);
    let blocks = fold_blocks(run, rows, Vec::new, |kept, block| {
        kept.push(model.derived(sample, block));
        Ok(())
    })?;
    let measured = coding.predictors(sample, 0..rows, &sample.arms[0]);
    let mut columns: Vec<Vec<f64>> = measured.into_iter().map(Into::into).collect();
    // The observed mediator tells people apart, but no world reads it.
    columns[coding.predictor_of(sample, MEDIATOR)].fill(0.0);
    for derived in 0..3 {
        let values = blocks.iter().flatten().flat_map(|own| &own[derived]);
        columns.push(values.copied().collect());
    }
    let exposed = sample.arms[1].iter();
    columns.push(
        exposed
            .map(|&value| coding.exposure(sample, value))
            .collect(),
    );
    let node = |response| -> Box<dyn Node> {
        Box::new(Regression {
            model,
            sample,
            response,
        })
    };
    let nodes = [Response::Mediator, Response::Outcome].map(node);
    Ok((nodes.into(), People::new(rows, columns)?))
}

#[derive(Clone, Copy)]
struct Regression<'a> {
    model: &'a Model,
    sample: &'a Sample,
    response: Response,
}

impl<'a> Regression<'a> {
    fn is_outcome(&self) -> bool {
        self.response == Response::Outcome
    }

    fn kept(&self) -> &'a Draws {
        [&self.model.mediator, &self.model.outcome][usize::from(self.is_outcome())]
    }
}

impl Node for Regression<'_> {
    /// The shape of the outcome's errors is not kept, as only its mean counts.
    fn family(&self) -> &dyn Family {
        let errors = [&Errors::Atoms, &Errors::Normal][usize::from(self.is_outcome())];
        family_of(self.sample.response(self.response), errors)
    }

    fn draws(&self) -> usize {
        self.kept().count()
    }

    fn grain(&self) -> Grain {
        GRAIN
    }

    fn cursor(&self) -> Box<dyn Cursor + '_> {
        Box::new(Sections {
            node: *self,
            frames: Default::default(),
            workspace: Workspace::default(),
            error_scales: [Tile::ONE; 2],
            atoms: &[],
        })
    }

    fn has_closed_form(&self) -> bool {
        !self.sample.mediator.is_binary()
    }
}

/// A regression as a function of the mediator, for one tile of people in each arm.
struct Sections<'a> {
    node: Regression<'a>,
    frames: [Frame; 2],
    workspace: Workspace<2>,
    /// The mediator's.
    error_scales: [Tile; 2],
    atoms: &'a [f64],
}

impl Sections<'_> {
    /// In each of `arms`, the mean predictor over `centre + scale * atom`. Only the curves need
    /// averaging, and the arms share them.
    #[inline(always)]
    fn averaged<const N: usize>(
        &self,
        simd: impl Simd,
        block: usize,
        arms: [usize; N],
        [centre, scale]: [&Rows; 2],
        atoms: &[f64],
    ) -> [Rows; N] {
        let (sections, mut means) = (&self.workspace.sections, [[0.0; WIDTH]; N]);
        for index in 0..N {
            let Section { level, slope, .. } = &sections[arms[index]];
            means[index] = *part(level, block);
            add_products(simd, &mut means[index], part(slope, block), centre);
        }
        for (position, (curve, _)) in sections[0].curves.iter().enumerate() {
            let average = curve.average(centre, scale, atoms);
            for index in 0..N {
                let height = part(&sections[arms[index]].curves[position].1, block);
                add_products(simd, &mut means[index], height, &average);
            }
        }
        means
    }

    /// The outcome's mean in each arm, over a continuous mediator.
    #[inline(always)]
    fn integrate(&self, simd: impl Simd, block: usize, mediator: Conditional) -> [Rows; 2] {
        let (centre, scale) = (narrow(mediator.predictor), narrow(mediator.second));
        if !self.node.kept().is_probit() {
            return self.averaged(simd, block, [0, 1], [&centre, &scale], mediator.scales);
        }
        let mut risks = [[0.0; WIDTH]; 2];
        for &atom in mediator.scales {
            let mut value = centre;
            add_products(simd, &mut value, &scale, &[atom as f32; WIDTH]);
            let predictors = self.averaged(simd, block, [0, 1], [&value, &scale], &[0.0]);
            let pairs = risks
                .as_flattened_mut()
                .iter_mut()
                .zip(predictors.as_flattened());
            for (risk, &predictor) in pairs {
                *risk += rough_normal_cdf(predictor) / ATOMS as f32;
            }
        }
        risks
    }
}

type Rows = [f32; WIDTH];

#[inline(always)]
fn add_products<S: Simd>(simd: S, sum: &mut Rows, left: &Rows, right: &Rows) {
    let (left, right) = (S::as_simd_f32s(left).0, S::as_simd_f32s(right).0);
    for (index, sum) in S::as_mut_simd_f32s(sum).0.iter_mut().enumerate() {
        *sum = simd.add_f32s(*sum, simd.mul_f32s(left[index], right[index]));
    }
}

impl Cursor for Sections<'_> {
    fn set_people(&mut self, people: &People, blocks: Range<usize>) {
        let (coding, rows) = (&self.node.model.coding, people.rows_of(blocks));
        let exposure = coding.predictor_of(self.node.sample, EXPOSURE);
        let column = |index| &people.column(index)[rows.clone()];
        let mut predictors: Vec<&[f64]> = (0..coding.scalings.len()).map(column).collect();
        self.frames[0] = coding.frame_of(&predictors, exposure);
        predictors[exposure] = column(coding.scalings.len());
        self.frames[1] = coding.frame_of(&predictors, exposure);
    }

    fn set_draw(&mut self, draw: usize) {
        let kept = self.node.kept();
        kept.sections(draw, &self.frames, MEDIATOR, &mut self.workspace);
        if !self.node.is_outcome() && !kept.is_probit() {
            self.atoms = &self.node.model.atoms[draw * ATOMS..][..ATOMS];
            vectorised!(
                for (scale, frame) in self.error_scales.iter_mut().zip(&self.frames) {
                    *scale = kept.error_scale(draw, frame, 0);
                }
            );
        }
    }

    fn scales(&self) -> &[f64] {
        self.atoms
    }

    fn predictor(&self, which: usize, parents: Parents) -> Block {
        let Parents { block, arm, .. } = parents;
        let tile = match which {
            0 if self.node.is_outcome() => {
                let (coding, values) = (&self.node.model.coding, parents.mediator(0));
                let [zero, one] = [0.0, 1.0].map(|value| coding.mediator(self.node.sample, value));
                let coded = block!(row => zero + (one - zero) * values[row]);
                return with_simd!(simd => {
                    let point = [&narrow(&coded), &[0.0; WIDTH]];
                    widen(&self.averaged(simd, block, [arm], point, &[0.0])[0])
                });
            }
            0 => &self.workspace.sections[arm].level,
            _ => &self.error_scales[arm],
        };
        vectorised!(widen(part(tile, block)))
    }

    fn mean_over(&self, block: usize, mediator: Conditional) -> Option<[Block; 2]> {
        with_simd!(simd => {
            let [reference, exposed] = self.integrate(simd, block, mediator);
            Some([widen(&reference), widen(&exposed)])
        })
    }
}
