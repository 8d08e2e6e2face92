//! The paper's nested draws: every draw of the outcome's forest, at every draw of the mediator with
//! an error added that is the same in both arms.
//!
//! An outcome draw has few steps, so its many contrasts take few values. Each value is listed once,
//! with the number of mediator draws that give it.

use std::ops::Range;

use super::model::{Added, Model};
use super::nodes::{arms, column};
use super::steps::Steps;
use crate::models::chain::{moments, Contrast, Summary, World};
use crate::models::heterogeneous::posterior::fold_blocks;
use crate::models::heterogeneous::Sample;
use crate::numerics::simd::vectorised;
use crate::numerics::special::normal_quantile;
use crate::numerics::summary::quantile;
use crate::samplers::forest::hard::Masks;
use crate::samplers::forest::Bins;
use crate::{Error, Result, Run};

/// The edges of the mediator's codes.
const EDGES: usize = 257;
const BINS: usize = 2048;

/// One person's draws.
#[derive(Clone, Default)]
struct Person {
    /// The mediator in each arm, with its error.
    mediator: Vec<[f32; 2]>,
    /// The outcome in each arm on each step, draw after draw.
    levels: Vec<[f32; 2]>,
}

/// Pairs of steps that the mediator reaches in its two arms, as positions in `Person::levels`.
#[derive(Default)]
struct Pairs {
    steps: Vec<[u32; 2]>,
    counts: Vec<u32>,
}

/// The arm that the mediator sees and the one that the outcome sees.
type Arms = [usize; 2];

pub struct Nested<'a> {
    pub model: &'a Model,
    pub sample: &'a Sample,
    pub bins: &'a Bins,
}

impl Nested<'_> {
    /// Each effect's summary, person after person, with an interval of this `probability`.
    pub fn effects(
        &self,
        worlds: &[World],
        contrasts: &[Contrast],
        probability: f64,
        run: &Run,
    ) -> Result<Vec<Summary>> {
        let natural = |index: usize| match worlds.get(index) {
            Some(World { arms, fixed, .. })
                if *fixed == [None] && arms.iter().all(|&arm| arm < 2) =>
            {
                Arms::try_from(&arms[..]).ok()
            }
            _ => None,
        };
        let ends = |&[from, to]: &Contrast| Some([natural(from)?, natural(to)?]);
        let contrasts: Option<Vec<[Arms; 2]>> = contrasts.iter().map(ends).collect();
        let contrasts = contrasts.filter(|_| (0.0..1.0).contains(&probability));
        let contrasts =
            contrasts.ok_or_else(|| Error::Invalid("there is no such effect".into()))?;
        let rows = self.sample.rows();
        run.expect(rows);
        let parts = fold_blocks(run, rows, Vec::new, |kept, block| {
            kept.extend(self.summarise(block, &contrasts, probability, run)?);
            Ok(())
        })?;
        Ok(parts.concat())
    }

    /// A block of people's draws, and the edges of each outcome draw's steps.
    #[inline(always)]
    fn gather(&self, rows: Range<usize>) -> (Vec<Person>, Vec<Vec<usize>>) {
        let (
            sample,
            Model {
                mediator, outcome, ..
            },
        ) = (self.sample, self.model);
        let (mut people, mut edges) = (vec![Person::default(); rows.len()], Vec::new());
        let (masks, mut steps, arms) = (Masks::new(self.bins, rows), Steps::new(), arms(sample));
        for (draw, error) in standard_errors(outcome.trees.draws())
            .into_iter()
            .enumerate()
        {
            steps.build(
                mediator,
                draw,
                &masks,
                arms,
                column(sample, Added::Mediator),
            );
            let [reference, exposed] = steps.levels[0];
            steps.build(outcome, draw, &masks, arms, column(sample, Added::Mediator));
            steps.apply_link(outcome);
            let error = mediator.error_sd(draw) as f32 * error;
            for (row, person) in people.iter_mut().enumerate() {
                person
                    .mediator
                    .push([reference[row] + error, exposed[row] + error]);
                let levels = steps.levels.iter().map(|arms| [arms[0][row], arms[1][row]]);
                person.levels.extend(levels);
            }
            edges.push([&steps.starts[..], &[EDGES - 1]].concat());
        }
        (people, edges)
    }

    fn summarise(
        &self,
        rows: Range<usize>,
        contrasts: &[[Arms; 2]],
        probability: f64,
        run: &Run,
    ) -> Result<Vec<Summary>> {
        let (people, edges) = vectorised!(self.gather(rows));
        // The mediator's cut points, on the scale of its linear predictor.
        let (sample, model) = (self.sample, self.model);
        let threshold = |&point: &f64| model.mediator.sigma.as_ref().map_or(0.0, |_| point as f32);
        let points = model.cuts[column(sample, Added::Mediator)].points();
        let thresholds: Vec<f32> = points.iter().map(threshold).collect();

        let (mut table, mut pairs) = (vec![[0; EDGES]; EDGES], Pairs::default());
        let (mut values, mut bins, mut summaries) = (Vec::new(), Vec::new(), Vec::new());
        for Person { mediator, levels } in &people {
            run.check()?;
            vectorised!(tabulate(&mut table, mediator, &thresholds));
            pairs.list(&table, &edges);
            let in_one_arm = [0, 1].map(|arm| counts_by_step(&table, &edges, arm));
            for &[from, to] in contrasts {
                values.clear();
                let counts = if from[0] == to[0] {
                    values.extend(levels.iter().map(|arms| arms[to[1]] - arms[from[1]]));
                    &in_one_arm[from[0]]
                } else {
                    let level = |steps: &[u32; 2], world: Arms| {
                        levels[steps[world[0] % 2] as usize][world[1] % 2]
                    };
                    values.extend(
                        pairs
                            .steps
                            .iter()
                            .map(|steps| level(steps, to) - level(steps, from)),
                    );
                    &pairs.counts
                };
                summaries.push(vectorised!(summary(
                    &values,
                    counts,
                    probability,
                    &mut bins
                )));
            }
        }
        Ok(summaries)
    }
}

