//! Gaussian quadrature by the eigenvalue method (Golub and Welsch 1969), and the bivariate normal
//! probability that rests on it.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use nalgebra::DMatrix;

use super::block::{block, Block};
use super::special::{exp, normal_cdf};

/// Nodes, each with its weight. The weights sum to one.
pub type Nodes = Vec<(f64, f64)>;

/// Averages over a standard normal variable; exact for polynomials of degree below `2 * count`.
pub fn normal_nodes(count: usize) -> Nodes {
    nodes_of_recurrence(count, f64::sqrt)
}

/// Averages over the interval from -1 to 1.
fn uniform_nodes(count: usize) -> Nodes {
    nodes_of_recurrence(count, |degree| {
        degree / (4.0 * degree * degree - 1.0).sqrt()
    })
}

fn nodes_of_recurrence(count: usize, coefficient: fn(f64) -> f64) -> Nodes {
    let jacobi = DMatrix::from_fn(count, count, |row, column| match row.abs_diff(column) {
        1 => coefficient(row.max(column) as f64),
        _ => 0.0,
    });
    let eigen = jacobi.symmetric_eigen();
    let node = |index| {
        (
            eigen.eigenvalues[index],
            eigen.eigenvectors[(0, index)].powi(2),
        )
    };
    // Far nodes cost as much as near ones, and add nothing.
    (0..count).map(node).filter(|node| node.1 > 1e-16).collect()
}

/// The chance that two standard normal variables of a given correlation are both below a bound,
/// by Sheppard's integral over the angle whose sine is the correlation.
pub struct BivariateNormal {
    /// The sine, `1 / (2 cos^2)` and the weight at each angle.
    angles: Vec<[f64; 3]>,
}

impl BivariateNormal {
    pub fn new(correlation: f64) -> Self {
        static RULES: LazyLock<[Nodes; 3]> =
            LazyLock::new(|| [vec![], uniform_nodes(10), uniform_nodes(32)]);
        let rule = usize::from(correlation != 0.0) + usize::from(correlation.abs() > 0.8);
        let end = correlation.asin();
        // The integrand changes fastest near a right angle, so the nodes crowd towards the end.
        let angle = |&(node, weight): &(f64, f64)| {
            let rest = 0.5 * (1.0 - node);
            let (sine, cosine) = (end * (1.0 - rest * rest)).sin_cos();
            [
                sine,
                0.5 / (cosine * cosine),
                weight * 2.0 * rest * end / TAU,
            ]
        };
        let angles = RULES[rule].iter().map(angle).collect();
        Self { angles }
    }

    pub fn below(&self, first: &Block, second: &Block) -> Block {
        let mut chance = block!(row => normal_cdf(first[row]) * normal_cdf(second[row]));
        for &[sine, spread, weight] in &self.angles {
            chance = block!(row => {
                let (h, k) = (first[row], second[row]);
                chance[row] + weight * exp((2.0 * h * k * sine - h * h - k * k) * spread)
            });
        }
        chance
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::block::WIDTH;
    use crate::testing::assert_close;

    #[test]
    fn normal_nodes_give_the_normal_moments() {
        let moment = |count, power| -> f64 {
            let nodes = normal_nodes(count);
            nodes.iter().map(|(x, weight)| weight * x.powi(power)).sum()
        };
        assert_close(moment(1, 0), 1.0, 1e-14);
        assert_close(moment(2, 2), 1.0, 1e-13);
        assert_close(moment(4, 6), 15.0, 1e-11);
        assert_close(moment(64, 4), 3.0, 1e-10);
    }

    #[test]
    fn bivariate_probabilities_match_a_plain_integral_and_the_limits() {
        let first = block!(row => -2.0 + row as f64 / 8.0);
        let second = [0.1; WIDTH];
        let chance = |correlation| BivariateNormal::new(correlation).below(&first, &second);
        for (row, &bound) in first.iter().enumerate() {
            let (p, q) = (normal_cdf(bound), normal_cdf(0.1));
            assert_close(chance(1.0)[row], p.min(q), 1e-6);
            assert_close(chance(-1.0)[row], (p + q - 1.0).max(0.0), 1e-6);
            for correlation in [-0.6_f64, 0.0, 0.79, 0.97] {
                let spread = (1.0 - correlation * correlation).sqrt();
                let slice = |step| {
                    let x = bound - (f64::from(step) + 0.5) / 1000.0;
                    (-0.5 * x * x).exp() * normal_cdf((0.1 - correlation * x) / spread)
                };
                let integral = (0..10_000).map(slice).sum::<f64>() / 1000.0 / TAU.sqrt();
                assert_close(chance(correlation)[row], integral, 1e-6);
            }
        }
    }
}
