//! Each person's effects in each draw, precise enough to be read one person at a time.
//!
//! Where the plan simulates, a central draw is integrated with thousands of points. Any other draw
//! needs only its difference from that one, at a few points that both share.

use std::ops::Range;

use nalgebra::DMatrix;

use super::people::People;
use super::points::{Points, POINTS};
use super::sweep::Sweep;
use crate::numerics::block::{block, Block, WIDTH, ZEROS};
use crate::{Error, Result};

/// The noise aimed at in each draw, as a share of a person's posterior SD. It widens an interval
/// by about 1%, and averages out of an estimate.
const NOISE: f64 = 0.15;
const MOST_SETS: usize = 128;
const TRIAL_DRAWS: usize = 24;

/// An effect: the world that it starts from, and the world that it goes to.
pub type Contrast = [usize; 2];

/// Whether people share their scores, which keeps their estimates smooth in their covariates, or
/// have their own, whose noise cancels in a sum over them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scores {
    Shared,
    Own,
}

pub(super) struct Individuals<'a> {
    sweep: Sweep<'a>,
    people: &'a People,
    contrasts: &'a [Contrast],
    control: Option<Control>,
}

struct Control {
    draw: usize,
    points: Points,
    scores: Scores,
    /// The sets of scores in a difference.
    sets: usize,
    /// For each block and world, the outcomes in the central draw.
    outcomes: Vec<Vec<Block>>,
}

impl<'a> Individuals<'a> {
    pub fn new(
        sweep: Sweep<'a>,
        people: &'a People,
        contrasts: &'a [Contrast],
        scores: Scores,
    ) -> Result<Self> {
        let worlds = sweep.request.worlds.len();
        let exist = contrasts.iter().flatten().all(|&world| world < worlds);
        Error::require(exist, "each effect has its worlds")?;
        let control = (!sweep.plan.is_exact()).then(|| -> Result<Control> {
            let points = Points::new(sweep.slots(), POINTS);
            let draw = sweep.chain.central_draw();
            let mut sets = fewest_sets(sweep, people, contrasts)?;
            if scores == Scores::Own {
                sets = (sets * 4 * WIDTH / people.rows())
                    .clamp(1, sets)
                    .next_multiple_of(2);
            }
            Ok(Control {
                outcomes: central_outcomes(sweep, people, draw, &points)?,
                draw,
                points,
                scores,
                sets,
            })
        });
        Ok(Self {
            sweep,
            people,
            contrasts,
            control: control.transpose()?,
        })
    }

    /// Calls `visit` with the block, the position among `draws`, the outcomes in each world and the
    /// effects. Each `batch` of draws has its own scores.
    pub fn visit(
        &self,
        blocks: Range<usize>,
        (batch, draws): (usize, &[usize]),
        mut visit: impl FnMut(usize, usize, &[Block], &[Block]),
    ) -> Result<()> {
        let mut effects = vec![ZEROS; self.contrasts.len()];
        let mut show = |block, position, outcomes: &[Block]| {
            for (effect, &[from, to]) in effects.iter_mut().zip(self.contrasts) {
                *effect = difference(&outcomes[from], &outcomes[to]);
            }
            visit(block, position, outcomes, &effects);
        };
        let Some(control) = &self.control else {
            return self
                .sweep
                .visit(self.people, blocks, draws, |_| vec![], show)
                .map(drop);
        };
        let stride = usize::from(control.scores == Scores::Own);
        let scores = |block: usize| {
            let first = |row| control.sets * (batch + stride * (block * WIDTH + row));
            control.points.sets(control.sets, first)
        };
        let span = self.sweep.chain.grain().blocks;
        let mut outcomes = vec![ZEROS; self.sweep.request.worlds.len()];
        let mut errors = vec![outcomes.clone(); span];
        let draws = [&[control.draw], draws].concat();
        let correct = |block: usize, position: usize, found: &[Block]| {
            let errors = &mut errors[block % span];
            for (world, found) in found.iter().enumerate() {
                if position == 0 {
                    errors[world] = block!(row => found[row] - control.outcomes[block][world][row]);
                }
                outcomes[world] = block!(row => found[row] - errors[world][row]);
            }
            if position > 0 {
                show(block, position - 1, &outcomes);
            }
        };
        self.sweep
            .visit(self.people, blocks, &draws, scores, correct)
            .map(drop)
    }

    /// How many draws may share a batch.
    pub fn batch_size(&self) -> usize {
        match self.control {
            Some(_) => self.sweep.chain.grain().draws,
            None => self.sweep.chain.draws(),
        }
    }
}

/// An effect that the model rules out is zero, not rounding error.
fn difference(from: &Block, to: &Block) -> Block {
    block!(row => {
        let gap = to[row] - from[row];
        if gap.abs() <= 256.0 * f64::EPSILON * (from[row].abs() + to[row].abs()) { 0.0 } else { gap }
    })
}

fn central_outcomes(
    sweep: Sweep,
    people: &People,
    draw: usize,
    points: &Points,
) -> Result<Vec<Vec<Block>>> {
    let span = sweep.chain.grain().blocks;
    let all = points.sets(POINTS, |_| 0);
    let parts = people.blocks().div_ceil(span);
    sweep.run.expect(parts);
    let parts = sweep.run.map(parts, |part| {
        let (blocks, mut kept) = (
            part * span..people.blocks().min((part + 1) * span),
            Vec::new(),
        );
        let keep = |_, _, outcomes: &[Block]| kept.push(outcomes.to_vec());
        sweep.visit(people, blocks, &[draw], |_| all.clone(), keep)?;
        sweep.run.advance(1).and(Ok(kept))
    })?;
    Ok(parts.concat())
}

/// The fewest sets of scores with which two simulations of a few people agree on how every effect
/// differs between draws.
fn fewest_sets(sweep: Sweep, people: &People, contrasts: &[Contrast]) -> Result<usize> {
    let few = people.sample(WIDTH, &mut sweep.run.stream("trial people", 0));
    let (draws, points) = (
        sweep.chain.some_draws(TRIAL_DRAWS),
        Points::new(sweep.slots(), POINTS),
    );
    // For each effect, people x draws, less each person's mean.
    let trial = |sets: usize, start: usize| -> Result<Vec<DMatrix<f64>>> {
        let mut effects = vec![DMatrix::zeros(WIDTH, draws.len()); contrasts.len()];
        let scores = |_| points.sets(sets, |row| start + row * sets);
        sweep.visit(&few, 0..1, &draws, scores, |_, position, outcomes| {
            for (effect, &[from, to]) in effects.iter_mut().zip(contrasts) {
                let values = difference(&outcomes[from], &outcomes[to]);
                effect.column_mut(position).copy_from_slice(&values);
            }
        })?;
        for effect in &mut effects {
            let means = effect.column_mean();
            effect.column_iter_mut().for_each(|mut draw| draw -= &means);
        }
        Ok(effects)
    };
    let mut sets = 2;
    while sets < MOST_SETS {
        let (first, second) = (trial(sets, 0)?, trial(sets, POINTS / 2)?);
        // Half the squared gap is the noise in one draw. A difference from the central draw has as
        // much again.
        let is_quiet = |(a, b): (&DMatrix<f64>, &DMatrix<f64>)| {
            (a - b).norm_squared() <= NOISE * NOISE * a.dot(b)
        };
        if first.iter().zip(&second).all(is_quiet) {
            break;
        }
        sets *= 2;
    }
    Ok(sets)
}
