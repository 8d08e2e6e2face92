//! The splines that a regression can have, and their prior.
//!
//! Each part has a negative binomial number of them. A factor's predictor comes from a Pólya urn
//! that all parts share, so that one which matters somewhere is likelier to matter elsewhere. Its
//! kind and its knot are uniform.

use super::{Factor, Kind, Shape, Spline, MOST_FACTORS};
use crate::numerics::random::{Draw, Stream};
use crate::samplers::forest::soft::shares::draw_class;
use crate::samplers::forest::soft::tile::{dot, with_simd};
use crate::samplers::forest::soft::{
    to_column, values_of, Basis, Column, Design, Frame, Part, Tile,
};
use crate::samplers::forest::Cuts;

/// The prior chances of one factor, two, and so on.
pub const DEGREE_CHANCES: [f64; MOST_FACTORS] = [0.3, 0.35, 0.25, 0.1];
/// How many factors the urn's first contents count as.
const URN: f64 = 10.0;

/// A predictor's possible knots.
#[derive(Debug)]
pub struct Knots {
    /// The frame's term that holds the predictor.
    pub term: usize,
    cuts: Cuts,
    /// The mean of the values in each bin between the cuts.
    pub levels: Vec<f64>,
    /// Each row's bin.
    pub bins: Vec<u8>,
}

impl Knots {
    fn new(frame: &Frame, term: usize) -> Self {
        let values: Vec<f64> = values_of(&frame.terms[term], frame.rows).collect();
        let cuts = Cuts::at_quantiles(&values);
        let bins: Vec<u8> = values.iter().map(|&value| cuts.code(value)).collect();
        let mut sums = vec![(0.0, 0.0); cuts.points().len() + 1];
        for (&bin, value) in bins.iter().zip(values) {
            let (sum, count) = &mut sums[usize::from(bin)];
            (*sum, *count) = (*sum + value, *count + 1.0);
        }
        Self {
            term,
            cuts,
            levels: sums.iter().map(|(sum, count)| sum / count).collect(),
            bins,
        }
    }

    pub fn places(&self) -> usize {
        self.cuts.points().len()
    }

    pub fn kinds(&self) -> &'static [Kind] {
        match self.places() {
            1 => &Kind::ALL[..Kind::STEPS],
            _ => &Kind::ALL,
        }
    }

    /// A step lies between two bins, and a hinge at the one where it leaves zero.
    #[inline]
    pub fn knot(&self, kind: Kind, place: usize) -> f64 {
        match kind {
            Kind::Above | Kind::Below | Kind::Sign => self.cuts.points()[place],
            Kind::Rise | Kind::Line => self.levels[place],
            Kind::Fall => self.levels[place + 1],
        }
    }
}

/// A part, with a number that is added to its basis. With its own choice of that origin, one spline
/// can act among the exposed alone, or among the others alone.
#[derive(Debug)]
pub struct Slot {
    pub part: usize,
    pub origin: f32,
    /// One over the number of the part's slots.
    share: f64,
    prior: Part,
}

#[derive(Debug)]
pub struct Space {
    pub slots: Vec<Slot>,
    pub knots: Vec<Knots>,
    /// What the urn holds of each predictor at first.
    urn: Vec<f64>,
    /// One for each row, and zero in the padding.
    present: Column,
    /// As `Design::least_support`, and the slots' bases if that can matter.
    least_support: Option<(f64, Vec<Column>)>,
    /// The census of no splines.
    pub nobody: Census,
}

/// How many splines each part has, and how many factors each predictor.
#[derive(Debug, Clone)]
pub struct Census {
    splines: Vec<f64>,
    factors: Vec<f64>,
    all_factors: f64,
}

impl Census {
    /// Counts a spline in with a `sign` of 1, or out with -1.
    pub fn count(&mut self, space: &Space, shape: &Shape, sign: f64) {
        self.splines[space.slots[shape.slot].part] += sign;
        for factor in shape.factors() {
            self.factors[factor.axis] += sign;
            self.all_factors += sign;
        }
    }
}

impl Space {
    pub fn new(design: &Design, frame: &Frame) -> Self {
        let knots: Vec<Knots> = (design.spline_terms.iter())
            .map(|&term| Knots::new(frame, term))
            .collect();
        let weight = |(knots, shape): (&Knots, &f64)| shape * knots.places().min(1) as f64;
        let weights: Vec<f64> = (knots.iter().zip(&design.parts[0].split_shapes))
            .map(weight)
            .collect();
        let total: f64 = weights.iter().sum();
        let mut slots = Vec::new();
        for (index, part) in design.parts.iter().enumerate() {
            if part.splines > 0.0 && total > 0.0 {
                let origins = origins(part, frame);
                slots.extend(origins.iter().map(|&origin| Slot {
                    part: index,
                    origin,
                    share: 1.0 / origins.len() as f64,
                    prior: part.clone(),
                }));
            }
        }
        let mut space = Self {
            least_support: None,
            nobody: Census {
                splines: vec![0.0; design.parts.len()],
                factors: vec![0.0; knots.len()],
                all_factors: 0.0,
            },
            slots,
            knots,
            urn: weights.iter().map(|own| URN * own / total).collect(),
            present: to_column((0..frame.rows).map(|_| 1.0)),
        };
        if design.least_support > 1.0 {
            space.least_support = Some((design.least_support, space.roots(frame, &space.present)));
        }
        space
    }

    pub fn census(&self, splines: &[Spline]) -> Census {
        let mut census = self.nobody.clone();
        for spline in splines {
            census.count(self, &spline.shape, 1.0);
        }
        census
    }

