//! Reading arrays, slices and vectors of any number type.

use std::ops::{Range, RangeInclusive};

use ndarray::{ArrayBase, ArrayD, ArrayRef, Dimension};

use crate::error::{Error, Result, same_count};

/// Numbers to plot: an ndarray array or view, or a slice, array, vector or integer range, of any primitive
/// number type or `bool`, by value or by reference. So is any `T` for which `&T` is `Into<ArrayD<f64>>`, such
/// as gradflow's `Tensor`. `Kind` keeps those cases apart, and is always inferred.
///
/// Nesting adds a dimension, so `Vec<[f32; 2]>`, `&[(f64, f64)]` and `Array2<i32>` all serve as points.
///
/// ```
/// use gradflow_plot::{line, ndarray::array};
///
/// assert_eq!(line(0..3, vec![1u8, 4, 9]).to_svg()?, line([0.0, 1.0, 2.0], &array![1, 4, 9]).to_svg()?);
/// # Ok::<(), gradflow_plot::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "cannot plot `{Self}`",
    note = "give an ndarray array, a tensor, a slice or a `Vec` of numbers"
)]
pub trait Data<Kind = Plain> {
    /// The numbers, or `None` if nested rows differ in length.
    fn to_array(&self) -> Option<ArrayD<f64>>;
}

pub enum Plain {}
pub enum Converted {}
pub enum Borrowed {}

impl<T: Nested> Data<Plain> for T {
    fn to_array(&self) -> Option<ArrayD<f64>> {
        let (shape, mut values) = (self.dimensions(), Vec::new());
        self.append_to(&mut values);
        ArrayD::from_shape_vec(&*shape, values).ok().filter(|_| self.has_dimensions(&shape))
    }
}

impl<T> Data<Converted> for T
where
    ArrayD<f64>: for<'a> From<&'a T>,
{
    fn to_array(&self) -> Option<ArrayD<f64>> {
        Some(self.into())
    }
}

impl<T> Data<Borrowed> for &T
where
    ArrayD<f64>: for<'a> From<&'a T>,
{
    fn to_array(&self) -> Option<ArrayD<f64>> {
        Some((*self).into())
    }
}

/// A number, or a collection of such.
pub trait Nested {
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
        impl Nested for $number {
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
        impl<T: Nested> Nested for $range<T>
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

impl<T: Nested> Nested for [T] {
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

impl<T: Nested + Copy, D: Dimension> Nested for ArrayRef<T, D> {
    fn dimensions(&self) -> Vec<usize> {
        self.shape().to_vec()
    }

    fn append_to(&self, values: &mut Vec<f64>) {
        self.iter().for_each(|item| item.append_to(values));
    }
}

macro_rules! delegate {
    ($([$($generics:tt)*] $outer:ty => |$this:ident| $inner:expr;)*) => {$(
        impl<$($generics)*> Nested for $outer {
            fn dimensions(&self) -> Vec<usize> {
                let $this = self;
                Nested::dimensions($inner)
            }

            fn append_to(&self, values: &mut Vec<f64>) {
                let $this = self;
                Nested::append_to($inner, values);
            }

            fn has_dimensions(&self, dimensions: &[usize]) -> bool {
                let $this = self;
                Nested::has_dimensions($inner, dimensions)
            }
        }
    )*};
}
delegate! {
    [T: Nested + ?Sized] &T => |this| &**this;
    [T: Nested] Vec<T> => |this| this.as_slice();
    [T: Nested, const N: usize] [T; N] => |this| this.as_slice();
    [T: Nested] (T, T) => |this| [&this.0, &this.1].as_slice();
    [S: ndarray::Data<Elem: Nested + Copy>, D: Dimension] ArrayBase<S, D> => |this| &**this;
}

/// The shape and the row-major values.
pub(crate) fn read<K>(what: &'static str, data: impl Data<K>) -> Result<(Vec<usize>, Vec<f64>)> {
    let array = data.to_array().ok_or(Error::Ragged { what })?;
    let shape = array.shape().to_vec();
    // An array that was converted may lie in memory in any order.
    Ok((shape, array.into_flat().to_vec()))
}

pub(crate) fn vector<K>(what: &'static str, data: impl Data<K>) -> Result<Vec<f64>> {
    let (shape, values) = read(what, data)?;
    match shape[..] {
        [_] | [_, 1] => Ok(values),
        _ => Err(Error::Shape { what, expected: "[n] or [n, 1]", found: shape }),
    }
}

pub(crate) fn points<K>(data: impl Data<K>) -> Result<Vec<[f64; 2]>> {
    let (shape, values) = read("points", data)?;
    match shape[..] {
        [_, 2] | [0] => Ok(values.as_chunks().0.to_vec()),
        _ => Err(Error::Shape { what: "points", expected: "[n, 2]", found: shape }),
    }
}

pub(crate) fn zip_points<K, L>(xs: impl Data<K>, ys: impl Data<L>) -> Result<Vec<[f64; 2]>> {
    let (xs, ys) = (vector("x values", xs)?, vector("y values", ys)?);
    same_count("y values", ys.len(), "x values", xs.len())?;
    Ok(xs.into_iter().zip(ys).map(Into::into).collect())
}

/// One class a row, from class numbers or from the largest of several scores. `None` stands for NaN.
pub(crate) fn classes<K>(what: &'static str, data: impl Data<K>) -> Result<Vec<Option<i64>>> {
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
