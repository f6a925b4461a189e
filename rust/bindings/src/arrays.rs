//! Conversions between one-dimensional NumPy arrays and the engine's types.

use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use rhodelta_core::{NONE, Values};

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;
pub type Reals<'py> = Input<'py, f64>;

/// A borrowed array. One that is strided or, as after some unpickling, misaligned, is copied.
pub struct Input<'py, T: Element>(PyReadonlyArray1<'py, T>);

impl<'py, T: Element> FromPyObject<'_, 'py> for Input<'py, T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array: PyReadonlyArray1<T> = object.extract()?;
        Ok(Self(if array.as_slice().is_ok() {
            array
        } else {
            object.call_method0("copy")?.extract()?
        }))
    }
}

impl<T: Element> Input<'_, T> {
    pub fn slice(&self) -> PyResult<&[T]> {
        in_place(&self.0)
    }
}

/// An array of any type that the engine reads, which is never copied.
#[derive(FromPyObject)]
pub enum Floats<'py> {
    Bytes(PyReadonlyArray1<'py, u8>),
    SignedBytes(PyReadonlyArray1<'py, i8>),
    Half(PyReadonlyArray1<'py, half::f16>),
    Single(PyReadonlyArray1<'py, f32>),
    Double(PyReadonlyArray1<'py, f64>),
}

impl Floats<'_> {
    pub fn values(&self) -> PyResult<Values<'_>> {
        Ok(match self {
            Self::Bytes(array) => Values::U8(in_place(array)?),
            Self::SignedBytes(array) => Values::I8(in_place(array)?),
            Self::Half(array) => Values::F16(in_place(array)?),
            Self::Single(array) => Values::F32(in_place(array)?),
            Self::Double(array) => Values::F64(in_place(array)?),
        })
    }
}

fn in_place<'a, T: Element>(array: &'a PyReadonlyArray1<T>) -> PyResult<&'a [T]> {
    array.as_slice().map_err(|_| PyValueError::new_err("the array must be contiguous and aligned"))
}

pub fn copied<T: Copy, U>(values: &[T], convert: impl Fn(T) -> U) -> PyResult<Vec<U>> {
    let mut copy = Vec::new();
    let size = || {
        format!("unable to allocate {:.1} MiB", (values.len() * size_of::<U>()) as f64 / 1048576.0)
    };
    copy.try_reserve_exact(values.len()).map_err(|_| PyMemoryError::new_err(size()))?;
    copy.extend(values.iter().map(|&value| convert(value)));
    Ok(copy)
}

/// Indices or labels, taken from an `int64` array in which -1 means none.
pub struct Numbers(pub Vec<u32>);

impl Numbers {
    pub fn of(values: &[u32]) -> PyResult<Self> {
        copied(values, |value| value).map(Self)
    }
}

impl<'py> FromPyObject<'_, 'py> for Numbers {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array: Input<i64> = object.extract()?;
        let values = array.slice()?;
        if values.iter().fold(false, |any, value| any | !(-1..1 << 31).contains(value)) {
            return Err(PyValueError::new_err("an index or label is out of range"));
        }
        copied(values, |value| value as u32).map(Self)
    }
}

impl<'py> IntoPyObject<'py> for Numbers {
    type Target = PyArray1<i64>;
    type Output = Array<'py, i64>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        Ok(copied(&self.0, |value| if value == NONE { -1 } else { value.into() })?.into_pyarray(py))
    }
}

/// A vector that becomes an array without a copy, or is copied from one.
pub struct Owned<T>(pub Vec<T>);

impl<T: Copy> Owned<T> {
    pub fn of(values: &[T]) -> PyResult<Self> {
        copied(values, |value| value).map(Self)
    }
}

impl<'py, T: Element + Copy> FromPyObject<'_, 'py> for Owned<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Self::of(object.extract::<Input<T>>()?.slice()?)
    }
}

impl<'py, T: Element> IntoPyObject<'py> for Owned<T> {
    type Target = PyArray1<T>;
    type Output = Array<'py, T>;
    type Error = std::convert::Infallible;

    fn into_pyobject(self, py: Python<'py>) -> Result<Self::Output, Self::Error> {
        Ok(self.0.into_pyarray(py))
    }
}
