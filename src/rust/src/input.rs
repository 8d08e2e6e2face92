//! Reads the fields of a named R list into plain Rust data.

use extendr_api::prelude::{Attributes, Conversions, List, Rinternals, Robj};
use nalgebra::DMatrix;
use throughline_core::{Error, Result};

pub struct Input(Robj);

/// A type that an R object can be read as.
pub trait FromR: Sized {
    fn from_r(object: &Robj) -> Option<Self>;
}

impl Input {
    pub fn new(list: Robj) -> Self {
        Self(list)
    }

    /// The field `name`. An absent field is `NULL`, which only an `Option` accepts.
    pub fn get<T: FromR>(&self, name: &str) -> Result<T> {
        let found = self.0.as_list().and_then(|list| {
            let position = list.names()?.position(|field| field == name)?;
            list.elt(position).ok()
        });
        T::from_r(&found.unwrap_or_else(|| ().into()))
            .ok_or_else(|| Error::Invalid(format!("`{name}` is missing or of the wrong type")))
    }

    /// Reads each element of the list of lists in the field `name`.
    pub fn each<T>(&self, name: &str, read: impl Fn(&Input) -> Result<T>) -> Result<Vec<T>> {
        self.get::<Vec<Input>>(name)?.iter().map(read).collect()
    }
}

impl FromR for Input {
    fn from_r(object: &Robj) -> Option<Self> {
        object.is_list().then(|| Self(object.clone()))
    }
}

impl FromR for Vec<Input> {
    fn from_r(object: &Robj) -> Option<Self> {
        elements(&object.as_list()?)
    }
}

impl FromR for Vec<Vec<f64>> {
    fn from_r(object: &Robj) -> Option<Self> {
        elements(&object.as_list()?)
    }
}

fn elements<T: FromR>(list: &List) -> Option<Vec<T>> {
    list.values().map(|element| T::from_r(&element)).collect()
}

impl<T: FromR> FromR for Option<T> {
    fn from_r(object: &Robj) -> Option<Self> {
        if object.is_null() {
            Some(None)
        } else {
            T::from_r(object).map(Some)
        }
    }
}

impl FromR for Vec<f64> {
    fn from_r(object: &Robj) -> Option<Self> {
        let widen = |whole: &[i32]| whole.iter().copied().map(f64::from).collect();
        let numbers = object.as_real_slice().map(<[f64]>::to_vec);
        numbers.or_else(|| object.as_integer_slice().map(widen))
    }
}

impl<const N: usize> FromR for [f64; N] {
    fn from_r(object: &Robj) -> Option<Self> {
        Vec::<f64>::from_r(object)?.try_into().ok()
    }
}

impl FromR for Vec<usize> {
    fn from_r(object: &Robj) -> Option<Self> {
        let count = |x: f64| (x >= 0.0 && x.fract() == 0.0).then_some(x as usize);
        Vec::<f64>::from_r(object)?.into_iter().map(count).collect()
    }
}

impl FromR for Vec<u8> {
    fn from_r(object: &Robj) -> Option<Self> {
        object.as_raw_slice().map(<[u8]>::to_vec)
    }
}

fn only<T: Copy>(values: Vec<T>) -> Option<T> {
    (values.len() == 1).then(|| values[0])
}

impl FromR for f64 {
    fn from_r(object: &Robj) -> Option<Self> {
        only(FromR::from_r(object)?)
    }
}

impl FromR for usize {
    fn from_r(object: &Robj) -> Option<Self> {
        only(FromR::from_r(object)?)
    }
}

impl FromR for bool {
    fn from_r(object: &Robj) -> Option<Self> {
        object.as_bool()
    }
}

impl FromR for String {
    fn from_r(object: &Robj) -> Option<Self> {
        object.as_str().map(String::from)
    }
}

impl FromR for DMatrix<f64> {
    fn from_r(object: &Robj) -> Option<Self> {
        let [rows, columns] = Vec::<usize>::from_r(&object.get_attrib("dim")?)?[..] else {
            return None;
        };
        Some(Self::from_vec(rows, columns, FromR::from_r(object)?))
    }
}
