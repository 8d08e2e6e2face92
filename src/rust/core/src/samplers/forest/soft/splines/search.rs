//! A greedy search for splines that explain the residual. It does not keep the posterior, so it
//! serves only the warm-up, where it fills the library.

use super::space::Knots;
use super::{Factor, Kind, Mover, Shape, MOST_FACTORS};
use crate::numerics::random::{Draw, Stream};
use crate::samplers::forest::soft::{Tile, TILE};

/// How many predictors one search draws, by turns from those in use and from all.
const PREDICTORS_TRIED: usize = 12;
/// A find of less than this gain in the sum of squares is not worth a column.
const LEAST_GAIN: f64 = 9.0;
/// What a further factor must add to that gain.
const FACTOR_COST: f64 = 8.0;
/// A scan tries about this many knots, and then those around the best.
const COARSE_PLACES: usize = 12;
/// A find is judged as if it had been proposed with this density, which favours it.
const FIND_DENSITY: f64 = 0.003;
/// The class of a find's coefficient.
const CLASS: u8 = 2;

/// The rows where a stem is not zero: each one's number, the stem times the residual, and its square.
type Support = Vec<(u32, [f32; 2])>;

impl Mover<'_> {
    pub fn search(&mut self, rng: &mut Stream) {
        if self.splines.space.slots.is_empty() {
            return;
        }
        let mut residual = self.regression.mean_residual();
        for _ in 0..1 + self.splines.space.knots.len().min(100) / 30 + self.splines.list.len() / 3 {
            let stem = self.draw_stem(rng);
            let find = (self.best_growth(stem, &residual, rng))
                .map(|shape| self.regrow(shape, &residual, rng))
                .filter(|shape| self.splines.space.is_allowed(shape, self.frame));
            if let Some(shape) = find {
                self.push(shape, CLASS);
                self.drop_at_most_one(FIND_DENSITY, rng);
                if self.is_held(&shape) {
                    residual = self.regression.mean_residual();
                }
            }
        }
    }

    /// Whether the regression has this column. One without factors is an intercept's.
    fn is_held(&self, shape: &Shape) -> bool {
        shape.degree == 0 || self.splines.list.iter().any(|own| own.shape == *shape)
    }

    /// Chooses the kind and the knot of one of a find's earlier factors again, given the others.
    fn regrow(&self, shape: Shape, residual: &[Tile], rng: &mut Stream) -> Shape {
        if shape.degree < 2 {
            return shape;
        }
        let index = rng.index(shape.degree - 1);
        let (axis, stem) = (shape.factors[index].axis, shape.without(index));
        let scan = Scan::new(
            &self.splines.space.knots[axis],
            &self.support(&stem, residual),
        );
        stem.with(scan.best_factor(axis, self.is_held(&stem), rng).0)
    }

    fn support(&self, stem: &Shape, residual: &[Tile]) -> Support {
        let mut column = residual.to_vec();
        (self.splines.space).fill(&mut column, stem, self.frame, &self.roots);
        let (mut support, mut count) = (vec![(0, [0.0; 2]); column.len() * TILE], 0);
        for (tile, (stem, residual)) in column.iter().zip(residual).enumerate() {
            for (row, (stem, residual)) in stem.iter().zip(residual.iter()).enumerate() {
                support[count] = ((tile * TILE + row) as u32, [stem * residual, stem * stem]);
                count += usize::from(*stem != 0.0);
            }
        }
        support.truncate(count);
        support
    }

    /// What to multiply by a new factor: nothing, a random factor, or all or most of a spline.
    fn draw_stem(&self, rng: &mut Stream) -> Shape {
        let (space, list) = (&self.splines.space, &self.splines.list);
        let (slot, choice) = (rng.index(space.slots.len()), rng.uniform());
        if choice < 0.15 {
            return Shape::new(slot);
        }
        if choice < 0.3 + 0.7 / (1 + list.len()) as f64 {
            let mut factor = space.draw_factor(&[], &self.census, rng);
            if rng.uniform() < 0.6 {
                // A balanced contrast shows a product whose factors do nothing alone.
                let places = space.knots[factor.axis].places() as f64;
                (factor.kind, factor.place) =
                    (Kind::Sign, (places * (0.3 + 0.4 * rng.uniform())) as u8);
            }
            return Shape::new(slot).with(factor);
        }
        let mut stem = list[rng.index(list.len())].shape;
        while stem.degree == MOST_FACTORS || stem.degree > 1 && rng.uniform() < 0.5 {
            stem = stem.without(rng.index(stem.degree));
        }
        if rng.uniform() < 0.4 {
            stem.slot = slot;
        }
        stem
    }

    /// The stem, alone or with one more factor, that best explains the residual for its prior cost.
    fn best_growth(&self, stem: Shape, residual: &[Tile], rng: &mut Stream) -> Option<Shape> {
        let space = &self.splines.space;
        let (is_held, support) = (self.is_held(&stem), &self.support(&stem, residual));
        let mut axes: Vec<usize> = (0..PREDICTORS_TRIED)
            .map(|turn| [&self.census, &space.nobody][turn % 2])
            .map(|census| space.draw_factor(&[], census, rng).axis)
            .filter(|&axis| space.allows(stem.slot, axis))
            .collect();
        axes.sort_unstable();
        axes.dedup();
        let mut best = (None, LEAST_GAIN);
        for axis in axes {
            let scan = Scan::new(&space.knots[axis], support);
            let (factor, gain) = scan.best_factor(axis, is_held, rng);
            let gain = gain - 2.0 * (space.knots[axis].places() as f64).ln().min(3.0);
            if gain > best.1 {
                best = (Some(stem.with(factor)), gain);
            }
            if !is_held && scan.stem_gain() > LEAST_GAIN.max(best.1 - FACTOR_COST) {
                best = (Some(stem), scan.stem_gain() + FACTOR_COST);
            }
        }
        best.0
    }
}

