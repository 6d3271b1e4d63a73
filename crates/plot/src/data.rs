//! Reading arrays, slices and vectors of any number type.

use std::ops::{Range, RangeInclusive};

use ndarray::{ArrayBase, ArrayRef, Dimension};

use crate::error::{Error, Result, same_count};

/// Numbers to plot: an ndarray array or view, or a slice, array, vector or integer range, of any primitive
/// number type or `bool`, by value or by reference.
///
/// Nesting adds a dimension, so `Vec<[f32; 2]>`, `&[(f64, f64)]` and `Array2<i32>` all serve as points.
#[diagnostic::on_unimplemented(
    message = "cannot plot `{Self}`",
    note = "give an ndarray array, a slice or a `Vec` of numbers; for a gradflow tensor, `tensor.view::<f32>()?`"
)]
pub trait Data {
    /// The length of each dimension. A single number has none.
    fn dimensions(&self) -> Vec<usize>;

    /// Appends every number in row-major order.
    fn append_to(&self, values: &mut Vec<f64>);

    /// Whether the data has exactly these dimensions throughout.
    fn has_dimensions(&self, dimensions: &[usize]) -> bool {
        self.dimensions() == dimensions
    }
}

macro_rules! numbers {
    ($($number:ty),* => |$value:ident| $convert:expr) => {$(
        impl Data for $number {
            fn dimensions(&self) -> Vec<usize> {
                Vec::new()
            }

            fn append_to(&self, values: &mut Vec<f64>) {
                let $value = *self;
                values.push($convert);
            }
        }
    )*};
}
numbers!(f64 => |value| value);
numbers!(f32, i8, i16, i32, u8, u16, u32, bool => |value| f64::from(value));
numbers!(i64, isize, u64, usize => |value| value as f64);

macro_rules! ranges {
    ($($range:ident),*) => {$(
        impl<T: Data> Data for $range<T>
        where
            Self: Iterator<Item = T> + Clone,
        {
            fn dimensions(&self) -> Vec<usize> {
                vec![self.clone().count()]
            }

            fn append_to(&self, values: &mut Vec<f64>) {
                self.clone().for_each(|value| value.append_to(values));
            }
        }
    )*};
}
ranges!(Range, RangeInclusive);

impl<T: Data> Data for [T] {
    fn dimensions(&self) -> Vec<usize> {
        [vec![self.len()], self.first().map(T::dimensions).unwrap_or_default()].concat()
    }

    fn append_to(&self, values: &mut Vec<f64>) {
        self.iter().for_each(|item| item.append_to(values));
    }

    fn has_dimensions(&self, dimensions: &[usize]) -> bool {
        dimensions.first() == Some(&self.len())
            && self.iter().all(|item| item.has_dimensions(&dimensions[1..]))
    }
}

impl<T: Data + Copy, D: Dimension> Data for ArrayRef<T, D> {
    fn dimensions(&self) -> Vec<usize> {
        self.shape().to_vec()
    }

    fn append_to(&self, values: &mut Vec<f64>) {
        self.iter().for_each(|item| item.append_to(values));
    }
}

macro_rules! delegate {
    ($([$($generics:tt)*] $outer:ty => |$this:ident| $inner:expr;)*) => {$(
        impl<$($generics)*> Data for $outer {
            fn dimensions(&self) -> Vec<usize> {
                let $this = self;
                Data::dimensions($inner)
            }

            fn append_to(&self, values: &mut Vec<f64>) {
                let $this = self;
                Data::append_to($inner, values);
            }

            fn has_dimensions(&self, dimensions: &[usize]) -> bool {
                let $this = self;
                Data::has_dimensions($inner, dimensions)
            }
        }
    )*};
}
delegate! {
    [T: Data + ?Sized] &T => |this| &**this;
    [T: Data] Vec<T> => |this| this.as_slice();
    [T: Data, const N: usize] [T; N] => |this| this.as_slice();
    [T: Data] (T, T) => |this| [&this.0, &this.1].as_slice();
    [S: ndarray::Data<Elem: Data + Copy>, D: Dimension] ArrayBase<S, D> => |this| &**this;
}

/// The shape and the row-major values.
pub(crate) fn read(what: &'static str, data: impl Data) -> Result<(Vec<usize>, Vec<f64>)> {
    let shape = data.dimensions();
    let mut values = Vec::new();
    data.append_to(&mut values);
    let count = shape.iter().try_fold(1, |count: usize, &length| count.checked_mul(length));
    if data.has_dimensions(&shape) && count == Some(values.len()) {
        Ok((shape, values))
    } else {
        Err(Error::Ragged { what })
    }
}

pub(crate) fn vector(what: &'static str, data: impl Data) -> Result<Vec<f64>> {
    let (shape, values) = read(what, data)?;
    match shape[..] {
        [_] | [_, 1] => Ok(values),
        _ => Err(Error::Shape { what, expected: "[n] or [n, 1]", found: shape }),
    }
}

pub(crate) fn points(data: impl Data) -> Result<Vec<[f64; 2]>> {
    let (shape, values) = read("points", data)?;
    match shape[..] {
        [_, 2] | [0] => Ok(values.as_chunks().0.to_vec()),
        _ => Err(Error::Shape { what: "points", expected: "[n, 2]", found: shape }),
    }
}

pub(crate) fn zip_points(xs: impl Data, ys: impl Data) -> Result<Vec<[f64; 2]>> {
    let (xs, ys) = (vector("x values", xs)?, vector("y values", ys)?);
    same_count("y values", ys.len(), "x values", xs.len())?;
    Ok(xs.into_iter().zip(ys).map(Into::into).collect())
}

/// One class a row, from class numbers or from the largest of several scores. `None` stands for NaN.
pub(crate) fn classes(what: &'static str, data: impl Data) -> Result<Vec<Option<i64>>> {
    let (shape, values) = read(what, data)?;
    let whole = |(index, &value): (usize, &f64)| match value {
        _ if !value.is_finite() => Ok(None),
        _ if value == value as i64 as f64 => Ok(Some(value as i64)),
        _ => Err(Error::FractionalClass { what, index, value }),
    };
    match shape[..] {
        [_] | [_, 1] => values.iter().enumerate().map(whole).collect(),
        [_, columns @ (2..)] => Ok(values.chunks(columns).map(first_largest).collect()),
        _ => Err(Error::Shape { what, expected: "[n], or [n, classes] for scores", found: shape }),
    }
}

fn first_largest(scores: &[f64]) -> Option<i64> {
    let best =
        (1..scores.len()).fold(0, |best, index| if scores[index] > scores[best] { index } else { best });
    (!scores.iter().any(|score| score.is_nan())).then_some(best as i64)
}

pub(crate) fn strings(items: impl IntoIterator<Item: ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}
