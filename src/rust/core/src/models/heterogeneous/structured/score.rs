//! The exposure's score: the weighted sum of a few covariates that best predicts it.
//!
//! People are often treated once such a sum passes a threshold, and what follows jumps or bends
//! there too. Trees split on one covariate at a time, and would leave part of that as confounding.

use nalgebra::{DMatrix, DVector};

use super::coding::EXPOSURE;
use crate::samplers::forest::soft::{values_of, Column, Frame, SCORE_TERMS};

/// A response's own weights differ from the score's by this many of its standard errors, and by
/// this share of their size.
const DEPARTURE: [f64; 2] = [1.5, 0.15];

#[derive(Debug, Default)]
pub struct Score {
    pub terms: Vec<usize>,
    /// As `Forms::Ridges`.
    pub weights: Vec<[f64; 2]>,
}

impl Score {
    /// By forward selection. It is empty unless two or more `candidates` clearly predict the exposure.
    pub fn select(frame: &Frame, candidates: &[usize]) -> Self {
        let vector =
            |column: &Column| DVector::from_iterator(frame.rows, values_of(column, frame.rows));
        let exposure = vector(&frame.inputs[EXPOSURE]);
        let exposure = exposure.add_scalar(-exposure.mean());
        // Among this many idle candidates, the largest squared t is seldom above this.
        let chance = 2.0 * (candidates.len() as f64).ln() + 3.0;
        let (mut score, mut columns) = (Self::default(), Vec::new());
        let mut residual = exposure.clone();
        while columns.len() < SCORE_TERMS {
            let gain = |&term: &usize| {
                let column = vector(&frame.terms[term]);
                (column.dot(&residual).powi(2) / column.norm_squared(), term)
            };
            let best = candidates
                .iter()
                .map(gain)
                .max_by(|a, b| a.0.total_cmp(&b.0));
            let noise = residual.norm_squared().max(1e-6) / frame.rows as f64;
            let Some((_, term)) = best.filter(|(gain, _)| *gain > chance * noise) else {
                break;
            };
            columns.push(vector(&frame.terms[term]));
            let design = DMatrix::from_columns(&columns);
            let Some(inverse) = design.tr_mul(&design).try_inverse() else {
                break;
            };
            let slopes = &inverse * design.tr_mul(&exposure);
            residual = &exposure - design * &slopes;
            let errors = (inverse.diagonal() * residual.variance()).map(f64::sqrt);
            let prior = |(slope, error): (&f64, &f64)| {
                [*slope, (DEPARTURE[0] * error).hypot(DEPARTURE[1] * slope)]
                    .map(|x| x / slopes.norm())
            };
            score.terms.push(term);
            score.weights = slopes.iter().zip(&errors).map(prior).collect();
        }
        if score.terms.len() < 2 {
            return Self::default();
        }
        score
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::{stream, Draw};
    use crate::samplers::forest::soft::to_column;

    fn score_of(weights: [f64; 4]) -> Score {
        let (rng, rows) = (&mut stream(1, "score", 0), 2000);
        let x = DMatrix::from_fn(rows, 4, |_, _| rng.normal());
        let sums = &x * DVector::from_column_slice(&weights);
        let exposed = sums
            .iter()
            .map(|sum| f64::from(u8::from(*sum > rng.normal())));
        let frame = Frame {
            rows,
            axes: Vec::new(),
            inputs: vec![to_column(exposed)],
            terms: x
                .column_iter()
                .map(|column| to_column(column.iter().copied()))
                .collect(),
        };
        Score::select(&frame, &[0, 1, 2, 3])
    }

    #[test]
    fn finds_the_direction_of_a_probit() {
        let score = score_of([0.0, -0.8, 0.0, 0.6]);
        assert_eq!(score.terms, [1, 3]);
        for ([mean, sd], truth) in score.weights.iter().zip([-0.8, 0.6]) {
            assert!((mean - truth).abs() < *sd);
        }
    }

    #[test]
    fn is_empty_without_two_predictors() {
        assert!(score_of([0.0; 4]).terms.is_empty());
        assert!(score_of([1.0, 0.0, 0.0, 0.0]).terms.is_empty());
    }
}
