//! Moves a term's slopes between parts, with all linear coefficients integrated out.
//!
//! Where few are exposed, a term and its product with the exposure are almost the same column. One
//! slope at a time cannot hand over from one to the other, and yet the effects depend on which it is.

use super::chain::Chain;
use super::collapsed::Collapsed;
use super::joint::Unknown;
use super::shares::draw_class;
use super::slopes::Slope;
use super::tile::with_simd;
use crate::numerics::random::{Draw, Stream};

const MOST_FAMILIES: usize = 30;

/// A part, and one of its slopes.
type Member = (usize, usize);

/// The slopes that one term has in the different parts. Their forms must have the same prior.
pub type Family = Vec<Member>;

impl Chain<'_> {
    /// The families of the terms that have a slope now. Products and ridges have none.
    pub(super) fn active_families(&self) -> Vec<Family> {
        let members = || {
            self.parts.iter().enumerate().flat_map(|(part, state)| {
                let terms = &state.slopes.terms;
                (0..terms.list.len())
                    .filter(|slope| !terms.paired.contains(slope) && !terms.ridged.contains(slope))
                    .map(move |slope| (terms.list[slope], (part, slope)))
            })
        };
        let active = members().filter(|&(_, member)| self.class_of(member) > 0);
        let mut terms: Vec<usize> = active.map(|(term, _)| term).collect();
        terms.sort_unstable();
        terms.dedup();
        let mut families = vec![Family::new(); terms.len().min(MOST_FAMILIES)];
        for (term, member) in members() {
            if let Ok(place) = terms[..families.len()].binary_search(&term) {
                families[place].push(member);
            }
        }
        families
    }

    fn class_of(&self, (part, slope): Member) -> u8 {
        self.parts[part].slopes.slopes[slope].class
    }

    /// In each family, proposes to switch one slope on or off, or to exchange it for another.
    /// `unknowns` name the regression's columns, which include the families' active slopes.
    pub(super) fn move_twins(
        &mut self,
        regression: &mut Collapsed,
        unknowns: &mut Vec<(usize, Unknown)>,
        rng: &mut Stream,
    ) {
        for family in 0..self.families.len() {
            let family = &self.families[family];
            let [first, second] = [(); 2].map(|()| family[rng.index(family.len())]);
            let moved = if rng.uniform() < 0.5 {
                &[first][..]
            } else {
                &[first, second]
            };
            let old = moved.iter().copied().find(|&own| self.class_of(own) > 0);
            let new = moved.iter().copied().find(|&own| self.class_of(own) == 0);
            if old.iter().chain(&new).count() == moved.len() {
                self.exchange(old, new, regression, unknowns, rng);
            }
        }
    }

    /// A Metropolis step that switches the `old` slope off and the `new` one on. They swap forms.
    fn exchange(
        &mut self,
        old: Option<Member>,
        new: Option<Member>,
        regression: &mut Collapsed,
        unknowns: &mut Vec<(usize, Unknown)>,
        rng: &mut Stream,
    ) {
        let position = |unknowns: &[_], (part, slope)| {
            let found = unknowns
                .iter()
                .position(|&own| own == (part, Unknown::Slope(slope)));
            found.expect("a family's active slopes are in the regression")
        };
        let (mut log_ratio, mut class) = (0.0, 0);
        self.swap_forms(old, new);
        if let Some((part, index)) = new {
            let state = &self.parts[part];
            let Slope { group, form, .. } = state.slopes.slopes[index];
            class = 1 + draw_class(&state.slopes.shares[group].weights[1..], rng);
            regression.push(state.slopes.variance(class).recip(), |column| {
                with_simd!(simd => for (tile, values) in column.iter_mut().enumerate() {
                    let place = (self.frame, tile);
                    state.slopes.terms.fill(simd, values, (index, form), place, &state.root[tile]);
                })
            });
            unknowns.push((part, Unknown::Slope(index)));
        }
        for (member, sign) in [(new, 1.0), (old, -1.0)] {
            if let Some(member) = member {
                let evidence = regression.evidence(position(unknowns, member));
                log_ratio += sign * (evidence + self.log_odds(member));
            }
        }
        let is_accepted = rng.accept(log_ratio);
        if !is_accepted {
            self.swap_forms(old, new);
        } else if let Some((part, index)) = new {
            self.parts[part].slopes.slopes[index].class = class;
        }
        if let Some((part, index)) = if is_accepted { old } else { new } {
            let (slope, column) = (
                &mut self.parts[part].slopes.slopes[index],
                position(unknowns, (part, index)),
            );
            (slope.class, slope.value) = (0, 0.0);
            regression.swap_remove(column);
            unknowns.swap_remove(column);
        }
    }

    /// The log prior odds that a slope is not zero.
    fn log_odds(&self, (part, index): Member) -> f64 {
        let slopes = &self.parts[part].slopes;
        let weights = &slopes.shares[slopes.slopes[index].group].weights;
        (weights[1..].iter().sum::<f64>() / weights[0]).ln()
    }

    fn swap_forms(&mut self, first: Option<Member>, second: Option<Member>) {
        if let (Some(first), Some(second)) = (first, second) {
            let [one, other] =
                [first, second].map(|(part, index)| self.parts[part].slopes.slopes[index].form);
            self.parts[first.0].slopes.slopes[first.1].form = other;
            self.parts[second.0].slopes.slopes[second.1].form = one;
        }
    }
}
