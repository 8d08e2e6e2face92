//! The terms that a model may add, and how likely each is before the data are seen.

use super::curves::Curves;
use super::shrinkage::Sizes;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Exposure,
    Mediator,
    Covariate,
}

/// A factor of the design, whose line the plain model has.
pub struct Variable {
    pub factor: usize,
    pub role: Role,
    /// Equal for the factors of one column of the data, which are never multiplied.
    pub owner: usize,
    pub may_bend: bool,
}

/// A variable's line, or one of its curves.
#[derive(Clone, Copy, PartialEq)]
pub struct Part {
    pub variable: usize,
    pub curve: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Of the exposure with a mediator. It decides how the effect is split.
    Interaction,
    /// Of this variable.
    Curve(usize),
    /// Of this cause with a covariate.
    Moderation(usize),
    /// Of two mediators.
    Synergy,
    /// Of two covariates.
    Background,
    /// Of three variables, or with a curve.
    Intricate,
}

#[derive(Clone)]
pub(super) struct Candidate {
    pub parts: Vec<Part>,
    pub kind: Kind,
    pub chance: f64,
    /// The squared bias of an effect, in standard errors, for each squared standard error of the
    /// term that is left out; beyond what its correlation with a cause adds.
    pub bearing: f64,
}

/// Products of covariates are tried among this many, which the caller lists first.
const MOST_PAIRED: usize = 30;

impl Kind {
    /// An interaction that is too faint to see can still move a split, so it is seldom taken to be
    /// tiny. Most other terms are.
    pub fn sizes(self) -> Sizes {
        match self {
            Self::Interaction => [(0.22, 0.8), (0.45, 0.16), (1.5, 0.04)],
            _ => [(0.12, 0.5), (0.35, 0.42), (1.5, 0.08)],
        }
    }

    /// The chance of one such term, and how many of them a model is expected to have at most.
    fn prior(self) -> (f64, f64) {
        match self {
            Self::Interaction => (0.99, 3.0),
            Self::Curve(_) => (0.25, 1.5),
            Self::Moderation(_) | Self::Synergy => (0.25, 1.5),
            Self::Background => (0.1, 1.0),
            Self::Intricate => (0.04, 0.5),
        }
    }
}

pub(super) fn candidates(variables: &[Variable], curves: &[Option<Curves>]) -> Vec<Candidate> {
    let with_role = |role| -> Vec<usize> {
        (0..variables.len())
            .filter(|&index| variables[index].role == role)
            .collect()
    };
    let [exposures, mediators, covariates] =
        [Role::Exposure, Role::Mediator, Role::Covariate].map(with_role);
    let causes = [&exposures[..], &mediators].concat();
    let line = |variable| Part {
        variable,
        curve: None,
    };
    let bends = |variable: usize, count: fn(&Curves) -> usize| {
        (0..curves[variable].as_ref().map_or(0, count)).map(move |curve| Part {
            variable,
            curve: Some(curve),
        })
    };
    let mut list = Vec::new();
    let mut add = |kind, parts: &[Part]| {
        let owner = |place: usize| variables[parts[place].variable].owner;
        if (1..parts.len()).all(|place| (0..place).all(|other| owner(place) != owner(other))) {
            list.push((kind, parts.to_vec()));
        }
    };
    for variable in 0..variables.len() {
        bends(variable, Curves::count).for_each(|part| add(Kind::Curve(variable), &[part]));
    }
    let paired = &covariates[..covariates.len().min(MOST_PAIRED)];
    for (kind, among) in [(Kind::Synergy, &mediators[..]), (Kind::Background, paired)] {
        for (place, &second) in among.iter().enumerate() {
            among[..place]
                .iter()
                .for_each(|&first| add(kind, &[line(first), line(second)]));
        }
    }
    for &cause in &causes {
        for &covariate in &covariates {
            add(Kind::Moderation(cause), &[line(cause), line(covariate)]);
        }
        for &other in paired.iter().chain(&causes) {
            bends(other, Curves::smooth)
                .for_each(|part| add(Kind::Intricate, &[line(cause), part]));
        }
    }
    for &exposure in &exposures {
        for (place, &mediator) in mediators.iter().enumerate() {
            add(Kind::Interaction, &[line(exposure), line(mediator)]);
            for &third in paired.iter().chain(&mediators[..place]) {
                add(
                    Kind::Intricate,
                    &[line(exposure), line(mediator), line(third)],
                );
            }
        }
    }
    with_chances(list, variables, curves)
}

fn with_chances(
    list: Vec<(Kind, Vec<Part>)>,
    variables: &[Variable],
    curves: &[Option<Curves>],
) -> Vec<Candidate> {
    let is_cause = |part: &Part| variables[part.variable].role != Role::Covariate;
    let bending = curves.iter().flatten().count();
    let mut rivals: Vec<(Kind, usize)> = Vec::new();
    for (kind, _) in &list {
        match rivals.iter_mut().find(|known| known.0 == *kind) {
            Some(known) => known.1 += 1,
            None => rivals.push((*kind, 1)),
        }
    }
    let candidate = |(kind, parts): (Kind, Vec<Part>)| {
        let (alone, expected) = kind.prior();
        let (count, roughness) = match (kind, parts[0].curve) {
            (Kind::Curve(variable), Some(curve)) => {
                let smooth = curves[variable].as_ref().map_or(0, Curves::smooth);
                let count = if is_cause(&parts[0]) { 1 } else { bending };
                let is_tail = curve >= curves[variable].as_ref().map_or(0, Curves::inner);
                (
                    count,
                    if is_tail {
                        2
                    } else {
                        (curve + 2).saturating_sub(smooth).max(1)
                    },
                )
            }
            _ => (
                rivals
                    .iter()
                    .find(|known| known.0 == kind)
                    .map_or(1, |known| known.1),
                1,
            ),
        };
        Candidate {
            chance: alone.min(expected / count as f64) / (roughness * roughness) as f64,
            bearing: if parts.iter().all(is_cause) {
                0.05
            } else {
                0.02
            },
            kind,
            parts,
        }
    };
    list.into_iter().map(candidate).collect()
}
