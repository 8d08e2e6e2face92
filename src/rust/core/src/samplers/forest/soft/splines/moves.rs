//! Moves among sets of splines, with their coefficients and the other linear ones integrated out.

use super::{Census, Shape, Spline, Splines, CLASS_CHANCES, MOST_FACTORS, MOST_SPLINES};
use crate::numerics::random::{Draw, Stream};
use crate::samplers::forest::soft::collapsed::Collapsed;
use crate::samplers::forest::soft::shares::draw_class;
use crate::samplers::forest::soft::{Column, Frame, Tile};

/// The chance that a move alters one spline, and does not add, drop or exchange any.
const ALTERATION: f64 = 0.4;

/// A chain's splines for the length of one sweep's moves.
pub struct Mover<'a> {
    pub(super) splines: &'a mut Splines,
    pub(super) frame: &'a Frame,
    pub(super) roots: Vec<Column>,
    pub(super) regression: Collapsed,
    /// How many other columns come before the splines'.
    others: usize,
    pub(super) census: Census,
    /// The density of proposing each spline.
    proposed: Vec<f64>,
}

impl<'a> Mover<'a> {
    /// The other `columns` have these `coefficients`, each with its prior precision.
    pub fn new(
        splines: &'a mut Splines,
        frame: &'a Frame,
        [whitener, residual]: [&[Tile]; 2],
        mut columns: Vec<Column>,
        mut coefficients: Vec<(f32, f64)>,
    ) -> Self {
        let (space, others) = (&splines.space, columns.len());
        let roots = space.roots(frame, whitener);
        for spline in &splines.list {
            let mut column = whitener.to_vec();
            space.fill(&mut column, &spline.shape, frame, &roots);
            columns.push(column);
            coefficients.push((spline.value, spline.precision()));
        }
        let density = |spline: &Spline| splines.library.density(&spline.shape, space);
        Self {
            regression: Collapsed::new(residual, columns, &coefficients),
            census: space.census(&splines.list),
            proposed: splines.list.iter().map(density).collect(),
            splines,
            frame,
            roots,
            others,
        }
    }

    pub fn make_moves(&mut self, rng: &mut Stream) {
        if self.splines.space.slots.is_empty() {
            return;
        }
        for _ in 0..self.splines.moves {
            if rng.uniform() < ALTERATION {
                self.alter(rng);
            } else if rng.uniform() < 0.5 {
                self.drop_at_most_one(0.0, rng);
            } else {
                let shape = self.splines.library.propose(&self.splines.space, rng);
                if self.splines.space.is_allowed(&shape, self.frame) {
                    self.push(shape, draw_class(&CLASS_CHANCES, rng));
                    self.drop_at_most_one(0.0, rng);
                }
            }
        }
    }

    /// The regression, whose last columns are those of the splines, in their order.
    pub fn finish(self) -> Collapsed {
        self.regression
    }

    pub(super) fn push(&mut self, shape: Shape, class: u8) {
        let space = &self.splines.space;
        let spline = space.spline(shape, class, self.frame);
        self.regression.push(spline.precision(), |column| {
            space.fill(column, &shape, self.frame, &self.roots)
        });
        self.census.count(space, &shape, 1.0);
        self.proposed
            .push(self.splines.library.density(&shape, space));
        self.splines.list.push(spline);
    }

    fn remove(&mut self, index: usize) {
        let spline = self.splines.list.swap_remove(index);
        self.census.count(&self.splines.space, &spline.shape, -1.0);
        self.proposed.swap_remove(index);
        self.regression.swap_remove(self.others + index);
    }

    /// The log posterior of all the splines, over that of all but one.
    fn log_support(&mut self, index: usize) -> f64 {
        let (space, shape) = (&self.splines.space, &self.splines.list[index].shape);
        self.census.count(space, shape, -1.0);
        let intensity = space.intensity(shape, &self.census);
        self.census.count(space, shape, 1.0);
        self.regression.evidence(self.others + index) + intensity.ln()
    }

    /// A Gibbs step among the present set and each set with one spline fewer, which is weighted by
    /// the density of proposing that spline. Each of them arrives here as often, the smaller ones
    /// after a proposal, so this one step makes births, deaths and exchanges.
    ///
    /// It is exact only if `least_density` is zero.
    pub(super) fn drop_at_most_one(&mut self, least_density: f64, rng: &mut Stream) {
        let count = self.splines.list.len();
        let log_weight = |index: usize| {
            let least = least_density / self.splines.list[index].shape.orders();
            self.proposed[index].max(least).ln() - self.log_support(index)
        };
        let mut weights: Vec<f64> = (0..count).map(log_weight).collect();
        weights.extend((count <= MOST_SPLINES).then_some(0.0));
        let largest = weights.iter().copied().fold(f64::MIN, f64::max);
        weights
            .iter_mut()
            .for_each(|own| *own = (*own - largest).exp());
        let chosen = usize::from(draw_class(&weights, rng));
        if chosen < count {
            self.remove(chosen);
        }
    }

    /// A Metropolis step for one spline.
    pub(super) fn alter(&mut self, rng: &mut Stream) {
        let count = self.splines.list.len();
        if count == 0 {
            return;
        }
        let index = rng.index(count);
        let Spline { shape, class, .. } = self.splines.list[index];
        self.census.count(&self.splines.space, &shape, -1.0);
        let proposal = self.alteration(shape, rng);
        self.census.count(&self.splines.space, &shape, 1.0);
        let is_new = |(new, _): &(Shape, f64)| {
            *new != shape && self.splines.space.is_allowed(new, self.frame)
        };
        if let Some((new, ratio)) = proposal.filter(is_new) {
            self.push(new, class);
            let gain = self.log_support(count) - self.log_support(index);
            self.remove(if rng.accept(gain + ratio.ln()) {
                index
            } else {
                count
            });
        }
    }

    /// A shape near one that is not in the census, with the density of the way back over the way there.
    fn alteration(&self, mut shape: Shape, rng: &mut Stream) -> Option<(Shape, f64)> {
        let (space, index) = (&self.splines.space, rng.index(shape.degree));
        let (old, rest) = (shape.factors[index], shape.without(index));
        let knots = &space.knots[old.axis];
        let density = |factor, of: &Shape| space.factor_density(factor, of.factors(), &self.census);
        match rng.index(10) {
            0 => shape.slot = rng.index(space.slots.len()),
            1 => {
                let new = space.draw_factor(rest.factors(), &self.census, rng);
                return Some((rest.with(new), density(old, &rest) / density(new, &rest)));
            }
            2 => {
                let new = space.draw_factor(shape.factors(), &self.census, rng);
                let has_room = shape.degree < MOST_FACTORS;
                return has_room.then(|| (shape.with(new), density(new, &shape).recip()));
            }
            3 => return (rest.degree > 0).then(|| (rest, density(old, &rest))),
            choice => {
                let step =
                    (1.0 + 0.15 * knots.places() as f64 * rng.uniform().powi(3)) * rng.normal();
                let place = f64::from(old.place) + step.round();
                if !(0.0..knots.places() as f64).contains(&place) {
                    return None;
                }
                shape.factors[index].place = place as u8;
                if choice < 6 {
                    shape.factors[index].kind = knots.kinds()[rng.index(knots.kinds().len())];
                }
            }
        }
        Some((shape, 1.0))
    }
}
