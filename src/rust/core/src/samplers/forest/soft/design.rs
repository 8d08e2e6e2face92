//! What a regression is made of: its data, its parts and their priors.

use super::forms::Forms;
use super::tile::{to_column, Column, Tile, TILE};

/// The predictors of some rows.
#[derive(Debug, Clone, Default)]
pub struct Frame {
    pub rows: usize,
    /// What trees split on, each within [0, 1].
    pub axes: Vec<Column>,
    /// What linear terms are made of, each centred and of about unit size.
    pub terms: Vec<Column>,
    /// What bases are made of.
    pub inputs: Vec<Column>,
}

impl Frame {
    /// The frame of these rows alone.
    pub fn select(&self, rows: &[usize]) -> Self {
        let select = |column: &Column| {
            to_column(rows.iter().map(|row| column[row / TILE][row % TILE].into()))
        };
        Self {
            rows: rows.len(),
            axes: self.axes.iter().map(select).collect(),
            terms: self.terms.iter().map(select).collect(),
            inputs: self.inputs.iter().map(select).collect(),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Basis {
    /// The product of these inputs, which is one if there are none.
    Product(Vec<usize>),
    /// Each tree multiplies its own curve in this input. The part has no intercept or slopes.
    Curves(usize),
}

impl Basis {
    /// Multiplies a tile by the inputs in the product, but for the one to `skip`.
    #[inline(always)]
    pub(super) fn multiply(&self, out: &mut Tile, frame: &Frame, tile: usize, skip: Option<usize>) {
        if let Self::Product(inputs) = self {
            for &input in inputs.iter().filter(|&&input| Some(input) != skip) {
                let values = &frame.inputs[input][tile];
                out.update(|row, value| value * values[row]);
            }
        }
    }
}

/// Linear terms that learn together how many of them matter, and how much.
#[derive(Debug, Clone)]
pub struct TermGroup {
    pub terms: Vec<usize>,
    /// The Dirichlet prior of the shares of slopes that are zero, small, moderate and large.
    pub shapes: [f64; 4],
    pub forms: Forms,
}

#[derive(Debug, Clone)]
pub struct Part {
    pub basis: Basis,
    /// The prior SD of an offset that is added to the basis, or zero for none. It lets the data say
    /// at which origin of the basis the other parts are simplest.
    pub offset_sd: f64,
    pub intercept_sd: f64,
    /// The prior SD of a large slope.
    pub slope_sd: f64,
    pub groups: Vec<TermGroup>,
    /// The prior mean of the number of splines, whose variance is twice that.
    pub splines: f64,
    pub trees: usize,
    /// The scale of the half-Cauchy prior on the forest's SD.
    pub forest_scale: f64,
    /// The Dirichlet prior of the chance of splitting on each axis. Zero excludes one.
    pub split_shapes: Vec<f64>,
}

#[derive(Debug, Clone)]
pub enum Errors {
    /// The response is 0 or 1.
    Probit,
    Continuous {
        /// The shape and the scale of the inverse-gamma prior on the variance.
        variance_prior: [f64; 2],
        /// The axes that the variance may depend on.
        axes: Vec<usize>,
        /// Of Student's t. Infinite for normal errors.
        df: f64,
    },
}

#[derive(Debug, Clone)]
pub struct Design {
    pub parts: Vec<Part>,
    pub errors: Errors,
    /// How many evenly spaced cuts each axis has. An axis with one is split hard.
    pub cut_counts: Vec<u8>,
    /// For each axis, the term that splines use. The first part must allow every axis that any does.
    pub spline_terms: Vec<usize>,
    /// A spline must in effect rest on at least this many rows.
    pub least_support: f64,
    /// A node at depth `d` splits with probability `alpha (1 + d)^-beta`.
    pub alpha: f64,
    pub beta: f64,
}
