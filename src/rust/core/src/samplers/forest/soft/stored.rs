//! The kept draws of a regression, and its mean and error scale for any rows.

use pulp::Simd;

use super::chain::Chain;
use super::curve::Curve;
use super::design::{Basis, Design, Frame};
use super::forms::Form;
use super::gates::{spread, WIDTHS};
use super::noise::{Stump, STUMPS};
use super::splines::SplineDraws;
use super::terms::Terms;
use super::tile::{with_simd, Dot, Tile, TILE};
use crate::samplers::forest::{ForestDraws, MOST_LEAVES};
use crate::{Error, Result};

const NOISE_NUMBERS: usize = 1 + STUMPS * Stump::NUMBERS;

#[derive(Debug, Clone)]
pub struct PartDraws {
    pub basis: Basis,
    pub terms: Terms,
    /// For each draw, the offset, the intercept and then the slopes.
    pub coefficients: Vec<f64>,
    /// For each draw, the bytes of each slope's form.
    pub forms: Vec<u8>,
    pub splines: SplineDraws,
    pub forest: ForestDraws,
    /// For each tree of each draw, the number of its width.
    pub widths: Vec<u8>,
    /// For each tree of each draw, its curve's numbers, if it has one.
    pub curves: Vec<f64>,
}

#[derive(Debug, Clone)]
pub struct Draws {
    pub cut_counts: Vec<u8>,
    pub parts: Vec<PartDraws>,
    /// For each draw, the precision and then the stumps' numbers. Empty under the probit link.
    pub noise: Vec<f64>,
}

/// The mean of one tile of rows in one draw, as a function of one input.
#[derive(Debug, Clone)]
pub struct Section {
    pub level: Tile,
    pub slope: Tile,
    /// Each curve, with what it is multiplied by.
    pub curves: Vec<(Curve, Tile)>,
}

impl Section {
    #[inline(always)]
    pub fn at(&self, input: &Tile) -> Tile {
        let mut mean = Tile::from_fn(|row| self.level[row] + self.slope[row] * input[row]);
        for (curve, height) in &self.curves {
            let curve = curve.at(input);
            mean.update(|row, mean| mean + height[row] * curve[row]);
        }
        mean
    }
}

/// Room to evaluate draws in, for `N` frames at once.
pub struct Workspace<const N: usize> {
    leaves: Vec<Tile>,
    /// Those of the last call of `Draws::sections`.
    pub sections: [Section; N],
}

impl<const N: usize> Default for Workspace<N> {
    fn default() -> Self {
        Self {
            leaves: vec![Tile::ZERO; MOST_LEAVES],
            sections: std::array::from_fn(|_| Section {
                level: Tile::ZERO,
                slope: Tile::ZERO,
                curves: Vec::new(),
            }),
        }
    }
}

impl Draws {
    /// No draws yet.
    pub fn new(design: &Design) -> Self {
        let parts = design.parts.iter().map(|part| PartDraws {
            basis: part.basis.clone(),
            terms: Terms::new(part),
            coefficients: Vec::new(),
            forms: Vec::new(),
            splines: SplineDraws::default(),
            forest: ForestDraws::new(part.trees),
            widths: Vec::new(),
            curves: Vec::new(),
        });
        Self {
            cut_counts: design.cut_counts.clone(),
            parts: parts.collect(),
            noise: Vec::new(),
        }
    }

    /// Keeps the chain's present state.
    pub fn push(&mut self, chain: &Chain) {
        for (part, (kept, state)) in self.parts.iter_mut().zip(&chain.parts).enumerate() {
            kept.splines.push(&chain.splines, part);
            kept.coefficients
                .extend([state.offset, state.intercept].map(f64::from));
            let slopes = state.slopes.slopes.iter();
            kept.coefficients
                .extend(slopes.map(|slope| f64::from(slope.value)));
            for (index, slope) in state.slopes.slopes.iter().enumerate() {
                let used = kept.terms.form_start(index + 1) - kept.terms.form_start(index);
                kept.forms.extend(&slope.form.to_bytes()[..used]);
            }
            for (shape, values) in state.forest.shapes.iter().zip(&state.forest.values) {
                kept.forest.push(&shape.tree, values.iter().copied());
                kept.widths.push(shape.width);
                if let Basis::Curves(_) = kept.basis {
                    kept.curves.extend(shape.curve.curve.to_numbers());
                }
            }
        }
        if let Some(noise) = &chain.noise {
            self.noise.push(noise.precision);
            self.noise
                .extend(noise.stumps.iter().flat_map(|stump| stump.to_numbers()));
        }
    }