/// Evenly spaced normal quantiles, in an order that spreads them evenly over a chain. They stand
/// for random errors, with less noise, and make a person's result independent of who else is there.
pub(super) fn standard_errors(count: usize) -> Vec<f32> {
    const GOLDEN_TURN: u64 = 0x9E37_79B9_7F4A_7C15;
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_unstable_by_key(|&draw| (draw as u64).wrapping_mul(GOLDEN_TURN));
    let mut errors = vec![0.0; count];
    for (rank, draw) in order.into_iter().enumerate() {
        errors[draw] = normal_quantile((rank as f64 + 0.5) / count as f64) as f32;
    }
    errors
}

/// Sets `table[i][j]` to the number of draws whose codes are below `i` in one arm and `j` in the other.
#[inline(always)]
fn tabulate(table: &mut [[u32; EDGES]], mediator: &[[f32; 2]], thresholds: &[f32]) {
    let code = |value: f32| thresholds.partition_point(|&threshold| threshold < value);
    let mut codes: Vec<u16> = mediator
        .iter()
        .map(|arms| (code(arms[0]) << 8 | code(arms[1])) as u16)
        .collect();
    codes.sort_unstable();
    let (mut codes, mut running) = (codes.into_iter().map(usize::from).peekable(), [0; EDGES]);
    for (first, row) in table[1..].iter_mut().enumerate() {
        while let Some(both) = codes.next_if(|both| both >> 8 == first) {
            running[both % 256 + 1..]
                .iter_mut()
                .for_each(|count| *count += 1);
        }
        *row = running;
    }
}

fn counts_by_step(table: &[[u32; EDGES]], edges: &[Vec<usize>], arm: usize) -> Vec<u32> {
    let below: [u32; EDGES] = std::array::from_fn(|edge| {
        if arm == 0 {
            table[edge][EDGES - 1]
        } else {
            table[EDGES - 1][edge]
        }
    });
    let mut counts = Vec::new();
    for edges in edges {
        counts.extend(edges.windows(2).map(|step| below[step[1]] - below[step[0]]));
    }
    counts
}