/// With `s` the stem, `r` the residual and `x` the predictor, the sums of `s r`, `s r x`, `s s`,
/// `s s x` and `s s x x`.
type Moments = [f64; 5];

/// The moments of the rows up to each of a predictor's bins.
struct Scan<'a> {
    knots: &'a Knots,
    below: Vec<Moments>,
    total: Moments,
}

impl<'a> Scan<'a> {
    fn new(knots: &'a Knots, support: &Support) -> Self {
        // Neighbours often share a bin, and would otherwise wait for each other's sums.
        let mut sums = [[[0.0; 2]; 4]; 256];
        for (turn, &(row, [product, square])) in support.iter().enumerate() {
            let sum = &mut sums[usize::from(knots.bins[row as usize])][turn % 4];
            *sum = [sum[0] + product, sum[1] + square];
        }
        let mut total = [0.0; 5];
        let running = |(x, [a, b, c, d]): (&f64, &[[f32; 2]; 4])| {
            let product = f64::from((a[0] + b[0]) + (c[0] + d[0]));
            let square = f64::from((a[1] + b[1]) + (c[1] + d[1]));
            let own: Moments = [product, product * x, square, square * x, square * x * x];
            total.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
            total
        };
        let below = knots.levels.iter().zip(&sums).map(running).collect();
        Self {
            knots,
            below,
            total,
        }
    }

    fn stem_gain(&self) -> f64 {
        self.total[0].powi(2) / (self.total[2] + 1.0)
    }

    /// The factor with the largest fall in the sum of squares, and that fall. If the stem `is_held`,
    /// its own coefficient adjusts too.
    fn best_factor(&self, axis: usize, is_held: bool, rng: &mut Stream) -> (Factor, f64) {
        let places = self.knots.places();
        let stride = places.div_ceil(COARSE_PLACES);
        let mut best = (Kind::default(), 0, f64::MIN);
        let consider = |best: &mut (Kind, usize, f64), kind, place, luck: f64| {
            let gain = luck + self.gain(kind, place, is_held);
            if gain > best.2 {
                *best = (kind, place, gain);
            }
        };
        for &kind in self.knots.kinds() {
            // Kinds that differ only by the stem would tie.
            let luck = -rng.uniform();
            for place in (rng.index(stride)..places).step_by(stride) {
                consider(&mut best, kind, place, luck);
            }
        }
        let (kind, centre, _) = best;
        for place in (centre + 1).saturating_sub(stride)..places.min(centre + stride) {
            consider(&mut best, kind, place, 0.0);
        }
        let place = best.1 as u8;
        (Factor { axis, kind, place }, best.2)
    }

    #[inline(always)]
    fn gain(&self, kind: Kind, place: usize, is_held: bool) -> f64 {
        let (below, knot) = (&self.below[place], self.knots.knot(kind, place));
        let mut above = self.total;
        above
            .iter_mut()
            .zip(below)
            .for_each(|(sum, below)| *sum -= below);
        let [mut product, mut overlap, mut square] = [0.0; 3];
        for (sums, [level, slope]) in [(below, kind.pieces()[0]), (&above, kind.pieces()[1])] {
            let (a, b) = (f64::from(level) - f64::from(slope) * knot, f64::from(slope));
            product += a * sums[0] + b * sums[1];
            overlap += a * sums[2] + b * sums[3];
            square += a * a * sums[2] + 2.0 * a * b * sums[3] + b * b * sums[4];
        }
        if is_held {
            square -= overlap * overlap / (self.total[2] + 1.0);
        }
        product * product / (square.max(0.0) + 1.0)
    }
}