    /// Adds the draws of another chain.
    pub fn append(&mut self, other: &Self) {
        for (kept, other) in self.parts.iter_mut().zip(&other.parts) {
            kept.coefficients.extend(&other.coefficients);
            kept.forms.extend(&other.forms);
            kept.splines.append(&other.splines);
            kept.forest.append(&other.forest);
            kept.widths.extend(&other.widths);
            kept.curves.extend(&other.curves);
        }
        self.noise.extend(&other.noise);
    }

    pub fn count(&self) -> usize {
        self.parts.first().map_or(0, |part| part.forest.draws())
    }

    pub fn is_probit(&self) -> bool {
        self.noise.is_empty()
    }

    /// Checks that stored draws fit together, and fit frames with this many terms.
    pub fn check(&self, terms: usize) -> Result<()> {
        let finite = |numbers: &[f64]| numbers.iter().all(|number| number.is_finite());
        let part_is_intact = |part: &PartDraws| {
            let trees = self.count() * part.forest.trees();
            let curves = usize::from(matches!(part.basis, Basis::Curves(_))) * trees;
            part.forest.draws() == self.count()
                && part.terms.list.iter().all(|&term| term < terms)
                && part.terms.paired.end.max(part.terms.ridged.end) <= part.terms.list.len()
                && part.terms.ridged.start <= part.terms.ridged.end
                && part.coefficients.len() == self.count() * (2 + part.terms.list.len())
                && part.forms.len() == self.count() * part.terms.form_start(part.terms.list.len())
                && part.splines.is_intact(self.count(), terms)
                && part.widths.len() == trees
                && part
                    .widths
                    .iter()
                    .all(|&width| usize::from(width) < WIDTHS.len())
                && part.curves.len() == curves * Curve::NUMBERS
                && finite(&part.coefficients)
                && finite(&part.curves)
        };
        let intact = self.count() > 0
            && self.parts.iter().all(part_is_intact)
            && (self.is_probit() || self.noise.len() == self.count() * NOISE_NUMBERS)
            && finite(&self.noise);
        Error::require(intact, "the stored draws are damaged")
    }