impl Pairs {
    fn list(&mut self, table: &[[u32; EDGES]], edges: &[Vec<usize>]) {
        // The least code in the second arm, among draws from each code upwards in the first.
        let (mut least, mut code) = ([0; EDGES], 0);
        for (least, row) in least.iter_mut().zip(table) {
            while code + 1 < EDGES && row[code + 1] == table[EDGES - 1][code + 1] {
                code += 1;
            }
            *least = code;
        }
        let (mut listed, mut offset) = (0, 0);
        for edges in edges {
            let (steps, mut skipped) = (edges.len() - 1, 0);
            if self.counts.len() < listed + steps * steps {
                self.counts.resize(2 * (listed + steps * steps), 0);
                self.steps.resize(self.counts.len(), [0; 2]);
            }
            for (first, step) in (offset..).zip(edges.windows(2)) {
                let (low, high) = (&table[step[0]], &table[step[1]]);
                let (total, mut before) = (high[EDGES - 1] - low[EDGES - 1], 0);
                if total == 0 {
                    continue;
                }
                while edges[skipped + 1] <= least[step[0]] {
                    skipped += 1;
                }
                for (second, &edge) in (offset + skipped as u32..).zip(&edges[skipped + 1..]) {
                    let below = high[edge] - low[edge];
                    (self.steps[listed], self.counts[listed]) = ([first, second], below - before);
                    listed += usize::from(below > before);
                    before = below;
                    if below == total {
                        break;
                    }
                }
            }
            offset += steps as u32;
        }
        self.steps.truncate(listed);
        self.counts.truncate(listed);
    }
}

/// Summarises repeated values. A histogram finds each limit's bin, and sorting that bin the limit.
#[inline(always)]
fn summary(values: &[f32], counts: &[u32], probability: f64, bins: &mut Vec<u16>) -> Summary {
    let counts = &counts[..values.len()];
    let (mean, sd) = moments(values, |index| f64::from(counts[index] as i32));
    let (origin, per_unit) = (
        (mean - 4.0 * sd) as f32,
        (BINS as f64 / 8.0 / sd.max(1e-30)) as f32,
    );
    bins.resize(values.len(), 0);
    for (bin, value) in bins.iter_mut().zip(values) {
        // Adding 2^23 rounds to a whole number, which is then the low bits.
        let place = ((value - origin) * per_unit).clamp(0.0, (BINS - 1) as f32);
        *bin = (place + 8_388_608.0).to_bits() as u16;
    }
    let mut histogram = [0; BINS];
    for (&bin, &count) in bins.iter().zip(counts) {
        histogram[usize::from(bin) % BINS] += u64::from(count);
    }
    let total: u64 = histogram.iter().sum();
    let mut limits = [0.0; 2];
    for (limit, tail) in limits.iter_mut().zip([-0.5, 0.5]) {
        let mut inside = Vec::new();
        *limit = quantile(
            total as usize,
            0.5 + tail * probability,
            #[inline(always)]
            |rank| {
                let ranks = [rank as u64, (total - 1).min(rank as u64 + 1)];
                let wanted = ranks.map(|rank| holding(rank, histogram.iter().copied()) as u16);
                let is_wanted = |bin: u16| (bin == wanted[0]) | (bin == wanted[1]);
                for (start, bins) in (0..).step_by(32).zip(bins.chunks(32)) {
                    if bins
                        .iter()
                        .fold(false, |found, &bin| found | is_wanted(bin))
                    {
                        let found = (start..).zip(bins).filter(|&(_, &bin)| is_wanted(bin));
                        inside.extend(found.map(|(index, _)| (values[index], counts[index])));
                    }
                }
                inside.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
                let before: u64 = histogram[..usize::from(wanted[0])].iter().sum();
                ranks.map(|rank| {
                    let place = holding(rank - before, inside.iter().map(|entry| entry.1.into()));
                    inside.get(place).map_or(f64::NAN, |entry| entry.0.into())
                })
            },
        );
    }
    Summary { mean, sd, limits }
}

/// The position of the count that holds this `rank`.
fn holding(rank: u64, counts: impl Iterator<Item = u64>) -> usize {
    let mut passed = 0;
    let is_before = |count: &u64| {
        passed += count;
        passed <= rank
    };
    counts.take_while(is_before).count()
}
