//! What the kernels need of a vector, on top of `fearless_simd`.
//!
//! Everything here is `inline(always)`: only inlined into a `vectorize` call does it compile to the
//! chosen instructions.

mod math;
mod memory;
mod transpose;

use fearless_simd::prelude::*;
pub(crate) use math::Function;
pub(crate) use memory::{Tail, load, load_tail, prefetch, prefetch_to_write, store, store_flags, store_tail};
pub(crate) use transpose::transpose;

/// A loop of at most 16 turns, written out. If the compiler left one loop over a tile rolled up, the
/// whole tile would live in memory instead of registers.
#[cfg(not(unoptimized))]
macro_rules! unrolled {
    ($i:ident < $count:expr => $body:expr) => {{
        #[allow(unused_mut, reason = "some bodies only write through pointers")]
        let mut turn = std::convert::identity(#[inline(always)] |$i: usize| $body);
        $crate::simd::unrolled!(@turns turn, $count, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    }};
    (@turns $turn:ident, $count:expr, $($i:literal)*) => {{
        $(if const { $i < $count } {
            $turn($i);
        })*
    }};
}

/// Without optimization each turn would have stack of its own, and a frame would outgrow a thread's 2 MB.
#[cfg(unoptimized)]
macro_rules! unrolled {
    ($i:ident < $count:expr => $body:expr) => {
        for $i in 0..$count {
            $body;
        }
    };
}

pub(crate) use unrolled;

/// The native vector of `T`.
pub(crate) type Vector<S, T> = <T as Lane>::Vector<S>;

/// An element type as the vector kernels see it. Not exported, which seals `Number`.
pub trait Lane: SimdElement + Send + Sync + 'static {
    type Vector<S: Simd>: SimdBase<S, Element = Self>;
    const ZERO: Self;
    const ONE: Self;
    const LOWEST: Self;
    const HIGHEST: Self;
    /// The smallest magnitude that is not subnormal.
    const TINY: Self;

    fn from_f32(value: f32) -> Self;
    fn from_f64(value: f64) -> Self;
    fn from_i32(value: i32) -> Self;
    fn from_i64(value: i64) -> Self;
    /// Integers wrap around, as in NumPy.
    fn plus(self, other: Self) -> Self;

    // Programs are checked to ask only floats for the methods that integers leave as they are.

    #[inline(always)]
    fn mul_add<S: Simd>(a: Self::Vector<S>, b: Self::Vector<S>, c: Self::Vector<S>) -> Self::Vector<S> {
        a * b + c
    }
    #[inline(always)]
    fn negate<S: Simd>(s: S, x: Self::Vector<S>) -> Self::Vector<S> {
        splat::<S, Self>(s, Self::ZERO) - x
    }
    #[inline(always)]
    fn divide<S: Simd>(a: Self::Vector<S>, _: Self::Vector<S>) -> Self::Vector<S> {
        a
    }
    #[inline(always)]
    fn root<S: Simd>(x: Self::Vector<S>) -> Self::Vector<S> {
        x
    }
    /// Subnormals become 0.
    #[inline(always)]
    fn flush<S: Simd>(_: S, x: Self::Vector<S>) -> Self::Vector<S> {
        x
    }
    /// Raises each of at most 16 bases to its exponent.
    fn raise<S: Simd>(_: S, _bases: &mut [Self::Vector<S>], _exponents: &[Self::Vector<S>]) {}
    /// The same function of one vector, compiled in place.
    #[inline(always)]
    fn inlined<S: Simd>(_: S, _: Function, x: Self::Vector<S>) -> Self::Vector<S> {
        x
    }
    /// Applies a function too long to inline into the interpreter.
    fn apply<S: Simd>(_: S, _: Function, _: &mut [Self::Vector<S>]) {}
}

/// What `as` does from a float to an integer, in a form that the compiler vectorizes.
macro_rules! truncation {
    ($($name:ident $float:ident),*) => {$(
        #[inline(always)]
        fn $name(value: $float) -> Self {
            let limit = -(Self::MIN as $float);
            let within = if value.abs() < limit { value } else { 0.0 };
            // SAFETY: it is finite, and its whole part is in the type's range.
            let whole = unsafe { within.to_int_unchecked() };
            if value >= limit { Self::MAX } else if value <= -limit { Self::MIN } else { whole }
        }
    )*};
}

macro_rules! lane {
    ($type:ident, $vector:ident, $lowest:ident, $highest:ident, $tiny:expr, { $($methods:tt)* }) => {
        #[allow(clippy::unnecessary_cast, reason = "one body for every type")]
        impl Lane for $type {
            type Vector<S: Simd> = S::$vector;
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const LOWEST: Self = Self::$lowest;
            const HIGHEST: Self = Self::$highest;
            const TINY: Self = $tiny;

            #[inline(always)]
            fn from_i32(value: i32) -> Self {
                value as Self
            }
            #[inline(always)]
            fn from_i64(value: i64) -> Self {
                value as Self
            }
            $($methods)*
        }
    };
    (integer $type:ident, $vector:ident) => {
        lane!($type, $vector, MIN, MAX, 0, {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            truncation!(from_f32 f32, from_f64 f64);
        });
    };
    (float $type:ident, $vector:ident, $raise:ident) => {
        lane!($type, $vector, NEG_INFINITY, INFINITY, $type::MIN_POSITIVE, {
            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                value as Self
            }
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }
            #[inline(always)]
            fn mul_add<S: Simd>(a: S::$vector, b: S::$vector, c: S::$vector) -> S::$vector {
                a.mul_add(b, c)
            }
            #[inline(always)]
            fn negate<S: Simd>(_: S, x: S::$vector) -> S::$vector {
                -x
            }
            #[inline(always)]
            fn divide<S: Simd>(a: S::$vector, b: S::$vector) -> S::$vector {
                a / b
            }
            #[inline(always)]
            fn root<S: Simd>(x: S::$vector) -> S::$vector {
                x.sqrt()
            }
            #[inline(always)]
            fn flush<S: Simd>(s: S, x: S::$vector) -> S::$vector {
                let (zero, exponent) = (splat::<S, Self>(s, 0.0), splat::<S, Self>(s, Self::INFINITY).to_bits());
                (x.to_bits() & exponent).simd_ne(zero.to_bits()).select(x, zero)
            }
            #[inline(never)]
            fn raise<S: Simd>(s: S, bases: &mut [S::$vector], exponents: &[S::$vector]) {
                s.vectorize(#[inline(always)] move || math::$raise(s, bases, exponents))
            }
            #[inline(always)]
            fn inlined<S: Simd>(s: S, function: Function, x: S::$vector) -> S::$vector {
                let mut only = [x];
                math::apply::<S, Self, _>(s, function, &mut only);
                only[0]
            }
            #[inline(never)]
            fn apply<S: Simd>(s: S, function: Function, vectors: &mut [S::$vector]) {
                s.vectorize(#[inline(always)] move || math::apply::<S, Self, _>(s, function, vectors))
            }
        });
    };
}

lane!(float f32, f32s, raise_f32);
lane!(float f64, f64s, raise_f64);
lane!(integer i32, i32s);
lane!(integer i64, i64s);

#[inline(always)]
pub(crate) const fn lanes<S: Simd, T: Lane>() -> usize {
    <Vector<S, T> as SimdBase<S>>::LEN
}

/// Whether the instruction set has 32 vector registers rather than 16.
#[inline(always)]
pub(crate) const fn has_32_registers<S: Simd>() -> bool {
    cfg!(target_arch = "aarch64") || size_of::<S::f32s>() == 64
}

/// Whether loading some lanes is as fast as loading all.
#[inline(always)]
pub(crate) const fn has_free_masks<S: Simd>() -> bool {
    size_of::<S::f32s>() == 64
}

#[inline(always)]
pub(crate) fn splat<S: Simd, T: Lane>(s: S, value: T) -> Vector<S, T> {
    SimdBase::splat(s, value)
}

/// The larger, or NaN if either is; the instructions named `max` may drop a NaN.
#[inline(always)]
pub(crate) fn maximum<S: Simd, V: SimdBase<S>>(a: V, b: V) -> V {
    (a.simd_ge(b) | a.simd_ne(a)).select(a, b)
}

#[inline(always)]
pub(crate) fn minimum<S: Simd, V: SimdBase<S>>(a: V, b: V) -> V {
    (a.simd_le(b) | a.simd_ne(a)).select(a, b)
}