    /// The mean as a function of the input `free`, for each frame of one tile. The frames may differ
    /// only in their inputs, and in axes that no part with a `Basis::Product` splits on.
    pub fn sections<'a, const N: usize>(
        &self,
        draw: usize,
        frames: &[Frame; N],
        free: usize,
        workspace: &'a mut Workspace<N>,
    ) -> &'a [Section; N] {
        with_simd!(simd => self.fill_sections(simd, draw, frames, free, workspace));
        &workspace.sections
    }

    #[inline(always)]
    fn fill_sections<const N: usize>(
        &self,
        simd: impl Simd,
        draw: usize,
        frames: &[Frame; N],
        free: usize,
        workspace: &mut Workspace<N>,
    ) {
        let Workspace { leaves, sections } = workspace;
        for section in sections.iter_mut() {
            (section.level, section.slope) = (Tile::ZERO, Tile::ZERO);
            section.curves.clear();
        }
        for part in &self.parts {
            match &part.basis {
                Basis::Product(inputs) => {
                    let offset = part.coefficients[draw * (2 + part.terms.list.len())] as f32;
                    let mut value = self.coefficient(simd, part, draw, &frames[0], leaves);
                    let mut level = Tile::ZERO;
                    level.add_scaled(simd, offset, &value);
                    part.splines
                        .add(simd, draw, &frames[0], [&mut value, &mut level]);
                    for (section, frame) in sections.iter_mut().zip(frames) {
                        section.level.add_scaled(simd, 1.0, &level);
                        let mut product = value;
                        part.basis.multiply(&mut product, frame, 0, Some(free));
                        let is_slope = inputs.contains(&free);
                        let total = if is_slope {
                            &mut section.slope
                        } else {
                            &mut section.level
                        };
                        total.add_scaled(simd, 1.0, &product);
                    }
                }
                &Basis::Curves(input) => {
                    for tree in 0..part.forest.trees() {
                        let index = draw * part.forest.trees() + tree;
                        let curve = Curve::from_numbers(&part.curves[index * Curve::NUMBERS..]);
                        for (section, frame) in sections.iter_mut().zip(frames) {
                            let mut height = Tile::ZERO;
                            self.add_tree(simd, &mut height, part, [draw, tree], frame, leaves);
                            if input == free {
                                section.curves.push((curve, height));
                            } else {
                                let curve = curve.at(&frame.inputs[input][0]);
                                section
                                    .level
                                    .update(|row, sum| sum + height[row] * curve[row]);
                            }
                        }
                    }
                }
            }
        }
    }

    /// What a part's basis and its offset are multiplied by.
    #[inline(always)]
    fn coefficient(
        &self,
        simd: impl Simd,
        part: &PartDraws,
        draw: usize,
        frame: &Frame,
        leaves: &mut [Tile],
    ) -> Tile {
        let coefficients = &part.coefficients[draw * (2 + part.terms.list.len()) + 1..];
        let mut value = Tile::from_fn(|_| coefficients[0] as f32);
        let (terms, count) = (&part.terms, part.terms.list.len());
        let forms = &part.forms[draw * terms.form_start(count)..];
        for (index, &slope) in coefficients[1..=count].iter().enumerate() {
            if slope != 0.0 {
                let form =
                    Form::from_bytes(&forms[terms.form_start(index)..terms.form_start(index + 1)]);
                terms.fill(simd, &mut leaves[0], (index, form), (frame, 0), &Tile::ONE);
                value.add_scaled(simd, slope as f32, &leaves[0]);
            }
        }
        for tree in 0..part.forest.trees() {
            self.add_tree(simd, &mut value, part, [draw, tree], frame, leaves);
        }
        value
    }

    #[inline(always)]
    fn add_tree(
        &self,
        simd: impl Simd,
        total: &mut Tile,
        part: &PartDraws,
        [draw, tree]: [usize; 2],
        frame: &Frame,
        leaves: &mut [Tile],
    ) {
        let width = part.widths[draw * part.forest.trees() + tree];
        let tree = part.forest.tree(draw, tree);
        leaves[0] = Tile::ONE;
        spread(simd, tree.nodes, width, &self.cut_counts, frame, 0, leaves);
        total.add_columns(simd, 1.0, leaves, tree.values);
    }

    /// The scale of a continuous response's errors in one tile of the frame.
    #[inline(always)]
    pub fn error_scale(&self, draw: usize, frame: &Frame, tile: usize) -> Tile {
        let numbers = &self.noise[draw * NOISE_NUMBERS..][..NOISE_NUMBERS];
        let mut scale = Tile::from_fn(|_| numbers[0] as f32);
        for stump in numbers[1..].chunks_exact(Stump::NUMBERS) {
            Stump::from_numbers(stump).multiply(&mut scale, frame, tile);
        }
        scale.update(|_, precision| precision.sqrt().recip());
        scale
    }

    /// The root mean square of all rows' error scales, or `None` under the probit link.
    pub fn typical_error_scale(&self, draw: usize, frame: &Frame) -> Option<f64> {
        if self.is_probit() {
            return None;
        }
        let mut sum = Dot::default();
        with_simd!(simd => for tile in 0..frame.rows.div_ceil(TILE) {
            let mut scale = self.error_scale(draw, frame, tile);
            scale[TILE.min(frame.rows - tile * TILE)..].fill(0.0);
            sum.add(simd, &scale, &scale);
        });
        Some((sum.total() / frame.rows as f64).sqrt())
    }
}
