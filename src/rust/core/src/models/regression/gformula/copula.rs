//! Links the two potential values of a discrete mediator.

use crate::numerics::block::{block, for_rows, Block, ZEROS};
use crate::numerics::quadrature::BivariateNormal;
use crate::numerics::special::normal_quantile;

/// The joint masses of two discrete variables under a Gaussian copula.
pub(super) fn couple(margins: &[Vec<Block>; 2], correlation: f64) -> Vec<Vec<Block>> {
    let copula = BivariateNormal::new(correlation);
    // Each value's cumulative chance, and its normal score unless it is the last.
    let [down, across] = margins.each_ref().map(|masses| {
        let mut below = ZEROS;
        let bound = |(value, mass): (usize, &Block)| {
            for_rows!(row => below[row] += mass[row]);
            (
                below,
                (value + 1 < masses.len()).then(|| below.map(normal_quantile)),
            )
        };
        masses.iter().enumerate().map(bound).collect::<Vec<_>>()
    });
    let mut earlier = vec![ZEROS; across.len()];
    let joint_row = |(first_below, first_score): &(Block, Option<Block>)| {
        let mut left = ZEROS;
        let cell =
            |((second_below, second_score), earlier): (&(Block, Option<Block>), &mut Block)| {
                let corner = match (first_score, second_score) {
                    (Some(first), Some(second)) => copula.below(first, second),
                    (Some(_), None) => *first_below,
                    (None, _) => *second_below,
                };
                let strip = block!(row => corner[row] - earlier[row]);
                let mass = block!(row => strip[row] - left[row]);
                (*earlier, left) = (corner, strip);
                mass
            };
        across.iter().zip(&mut earlier).map(cell).collect()
    };
    down.iter().map(joint_row).collect()
}
