//! The prior and the proposals for a slope's form: the bytes that settle which column it multiplies.

use crate::numerics::random::{Draw, Stream};

/// The most terms in a ridge's score.
pub const SCORE_TERMS: usize = 6;
/// The half-widths that a ridge's rise may have, in SDs of its score. The first is all but hard.
pub const RIDGE_WIDTHS: [f32; 5] = [0.02, 0.3, 0.7, 1.2, 2.0];
/// The prior probability that a ridge leaves a term out of its score.
const OMISSION: f64 = 0.25;
/// The length of the typical score's weights, which are whole numbers.
const WEIGHT_UNITS: f64 = 64.0;

/// Only a ridge uses more than its `place`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Form {
    /// Where a step or a ridge rises, or which partner a product has. Zero is a line.
    pub place: u8,
    pub width: u8,
    pub weights: [i8; SCORE_TERMS],
}

impl Form {
    pub const BYTES: usize = 2 + SCORE_TERMS;

    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let mut bytes = [self.place, self.width, 0, 0, 0, 0, 0, 0];
        bytes[2..].copy_from_slice(&self.weights.map(|weight| weight as u8));
        bytes
    }

    /// Missing bytes are zero.
    #[inline(always)]
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let byte = |index: usize| bytes.get(index).copied().unwrap_or_default();
        Self {
            place: byte(0),
            width: byte(1).min(RIDGE_WIDTHS.len() as u8 - 1),
            weights: std::array::from_fn(|term| byte(2 + term) as i8),
        }
    }
}

/// How the terms of a group act. A part has at most one group of products, and one of ridges.
#[derive(Debug, Clone)]
pub enum Forms {
    Lines,
    /// As a step with this prior probability, and otherwise as a line.
    Steps(f64),
    /// Each times another of the group, any being as likely.
    Products,
    /// Each slope is a soft step in a weighted sum of all the group's terms. These are the mean and
    /// the SD of each term's weight, where it has one. The means have a length of one.
    Ridges(Vec<[f64; 2]>),
}

impl Forms {
    /// A form from the prior, in a group of this many `terms`.
    pub fn draw(&self, terms: usize, rng: &mut Stream) -> Form {
        let mut form = Form::default();
        match self {
            Self::Steps(chance) if rng.uniform() < *chance => form.place = draw_place(rng),
            Self::Products => form.place = rng.index((terms - 1).clamp(1, 256)) as u8,
            Self::Ridges(priors) => {
                (form.place, form.width) = (draw_place(rng), draw_width(rng));
                for (weight, prior) in form.weights.iter_mut().zip(priors) {
                    *weight = draw_weight(prior, rng);
                }
            }
            _ => (),
        }
        form
    }

    /// How many changes to propose after a draw from the prior.
    pub fn refinements(&self) -> usize {
        match self {
            Self::Lines | Self::Products => 0,
            Self::Steps(_) => 2,
            Self::Ridges(_) => 6,
        }
    }

    /// A small change that leaves the prior as it is, so that the likelihood alone decides on it.
    pub fn refine(&self, mut form: Form, rng: &mut Stream) -> Form {
        match (self, rng.index(6)) {
            (Self::Ridges(_), 0) => form.width = draw_width(rng),
            (Self::Ridges(priors), 1..=3) => {
                let term = rng.index(priors.len());
                form.weights[term] = draw_weight(&priors[term], rng);
            }
            _ if form.place > 0 => {
                let shift = (30.0 * rng.uniform().powi(2) * rng.normal()).round();
                let place = f64::from(form.place) + shift;
                if (1.0..=f64::from(u8::MAX)).contains(&place) {
                    form.place = place as u8;
                }
            }
            _ => (),
        }
        form
    }
}

fn draw_place(rng: &mut Stream) -> u8 {
    1 + rng.index(u8::MAX.into()) as u8
}

fn draw_width(rng: &mut Stream) -> u8 {
    rng.index(RIDGE_WIDTHS.len()) as u8
}

fn draw_weight([mean, sd]: &[f64; 2], rng: &mut Stream) -> i8 {
    if rng.uniform() < OMISSION {
        return 0;
    }
    (WEIGHT_UNITS * (mean + sd * rng.normal())).round() as i8
}
