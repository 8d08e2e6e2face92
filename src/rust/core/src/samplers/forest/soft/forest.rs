//! One part's forest: a Metropolis step for each tree with its leaves integrated out.

use pulp::Simd;

use super::curve::{CurvePrior, PlacedCurve};
use super::design::{Basis, Design, Frame, Part};
use super::equations::Equations;
use super::gates::{spread, WIDTHS};
use super::shares::{draw_class, Shares};
use super::tile::{with_simd, Column, Tile};
use crate::numerics::random::{Draw, Stream};
use crate::numerics::slice::slice_step;
use crate::samplers::forest::{Proposal, Rule, Tree, TreePrior, MOST_LEAVES};
use crate::Result;

/// The Dirichlet prior of the shares of trees with each width.
pub const WIDTH_SHAPES: [f64; WIDTHS.len()] = [1.8, 0.6, 1.0, 1.4, 1.8];

/// All of a tree but its leaf values.
#[derive(Debug, Clone, Default)]
pub struct Shape {
    pub tree: Tree,
    pub width: u8,
    /// Used only under `Basis::Curves`.
    pub curve: PlacedCurve,
}

/// The rows as one part sees them.
pub struct Rows<'a> {
    pub frame: &'a Frame,
    /// One over each row's error SD, and zero in the padding.
    pub whitener: &'a [Tile],
    pub basis: &'a [Tile],
    /// The product of the last two.
    pub root: &'a [Tile],
    /// The errors times `whitener`.
    pub residual: &'a mut [Tile],
}

#[derive(Debug, Clone)]
pub struct Forest {
    pub shapes: Vec<Shape>,
    pub values: Vec<Vec<f32>>,
    /// The prior SD of the sum of the trees.
    pub scale: f64,
    /// The sum of the trees after the last sweep, divided by each row's error SD.
    pub fit: Column,
    pub prior: TreePrior,
    pub widths: Shares<{ WIDTHS.len() }>,
    pub curves: Option<(usize, CurvePrior)>,
    cut_counts: Vec<u8>,
    leaves: Vec<Tile>,
    equations: [Equations; 2],
}

impl Forest {
    pub fn new(design: &Design, part: &Part, frame: &Frame, rng: &mut Stream) -> Result<Self> {
        let (cut_counts, shapes) = (&design.cut_counts, &part.split_shapes);
        let mut forest = Self {
            shapes: Vec::new(),
            values: vec![vec![0.0]; part.trees],
            scale: 0.5 * part.forest_scale,
            fit: vec![Tile::ZERO; frame.rows.div_ceil(super::TILE)],
            prior: TreePrior::new(design.alpha, design.beta, cut_counts, shapes)?,
            widths: Shares::new(WIDTH_SHAPES),
            curves: match part.basis {
                Basis::Curves(input) => {
                    Some((input, CurvePrior::new(&frame.inputs[input], frame.rows)))
                }
                Basis::Product(_) => None,
            },
            cut_counts: cut_counts.clone(),
            leaves: vec![Tile::ZERO; MOST_LEAVES],
            equations: Default::default(),
        };
        let single_leaf = |_| Shape {
            tree: Tree::default(),
            ..forest.draw_shape(rng)
        };
        forest.shapes = (0..part.trees).map(single_leaf).collect();
        Ok(forest)
    }

    /// A draw from the prior.
    pub fn draw_shape(&self, rng: &mut Stream) -> Shape {
        let curve = self.curves.as_ref().map(|(_, prior)| prior.draw(rng));
        Shape {
            tree: self.prior.draw_tree(rng),
            width: draw_class(&self.widths.weights, rng),
            curve: curve.unwrap_or_default(),
        }
    }

    /// Updates each tree in turn, and with it the residual and `fit`.
    pub fn update_trees(&mut self, rows: &mut Rows, rng: &mut Stream) {
        self.fit.fill(Tile::ZERO);
        for index in 0..self.shapes.len() {
            let proposal = self.propose(&self.shapes[index], rng);
            with_simd!(simd => self.update_tree(simd, index, proposal, rows, rng));
        }
    }

    /// A new shape, with the log of its prior ratio times its proposal ratio.
    fn propose(&self, current: &Shape, rng: &mut Stream) -> Option<(Shape, f64)> {
        let choice = rng.uniform();
        if choice < 0.15 {
            return Some((self.draw_shape(rng), 0.0));
        }
        let mut shape = current.clone();
        // Drawing the width from its prior, along with any other move, leaves its ratio as it is.
        if rng.uniform() < 0.3 {
            shape.width = draw_class(&self.widths.weights, rng);
        }
        let mut log_ratio = 0.0;
        if choice < 0.65 {
            let proposal = Proposal::draw(&shape.tree, &self.prior, rng)?;
            proposal.apply(&mut shape.tree);
            log_ratio = proposal.ratio.ln();
        } else if let Some((_, prior)) = self.curves.as_ref().filter(|_| choice < 0.85) {
            shape.curve = prior.nudge(&shape.curve, rng)?;
        } else {
            log_ratio = self.nudge_cut(&mut shape.tree, rng)?;
        }
        Some((shape, log_ratio))
    }