    /// A spline whose coefficient is yet to be drawn.
    pub fn spline(&self, shape: Shape, class: u8, frame: &Frame) -> Spline {
        // Steps alone cannot be large.
        let mut size = 1.0;
        if shape
            .factors()
            .iter()
            .any(|factor| factor.kind >= Kind::Rise)
        {
            let mut column = self.present.clone();
            self.multiply(&mut column, &shape, frame);
            let squares = with_simd!(simd => dot(simd, &column, &column));
            size = (squares / frame.rows as f64).sqrt().max(1.0);
        }
        Spline {
            shape,
            class,
            unit: self.slots[shape.slot].prior.slope_sd / size,
            value: 0.0,
        }
    }

    pub fn allows(&self, slot: usize, axis: usize) -> bool {
        self.slots[slot].prior.split_shapes[axis] > 0.0
    }

    /// Whether the prior gives a shape any weight.
    pub fn is_allowed(&self, shape: &Shape, frame: &Frame) -> bool {
        let is_supported = |(least, bases): &(f64, Vec<Column>)| {
            let mut column = self.present.clone();
            self.fill(&mut column, shape, frame, bases);
            with_simd!(simd => {
                let squares = dot(simd, &column, &column);
                column.iter_mut().for_each(#[inline(always)] |tile| tile.update(|_, x| x * x));
                squares * squares >= least * dot(simd, &column, &column)
            })
        };
        (shape.factors().iter()).all(|factor| self.allows(shape.slot, factor.axis))
            && self.least_support.iter().all(is_supported)
    }

    /// The prior density of the `others` and an allowed `shape`, over that of the others alone.
    pub fn intensity(&self, shape: &Shape, others: &Census) -> f64 {
        let slot = &self.slots[shape.slot];
        let rate = 0.5 * (slot.prior.splines + others.splines[slot.part]);
        rate * slot.share * self.density(shape, others)
    }

    /// The density of `draw_shape` in a slot.
    pub fn density(&self, shape: &Shape, others: &Census) -> f64 {
        let factors = shape.factors();
        let next = |index: usize| self.factor_density(factors[index], &factors[..index], others);
        DEGREE_CHANCES[factors.len() - 1] * (0..factors.len()).map(next).product::<f64>()
    }

    /// The density of `draw_factor`.
    pub fn factor_density(&self, factor: Factor, earlier: &[Factor], others: &Census) -> f64 {
        let total = URN + others.all_factors + earlier.len() as f64;
        let knots = &self.knots[factor.axis];
        self.weight(factor.axis, earlier, others)
            / (total * (knots.kinds().len() * knots.places()) as f64)
    }

    fn weight(&self, axis: usize, earlier: &[Factor], others: &Census) -> f64 {
        let repeats = earlier.iter().filter(|factor| factor.axis == axis).count();
        self.urn[axis] + others.factors[axis] + repeats as f64
    }

    /// A shape from the prior, though its slot may not allow it.
    pub fn draw_shape(&self, slot: usize, others: &Census, rng: &mut Stream) -> Shape {
        (0..=draw_class(&DEGREE_CHANCES, rng)).fold(Shape::new(slot), |shape, _| {
            shape.with(self.draw_factor(shape.factors(), others, rng))
        })
    }

    /// A factor from the prior, given the `earlier` ones of its spline and the other splines.
    pub fn draw_factor(&self, earlier: &[Factor], others: &Census, rng: &mut Stream) -> Factor {
        let mut point = rng.uniform() * (URN + others.all_factors + earlier.len() as f64);
        let mut chosen = 0;
        for axis in (0..self.urn.len()).filter(|&axis| self.urn[axis] > 0.0) {
            (chosen, point) = (axis, point - self.weight(axis, earlier, others));
            if point <= 0.0 {
                break;
            }
        }
        let knots = &self.knots[chosen];
        Factor {
            axis: chosen,
            kind: knots.kinds()[rng.index(knots.kinds().len())],
            place: rng.index(knots.places()) as u8,
        }
    }

    pub fn knot(&self, factor: &Factor) -> f32 {
        self.knots[factor.axis].knot(factor.kind, factor.place.into()) as f32
    }

    /// For each slot, its basis divided by each row's error SD.
    pub fn roots(&self, frame: &Frame, whitener: &[Tile]) -> Vec<Column> {
        let root = |slot: &Slot| {
            let mut column = vec![Tile::ONE; whitener.len()];
            for (tile, basis) in column.iter_mut().enumerate() {
                slot.prior.basis.multiply(basis, frame, tile, None);
                basis.update(|row, value| (value + slot.origin) * whitener[tile][row]);
            }
            column
        };
        self.slots.iter().map(root).collect()
    }

    /// Writes a spline's column.
    pub fn fill(&self, column: &mut [Tile], shape: &Shape, frame: &Frame, roots: &[Column]) {
        column.copy_from_slice(&roots[shape.slot]);
        self.multiply(column, shape, frame);
    }

    fn multiply(&self, column: &mut [Tile], shape: &Shape, frame: &Frame) {
        for factor in shape.factors() {
            let (values, knot) = (
                &frame.terms[self.knots[factor.axis].term],
                self.knot(factor),
            );
            with_simd!(simd => for (tile, values) in column.iter_mut().zip(values) {
                factor.kind.multiply(simd, tile, values, knot);
            });
        }
    }
}

/// Zero, and if the basis is one input with a few values, what moves each end of it to zero.
fn origins(part: &Part, frame: &Frame) -> Vec<f32> {
    let mut distinct = Vec::new();
    if let Basis::Product(inputs) = &part.basis {
        if let [input] = inputs[..] {
            distinct.extend(values_of(&frame.inputs[input], frame.rows));
        }
    }
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    match distinct[..] {
        [low, high] | [low, _, high] => vec![0.0, -low as f32, -high as f32],
        _ => vec![0.0],
    }
}
