//! The shapes that any chain has held lately, from which all chains propose new splines.
//!
//! A draw from the prior almost never hits a given product of three factors. With a library, what
//! one chain has found the others soon try, and a doubtful spline comes and goes at its true rate.

use super::{Factor, Kind, Shape, Space, MOST_FACTORS};
use crate::numerics::random::{Draw, Stream};

/// The chance of proposing from the library, if it has anything, and not from the prior.
const LIBRARY_CHANCE: f64 = 0.85;
/// The chances that a proposed knot is the library's, is near it, and is anywhere.
const KNOT_CHANCES: [f64; 3] = [0.6, 0.35, 0.05];
/// How many sets of knots are kept for one outline.
const MOST_VERSIONS: usize = 4;

/// A shape without its knots, and with its factors in order.
type Outline = (usize, [Option<(usize, Kind)>; MOST_FACTORS]);

fn outline(shape: &Shape) -> Outline {
    let mut factors =
        std::array::from_fn(|index| shape.factors().get(index).map(|own| (own.axis, own.kind)));
    factors.sort_unstable();
    (shape.slot, factors)
}

#[derive(Debug, Default)]
pub struct Library {
    /// In the order of their outlines.
    entries: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    outline: Outline,
    versions: Vec<Shape>,
    /// The sum of the weights up to and with this entry's.
    reach: f64,
    weight: f64,
}

impl Library {
    /// From the shapes that were held in each sweep. Those held longer are proposed more often.
    pub fn new(seen: impl Iterator<Item = Shape>) -> Self {
        let mut seen: Vec<(Outline, Shape)> = seen.map(|shape| (outline(&shape), shape)).collect();
        seen.sort_by_key(|(outline, _)| *outline);
        let mut reach = 0.0;
        let entry = |same: &[(Outline, Shape)]| {
            let (count, weight) = (same.len().min(MOST_VERSIONS), (same.len() as f64).sqrt());
            reach += weight;
            let version = |index: usize| same[(2 * index + 1) * same.len() / (2 * count)].1;
            Entry {
                outline: same[0].0,
                versions: (0..count).map(version).collect(),
                reach,
                weight,
            }
        };
        Self {
            entries: seen.chunk_by(|a, b| a.0 == b.0).map(entry).collect(),
        }
    }

    /// The sum of the weights, or `None` if there are no entries.
    fn total(&self) -> Option<f64> {
        self.entries.last().map(|entry| entry.reach)
    }

    pub fn propose(&self, space: &Space, rng: &mut Stream) -> Shape {
        let Some(total) = self.total().filter(|_| rng.uniform() < LIBRARY_CHANCE) else {
            return space.draw_shape(rng.index(space.slots.len()), &space.nobody, rng);
        };
        let point = rng.uniform() * total;
        let entry = &self.entries[self.entries.partition_point(|entry| entry.reach < point)];
        let mut shape = entry.versions[rng.index(entry.versions.len())];
        for factor in &mut shape.factors[..shape.degree] {
            let (places, choice) = (space.knots[factor.axis].places(), rng.uniform());
            if choice < KNOT_CHANCES[2] {
                factor.place = rng.index(places) as u8;
            } else if choice < KNOT_CHANCES[2] + KNOT_CHANCES[1] {
                let near = neighbours(factor.place, places);
                factor.place = (near.start + rng.index(near.len())) as u8;
            }
        }
        shape
    }

    /// The density of `propose`, if it put the factors in a random order.
    pub fn density(&self, shape: &Shape, space: &Space) -> f64 {
        let prior = space.density(shape, &space.nobody) / space.slots.len() as f64;
        let Some(total) = self.total() else {
            return prior;
        };
        let key = outline(shape);
        let found = self.entries.binary_search_by_key(&key, |own| own.outline);
        let listed = found.map_or(0.0, |index| {
            let Entry {
                versions, weight, ..
            } = &self.entries[index];
            let chance = |version: &Shape| matchings(version.factors(), *shape, space);
            weight * versions.iter().map(chance).sum::<f64>() / versions.len() as f64
        });
        LIBRARY_CHANCE * listed / (total * shape.orders()) + (1.0 - LIBRARY_CHANCE) * prior
    }
}

fn neighbours(place: u8, places: usize) -> std::ops::Range<usize> {
    let (place, reach) = (usize::from(place), 1 + places / 16);
    place.saturating_sub(reach)..places.min(place + reach + 1)
}

/// The chance that the knots of `from` move to those of `to`, summed over the orders of `to`.
fn matchings(from: &[Factor], to: Shape, space: &Space) -> f64 {
    let Some((first, rest)) = from.split_first() else {
        return 1.0;
    };
    let places = space.knots[first.axis].places();
    let near = neighbours(first.place, places);
    let chance = |(index, factor): (usize, &Factor)| {
        let is_near = near.contains(&factor.place.into());
        let own = KNOT_CHANCES[0] * f64::from(u8::from(factor.place == first.place))
            + KNOT_CHANCES[1] * f64::from(u8::from(is_near)) / near.len() as f64
            + KNOT_CHANCES[2] / places as f64;
        own * matchings(rest, to.without(index), space)
    };
    (to.factors().iter().enumerate())
        .filter(|(_, factor)| (factor.axis, factor.kind) == (first.axis, first.kind))
        .map(chance)
        .sum()
}
