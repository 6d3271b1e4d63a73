//! The primitive number types, and how each converts to the others.

use std::fmt::Display;
use std::ops::{Deref, Range};

use crate::TensorError;
use crate::tensor::Storage;

/// A primitive number type, or `bool`.
pub trait Primitive: Convertible + Copy + Default + Display + Send + Sync + 'static {}

/// How a primitive converts and sits in [`Values`]. Not exported, which seals [`Primitive`].
pub trait Convertible: Sized {
    const NAME: &str;

    /// Floats round; integers and bools must be exact.
    fn from_primitive(value: impl Primitive) -> Option<Self>;
    fn to_f32(self) -> f32;
    fn to_f64(self) -> f64;
    fn to_exact_i64(self) -> Option<i64>;
    fn erase(elements: Elements<'_, Self>) -> AnyElements<'_>;
    fn recover<'a>(elements: &'a AnyElements<'_>) -> Option<&'a [Self]>;
}

#[derive(Clone)]
pub enum Elements<'a, T> {
    Borrowed(&'a [T]),
    Owned(Storage<T>),
}

impl<T> Deref for Elements<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(elements) => elements,
            Self::Owned(elements) => elements,
        }
    }
}

fn float_to_exact_i64(value: f64) -> Option<i64> {
    // 2^63 saturates to i64::MAX, which rounds back to 2^63.
    let whole = value as i64;
    (whole as f64 == value && whole != i64::MAX).then_some(whole)
}

macro_rules! primitives {
    ($($variant:ident $type:ty, $x:ident => $number:expr, $exact:expr, $from:expr;)*) => {
        #[derive(Clone)]
        pub enum AnyElements<'a> {
            $($variant(Elements<'a, $type>)),*
        }

        impl AnyElements<'_> {
            pub(crate) fn convert_into<T: Primitive>(&self, out: &mut [T]) -> Result<(), TensorError> {
                match self {
                    $(Self::$variant(elements) => convert(elements, out)),*
                }
            }

            #[inline]
            pub(crate) fn part(&self, range: Range<usize>) -> AnyElements<'_> {
                match self {
                    $(Self::$variant(elements) => AnyElements::$variant(Elements::Borrowed(&elements[range]))),*
                }
            }
        }

        $(impl Primitive for $type {}

        #[allow(clippy::unnecessary_cast, clippy::useless_conversion, reason = "one body for every type")]
        #[allow(clippy::unnecessary_fallible_conversions, reason = "one body for every type")]
        impl Convertible for $type {
            const NAME: &str = stringify!($type);

            #[inline(always)]
            fn from_primitive($x: impl Primitive) -> Option<Self> {
                $from
            }
            #[inline(always)]
            fn to_f32(self) -> f32 {
                let $x = self;
                $number as f32
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                let $x = self;
                $number as f64
            }
            #[inline(always)]
            fn to_exact_i64(self) -> Option<i64> {
                let $x = self;
                $exact
            }
            #[inline]
            fn erase(elements: Elements<'_, Self>) -> AnyElements<'_> {
                AnyElements::$variant(elements)
            }
            #[inline]
            fn recover<'a>(elements: &'a AnyElements<'_>) -> Option<&'a [Self]> {
                if let AnyElements::$variant(elements) = elements { Some(elements) } else { None }
            }
        })*
    };
}

primitives! {
    F32 f32, x => x, float_to_exact_i64(x.into()), Some(x.to_f32());
    F64 f64, x => x, float_to_exact_i64(x), Some(x.to_f64());
    I8 i8, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    I16 i16, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    I32 i32, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    I64 i64, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    Isize isize, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    U8 u8, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    U16 u16, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    U32 u32, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    U64 u64, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    Usize usize, x => x, x.try_into().ok(), x.to_exact_i64()?.try_into().ok();
    Bool bool, x => u8::from(x), Some(x.into()), x.to_exact_i64()?.try_into().ok();
}

fn convert<P: Primitive, T: Primitive>(from: &[P], to: &mut [T]) -> Result<(), TensorError> {
    for (index, (&value, out)) in from.iter().zip(to).enumerate() {
        *out = T::from_primitive(value).ok_or_else(|| inexact(&value, index, T::NAME))?;
    }
    Ok(())
}

#[cold]
fn inexact(value: &dyn Display, index: usize, wanted: &'static str) -> TensorError {
    let value = value.to_string();
    if wanted == bool::NAME {
        TensorError::NotBool { value, index }
    } else {
        TensorError::Inexact { value, index, integer: wanted }
    }
}
