//! SHAP values (Lundberg and Lee 2017) of a set of values, through a surrogate.
//!
//! A coalition is worth the surrogate's mean over all rows with the coalition's features set to the
//! person's own. The Shapley values of that game are exact, and cost time linear in rows.

mod surrogate;

use nalgebra::DMatrix;
use statrs::function::factorial::binomial;

use crate::{Error, Result, Run};
use surrogate::{Table, CELLS};

pub struct Explanation {
    /// Rows x features. A row sums to its value less the mean value.
    pub contributions: DMatrix<f64>,
    /// The share of the values' variance that the surrogate reproduces.
    pub fidelity: f64,
}

/// Explains `values` by the features in `codes`, which holds their ordered bins column by column.
pub fn explain(codes: &[u8], values: &[f64], run: &Run) -> Result<Explanation> {
    let rows = values.len();
    let aligned = rows > 0 && !codes.is_empty() && codes.len() % rows == 0;
    Error::require(aligned, "each feature has a code for each value")?;
    let features: Vec<&[u8]> = codes.chunks_exact(rows).collect();
    let mut residuals = values.to_vec();
    let spread = centre(&mut residuals);
    if spread == 0.0 {
        return Ok(Explanation {
            contributions: DMatrix::zeros(rows, features.len()),
            fidelity: 1.0,
        });
    }
    // The search for splits runs in single precision, so it needs values near 1.
    residuals.iter_mut().for_each(|value| *value /= spread);
    run.expect(surrogate::MOST_TREES);
    let tables = surrogate::boost(&features, &mut residuals, run)?;
    let mut contributions = shapley_values(&tables, &features, run)?;
    let fidelity = 1.0 - centre(&mut residuals).powi(2);
    share_out(&residuals, &mut contributions);
    contributions *= spread;
    Ok(Explanation {
        contributions,
        fidelity,
    })
}

/// Takes the mean from the values, and returns their root mean square.
fn centre(values: &mut [f64]) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    values.iter_mut().for_each(|value| *value -= mean);
    (values.iter().map(|value| value * value).sum::<f64>() / count).sqrt()
}

/// Gives what the surrogate misses to the features in proportion to their importance, so that the
/// sums are exact and an unused feature stays at zero.
fn share_out(residuals: &[f64], contributions: &mut DMatrix<f64>) {
    let importance: Vec<f64> = contributions.column_iter().map(|c| c.lp_norm(1)).collect();
    let total = importance.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    for (mut column, own) in contributions.column_iter_mut().zip(importance) {
        for (value, residual) in column.iter_mut().zip(residuals) {
            *value += residual * (own / total);
        }
    }
}

fn shapley_values(tables: &[Table], features: &[&[u8]], run: &Run) -> Result<DMatrix<f64>> {
    let mut values = DMatrix::zeros(features[0].len(), features.len());
    for table in tables {
        run.check()?;
        let cells = surrogate::cells(&table.splits, features);
        for (feature, by_cell) in table_shapley(table) {
            let mut column = values.column_mut(feature);
            for (value, &cell) in column.as_mut_slice().iter_mut().zip(&cells) {
                *value += by_cell[cell as usize % CELLS];
            }
        }
    }
    Ok(values)
}

/// Each feature of the table, with its Shapley value for a row in each cell.
fn table_shapley(table: &Table) -> Vec<(usize, [f64; CELLS])> {
    // A player is a feature, with the bits of the cell that it decides.
    let mut players: Vec<(usize, usize)> = Vec::new();
    for (level, split) in table.splits.iter().enumerate() {
        match players.iter_mut().find(|player| player.0 == split.feature) {
            Some(player) => player.1 |= 1 << level,
            None => players.push((split.feature, 1 << level)),
        }
    }
    let worth = |cell: usize, own: usize| -> f64 {
        let mixed = |other: usize| table.shares[other] * table.values[cell & own | other & !own];
        (0..CELLS).map(mixed).sum()
    };
    let count = players.len();
    let shapley = |player: usize, cell: usize| -> f64 {
        let without = (0..1usize << count).filter(|coalition| coalition >> player & 1 == 0);
        let gains = without.map(|coalition| {
            let members = (0..count).filter(|member| coalition >> member & 1 == 1);
            let own = members.map(|member| players[member].1).sum::<usize>();
            let orders = count as f64 * binomial(count as u64 - 1, coalition.count_ones().into());
            (worth(cell, own | players[player].1) - worth(cell, own)) / orders
        });
        gains.sum()
    };
    let by_cell = |player| std::array::from_fn(|cell| shapley(player, cell));
    (0..count).map(|p| (players[p].0, by_cell(p))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::{stream, Draw};
    use crate::testing::assert_close;

    const ROWS: usize = 30;

    /// Three dependent features and a constant one, and values with an interaction.
    fn example() -> (Vec<u8>, Vec<f64>) {
        let mut rng = stream(1, "shapley", 0);
        let mut codes: Vec<u8> = (0..3 * ROWS).map(|_| rng.index(6) as u8).collect();
        (0..ROWS).for_each(|row| codes[ROWS + row] += codes[row]);
        codes.resize(4 * ROWS, 0);
        let x = |row: usize, feature: usize| f64::from(codes[feature * ROWS + row]);
        let values = (0..ROWS).map(|i| x(i, 0) * x(i, 1) + x(i, 2).powi(2));
        (codes.clone(), values.collect())
    }

    #[test]
    fn equals_the_average_gain_over_every_order_of_the_features() {
        let (codes, mut residuals) = example();
        let (features, run): (Vec<&[u8]>, _) = (codes.chunks(ROWS).collect(), Run::new(1, 1));
        centre(&mut residuals);
        let tables = surrogate::boost(&features, &mut residuals, &run).unwrap();
        let values = shapley_values(&tables, &features, &run).unwrap();
        let worth = |row: usize, known: &[usize]| {
            let mut mixed: Vec<Vec<u8>> = features.iter().map(|codes| codes.to_vec()).collect();
            known.iter().for_each(|&f| mixed[f].fill(features[f][row]));
            let mixed: Vec<&[u8]> = mixed.iter().map(Vec::as_slice).collect();
            let predictions = tables.iter().flat_map(|table| {
                let cells = surrogate::cells(&table.splits, &mixed);
                cells.into_iter().map(|cell| table.values[cell as usize])
            });
            predictions.sum::<f64>() / ROWS as f64
        };
        let orders = [
            [0, 1, 2],
            [0, 2, 1],
            [1, 0, 2],
            [1, 2, 0],
            [2, 0, 1],
            [2, 1, 0],
        ];
        for row in 0..ROWS {
            let mut expected = [0.0; 4];
            for (order, k) in orders.iter().flat_map(|o| [(o, 0), (o, 1), (o, 2)]) {
                expected[order[k]] += (worth(row, &order[..=k]) - worth(row, &order[..k])) / 6.0;
            }
            (0..4).for_each(|f| assert_close(values[(row, f)], expected[f], 1e-10));
        }
    }

    #[test]
    fn contributions_sum_to_each_value_in_any_unit() {
        let (codes, values) = example();
        for unit in [1e-30, 1.0, 1e30] {
            let scaled: Vec<f64> = values.iter().map(|value| value * unit).collect();
            let found = explain(&codes, &scaled, &Run::new(1, 1)).unwrap();
            let mean = values.iter().sum::<f64>() / ROWS as f64;
            for (row, value) in found.contributions.row_iter().zip(&values) {
                assert_close(row.sum() / unit, value - mean, 1e-10);
                assert_eq!(row[3], 0.0);
            }
            assert!(found.fidelity > 0.999);
        }
    }
}
