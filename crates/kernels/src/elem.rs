//! The four element types of the kernels. Bools travel as 0 and 1 in any of them, until they are output.

use std::fmt;
use std::ops::Range;

use crate::simd::Lane;

/// An element type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named after the Rust types")]
pub enum Elem {
    F32,
    F64,
    I32,
    I64,
}

impl Elem {
    /// Bytes in one element.
    #[inline]
    pub fn size(self) -> usize {
        if matches!(self, Self::F32 | Self::I32) { 4 } else { 8 }
    }

    /// Whether this is `F32` or `F64`.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }
}

impl fmt::Display for Elem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(crate::with_elem!(self, T => std::any::type_name::<T>()))
    }
}

/// Evaluates `$body` with `$T` standing for the Rust type of an [`Elem`].
#[macro_export]
macro_rules! with_elem {
    ($elem:expr, $T:ident => $body:expr) => {
        match $elem {
            $crate::Elem::F32 => {
                type $T = f32;
                $body
            }
            $crate::Elem::F64 => {
                type $T = f64;
                $body
            }
            $crate::Elem::I32 => {
                type $T = i32;
                $body
            }
            $crate::Elem::I64 => {
                type $T = i64;
                $body
            }
        }
    };
}

/// `f32`, `f64`, `i32` or `i64`. Every bit pattern is a value of each.
pub trait Number: Lane {
    /// This type as a value.
    const ELEM: Elem;

    /// `self as T`.
    fn cast<T: Number>(self) -> T;

    /// The slice with its type erased.
    fn erase(elements: &[Self]) -> Slice<'_>;

    /// The slice with its type erased.
    fn erase_mut(elements: &mut [Self]) -> SliceMut<'_>;
}

macro_rules! numbers {
    ($($variant:ident $type:ident $from:ident),*) => {
        /// Elements to read.
        #[derive(Debug, Clone, Copy, PartialEq)]
        #[allow(missing_docs, reason = "named after the Rust types")]
        pub enum Slice<'a> {
            $($variant(&'a [$type])),*
        }

        /// Elements to write.
        #[derive(Debug)]
        #[allow(missing_docs, reason = "named after the Rust types")]
        pub enum SliceMut<'a> {
            $($variant(&'a mut [$type]),)*
            /// Only for [`Builder::flags`](crate::Builder::flags).
            Flags(&'a mut [bool]),
        }

        impl<'a> Slice<'a> {
            /// Some of the elements. It panics past the end.
            #[inline]
            pub fn part(self, range: Range<usize>) -> Self {
                match self {
                    $(Self::$variant(elements) => Self::$variant(&elements[range])),*
                }
            }

            #[inline]
            pub(crate) fn parts(self) -> (Elem, *const u8, usize) {
                match self {
                    $(Self::$variant(elements) => (Elem::$variant, elements.as_ptr().cast(), elements.len())),*
                }
            }

            /// The elements, if they are of type `T`.
            #[inline]
            pub fn get<T: Number>(self) -> Option<&'a [T]> {
                let (elem, start, len) = self.parts();
                // SAFETY: these are the parts of a `&'a [T]` when the types agree.
                (elem == T::ELEM).then(|| unsafe { std::slice::from_raw_parts(start.cast(), len) })
            }
        }

        impl SliceMut<'_> {
            /// Some of the elements. It panics past the end.
            #[inline]
            pub fn part(self, range: Range<usize>) -> Self {
                match self {
                    $(Self::$variant(elements) => Self::$variant(&mut elements[range]),)*
                    Self::Flags(flags) => Self::Flags(&mut flags[range]),
                }
            }

            /// The same elements, for a shorter time.
            #[inline]
            pub fn reborrow(&mut self) -> SliceMut<'_> {
                match self {
                    $(Self::$variant(elements) => SliceMut::$variant(elements),)*
                    Self::Flags(flags) => SliceMut::Flags(flags),
                }
            }

            #[inline]
            pub(crate) fn parts(&mut self) -> (Option<Elem>, *mut u8, usize) {
                match self {
                    $(Self::$variant(elements) => (Some(Elem::$variant), elements.as_mut_ptr().cast(), elements.len()),)*
                    Self::Flags(flags) => (None, flags.as_mut_ptr().cast(), flags.len()),
                }
            }

            /// The elements, if they are of type `T`.
            #[inline]
            pub fn get<T: Number>(&mut self) -> Option<&mut [T]> {
                let (elem, start, len) = self.parts();
                // SAFETY: these are the parts of a `&mut [T]` when the types agree, and `self` stays borrowed.
                (elem == Some(T::ELEM)).then(|| unsafe { std::slice::from_raw_parts_mut(start.cast(), len) })
            }
        }

        $(impl Number for $type {
            const ELEM: Elem = Elem::$variant;

            #[inline(always)]
            fn cast<T: Number>(self) -> T {
                T::$from(self)
            }
            #[inline]
            fn erase(elements: &[Self]) -> Slice<'_> {
                Slice::$variant(elements)
            }
            #[inline]
            fn erase_mut(elements: &mut [Self]) -> SliceMut<'_> {
                SliceMut::$variant(elements)
            }
        })*
    };
}

numbers!(F32 f32 from_f32, F64 f64 from_f64, I32 i32 from_i32, I64 i64 from_i64);
