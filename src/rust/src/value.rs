//! A task's result: plain data that can cross threads and then become an R object.

use extendr_api::prelude::{Attributes, List, Raw, Robj};
use nalgebra::DMatrix;

pub enum Value {
    Null,
    Numbers(Vec<f64>),
    Matrix(DMatrix<f64>),
    Bytes(Vec<u8>),
    List(Vec<Value>),
    Record(Vec<(&'static str, Value)>),
}

/// A named list, as in `record!(draws = matrix, step_size = 0.5)`.
macro_rules! record {
    ($($name:ident = $value:expr),* $(,)?) => {
        $crate::value::Value::Record(vec![$((stringify!($name), $value.into())),*])
    };
}
pub(crate) use record;

impl Value {
    pub fn into_r(self) -> Robj {
        match self {
            Self::Null => ().into(),
            Self::Numbers(numbers) => numbers.into(),
            Self::Matrix(matrix) => {
                let shape = [matrix.nrows() as i32, matrix.ncols() as i32];
                let mut object = Robj::from(matrix.as_slice());
                object.set_attrib("dim", shape).expect("the shape fits");
                object
            }
            Self::Bytes(bytes) => Raw::from_bytes(&bytes).into(),
            Self::List(values) => List::from_values(into_objects(values)).into(),
            Self::Record(fields) => {
                let (names, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
                List::from_names_and_values(names, into_objects(values))
                    .expect("each value has a name")
                    .into()
            }
        }
    }
}

fn into_objects(values: Vec<Value>) -> Vec<Robj> {
    values.into_iter().map(Value::into_r).collect()
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Numbers(vec![number])
    }
}

impl From<Vec<f64>> for Value {
    fn from(numbers: Vec<f64>) -> Self {
        Self::Numbers(numbers)
    }
}

impl From<Vec<usize>> for Value {
    fn from(indices: Vec<usize>) -> Self {
        Self::Numbers(indices.into_iter().map(|index| index as f64).collect())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl From<DMatrix<f64>> for Value {
    fn from(matrix: DMatrix<f64>) -> Self {
        Self::Matrix(matrix)
    }
}

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes)
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        Self::List(values.into_iter().collect())
    }
}