    /// Moves one cut by a step of any size from fine to coarse. Returns the log prior ratio.
    fn nudge_cut(&self, tree: &mut Tree, rng: &mut Stream) -> Option<f64> {
        let splits = tree.leaf_count() - 1;
        let Some((node, rule)) = tree.splits().nth(rng.index(splits.max(1))) else {
            return Some(0.0);
        };
        let count = f64::from(self.cut_counts[usize::from(rule.variable)]);
        let step = 0.15 * count * rng.uniform().powi(2) * rng.normal();
        let cut = f64::from(rule.cut) + step.round();
        if !(0.0..count).contains(&cut) {
            return None;
        }
        let before = self.prior.log_density(tree);
        let cut = cut as u8;
        tree.set_rule(node, Rule { cut, ..rule });
        Some(self.prior.log_density(tree) - before).filter(|ratio| ratio.is_finite())
    }

    #[inline(always)]
    fn update_tree(
        &mut self,
        simd: impl Simd,
        index: usize,
        proposal: Option<(Shape, f64)>,
        rows: &mut Rows,
        rng: &mut Stream,
    ) {
        let input = self.curves.as_ref().map(|(input, _)| *input);
        let mut leaves = Leaves {
            frame: rows.frame,
            root: rows.root,
            cut_counts: &self.cut_counts,
            input,
        };
        let precision = self.shapes.len() as f64 / self.scale.powi(2);
        let (shape, values) = (&mut self.shapes[index], &mut self.values[index]);
        let [mut current, proposed] = self.equations.each_mut();
        current.reset(values.len());
        proposed.reset(
            proposal
                .as_ref()
                .map_or(0, |(new, _)| new.tree.leaf_count()),
        );
        for (tile, residual) in rows.residual.iter_mut().enumerate() {
            leaves.fill(simd, shape, tile, &mut self.leaves);
            residual.add_columns(simd, 1.0, &self.leaves, values);
            current.add(simd, &self.leaves, residual);
            if let Some((new, _)) = &proposal {
                leaves.fill(simd, new, tile, &mut self.leaves);
                proposed.add(simd, &self.leaves, residual);
            }
        }
        let evidence = current.solve(|_| precision);
        if let Some((new, log_ratio)) = proposal {
            if rng.accept(log_ratio + proposed.solve(|_| precision) - evidence) {
                (*shape, current) = (new, proposed);
            }
        }
        current.draw(values, rng);
        leaves.root = rows.whitener;
        for (tile, (residual, fit)) in rows.residual.iter_mut().zip(&mut self.fit).enumerate() {
            leaves.fill(simd, shape, tile, &mut self.leaves);
            let mut sum = Tile::ZERO;
            sum.add_columns(simd, 1.0, &self.leaves, values);
            fit.add_scaled(simd, 1.0, &sum);
            self.leaves[0].set_product(simd, &sum, &rows.basis[tile]);
            residual.add_scaled(simd, -1.0, &self.leaves[0]);
        }
    }

    /// Multiplies the scale, every leaf and `fit` by `factor`.
    pub fn rescale(&mut self, factor: f64) {
        self.scale *= factor.abs();
        for value in self.values.iter_mut().flatten() {
            *value *= factor as f32;
        }
        self.fit
            .iter_mut()
            .for_each(|fit| fit.update(|_, value| value * factor as f32));
    }

    /// Updates the scale given the leaves, and the shares of the widths.
    pub fn update_prior(&mut self, part: &Part, rng: &mut Stream) {
        let leaves = || self.values.iter().flatten();
        let squares: f64 = leaves().map(|&value| f64::from(value).powi(2)).sum();
        let (count, squares) = (leaves().count() as f64, squares * part.trees as f64);
        let log_density = |log_scale: f64| {
            let variance = (2.0 * log_scale).exp();
            let prior = log_scale - (variance / part.forest_scale.powi(2)).ln_1p();
            prior - count * log_scale - 0.5 * squares / variance
        };
        self.scale = slice_step(self.scale.ln(), 0.5, rng, log_density).exp();
        let widths = self.shapes.iter().map(|shape| shape.width);
        self.widths.resample(widths, rng);
    }

    pub fn update_split_weights(&mut self, part: &Part, rng: &mut Stream) {
        let trees = self.shapes.iter().map(|shape| &shape.tree);
        self.prior.resample_weights(trees, &part.split_shapes, rng);
    }
}

/// Computes the column of each leaf of a tree.
struct Leaves<'a> {
    frame: &'a Frame,
    root: &'a [Tile],
    cut_counts: &'a [u8],
    /// The input that the trees' curves are in.
    input: Option<usize>,
}

impl Leaves<'_> {
    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, shape: &Shape, tile: usize, leaves: &mut [Tile]) {
        let root = &self.root[tile];
        if let Some(input) = self.input {
            let curve = shape.curve.curve.at(&self.frame.inputs[input][tile]);
            leaves[0].set_product(simd, root, &curve);
        } else {
            leaves[0].set_product(simd, root, &Tile::ONE);
        }
        let nodes = shape.tree.nodes();
        spread(
            simd,
            nodes,
            shape.width,
            self.cut_counts,
            self.frame,
            tile,
            leaves,
        );
    }
}
