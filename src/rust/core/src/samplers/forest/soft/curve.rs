//! Steps and bends in one input, which let the mean depend on it in any way.
//!
//! A tree that multiplies a curve, rather than splitting on the input, can be averaged over the
//! input's distribution by averaging the curve alone.

use super::gates::{smoothstep, unit_clamp};
use super::tile::{values_of, Tile};
use crate::numerics::random::{Draw, Stream};

/// Whether each shape is a bend, and its half-width in the input's standard deviations.
const SHAPES: [(bool, f64); 6] = [
    (false, 0.08),
    (false, 0.3),
    (false, 1.0),
    (true, 0.3),
    (true, 1.5),
    (true, 4.0),
];
const GRID: usize = 64;
/// Keeps a bend that is almost straight over the data from being magnified without limit.
const LEAST_VARIANCE: f64 = 0.003;

/// `height * shape(steepness * x + offset) + slope * x + level`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Curve {
    is_bend: bool,
    steepness: f32,
    offset: f32,
    height: f32,
    slope: f32,
    level: f32,
}

/// Flat, then a parabola, then a straight line.
#[inline(always)]
fn bend(x: f32) -> f32 {
    let inside = unit_clamp(x);
    inside * (x - 0.5 * inside)
}

impl Curve {
    pub const NUMBERS: usize = 6;

    pub fn to_numbers(self) -> [f64; Self::NUMBERS] {
        let kind = f32::from(u8::from(self.is_bend));
        [
            kind,
            self.steepness,
            self.offset,
            self.height,
            self.slope,
            self.level,
        ]
        .map(f64::from)
    }

    #[inline(always)]
    pub fn from_numbers(numbers: &[f64]) -> Self {
        Self {
            is_bend: numbers[0] != 0.0,
            steepness: numbers[1] as f32,
            offset: numbers[2] as f32,
            height: numbers[3] as f32,
            slope: numbers[4] as f32,
            level: numbers[5] as f32,
        }
    }

    #[inline(always)]
    pub fn at(&self, x: &Tile) -> Tile {
        let values = self.average(x, &Tile::ZERO, &[0.0]);
        Tile::from_fn(|row| values[row])
    }

    /// The mean over `centre + scale * atom`, for `atoms` whose mean is zero.
    #[inline(always)]
    pub fn average<const N: usize>(
        &self,
        centre: &[f32; N],
        scale: &[f32; N],
        atoms: &[f64],
    ) -> [f32; N] {
        let (mut start, mut sum) = ([0.0; N], [0.0; N]);
        for row in 0..N {
            start[row] = self.steepness * centre[row] + self.offset;
        }
        for &atom in atoms {
            let step = self.steepness * atom as f32;
            if self.is_bend {
                for row in 0..N {
                    sum[row] += bend(start[row] + step * scale[row]);
                }
            } else {
                for row in 0..N {
                    sum[row] += smoothstep(start[row] + step * scale[row]);
                }
            }
        }
        let height = self.height / atoms.len() as f32;
        for row in 0..N {
            sum[row] = height * sum[row] + (self.slope * centre[row] + self.level);
        }
        sum
    }
}

/// A curve with the parameters that its prior is uniform in.
#[derive(Debug, Clone, Copy, Default)]
pub struct PlacedCurve {
    pub shape: usize,
    /// The quantile of the input at which the curve is centred.
    pub rank: f64,
    pub curve: Curve,
}

/// The prior of curves in one input.
#[derive(Debug, Clone)]
pub struct CurvePrior {
    /// Evenly spaced quantiles of the input.
    grid: [f64; GRID],
    mean: f64,
    variance: f64,
}

impl CurvePrior {
    pub fn new(input: &[Tile], rows: usize) -> Self {
        let mut sorted: Vec<f64> = values_of(input, rows).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let mean = sorted.iter().sum::<f64>() / rows as f64;
        let variance = sorted.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / rows as f64;
        Self {
            grid: std::array::from_fn(|point| sorted[(2 * point + 1) * rows / (2 * GRID)]),
            mean,
            variance: variance.max(1e-6),
        }
    }

    pub fn draw(&self, rng: &mut Stream) -> PlacedCurve {
        self.place(rng.index(SHAPES.len()), rng.uniform())
    }

    /// A symmetric proposal near `current`, or `None` if it falls outside the prior.
    pub fn nudge(&self, current: &PlacedCurve, rng: &mut Stream) -> Option<PlacedCurve> {
        let rank = current.rank + 0.2 * rng.uniform().powi(2) * rng.normal();
        let shape = if rng.uniform() < 0.3 {
            rng.index(SHAPES.len())
        } else {
            current.shape
        };
        (0.0..1.0).contains(&rank).then(|| self.place(shape, rank))
    }

    /// Centres a step. From a bend it also removes the linear trend, which another part fits.
    fn place(&self, shape: usize, rank: f64) -> PlacedCurve {
        let (is_bend, width) = SHAPES[shape];
        let position = rank * (GRID - 1) as f64;
        let (below, above) = (
            self.grid[position as usize],
            self.grid[position as usize + 1],
        );
        let centre = below + position.fract() * (above - below);
        let steepness = 0.5 / (width * self.variance.sqrt());
        let offset = 0.5 - centre * steepness;
        let form = if is_bend { bend } else { smoothstep };
        let mut sums = [0.0; 5];
        for point in self.grid {
            let (x, y) = (
                point - self.mean,
                f64::from(form((steepness * point + offset) as f32)),
            );
            for (sum, value) in sums.iter_mut().zip([x, y, x * x, x * y, y * y]) {
                *sum += value / GRID as f64;
            }
        }
        let [x, y, xx, xy, yy] = sums;
        let (trend, height) = if is_bend {
            let trend = (xy - x * y) / (xx - x * x).max(1e-6);
            let variance = yy - y * y - trend * (xy - x * y);
            (
                trend,
                (variance + LEAST_VARIANCE / (2.0 * width).powi(2))
                    .sqrt()
                    .recip(),
            )
        } else {
            (0.0, 2.0)
        };
        let level = height * (trend * (x + self.mean) - y);
        let kind = f64::from(u8::from(is_bend));
        let curve = Curve::from_numbers(&[kind, steepness, offset, height, -height * trend, level]);
        PlacedCurve { shape, rank, curve }
    }
}
