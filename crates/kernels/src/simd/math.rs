//! Transcendental functions on vectors, for f32 and f64 from one source.
//!
//! Each reduces its argument to a small interval and sums a short series there. The tests hold
//! them to a few units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LOG2_E, SQRT_2};
use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::Lane;

/// A function that the interpreter calls rather than inlines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Floor,
    Exp,
    Expm1,
    Log,
    Log1p,
    Sin,
    Cos,
    Tanh,
    Sigmoid,
    Softplus,
    Erf,
}

/// What differs between the two precisions.
pub(super) trait Precision: Lane + SimdFloatElement + Into<f64> {
    const MANTISSA_BITS: u32;
    const EXPONENT_BIAS: f64;
    /// `exp` is a normal float between these.
    const EXP_RANGE: [f64; 2];
    /// ln 2 and π/2 in pieces short enough that their multiples are exact.
    const LN_2: [f64; 2];
    const HALF_PI: &[f64];
    /// Beyond this the multiples of those pieces stop being exact.
    const LARGEST_ANGLE: f64;
    /// Terms of the series for `exp`, for `log`, and for each of `sin` and `cos`.
    const TERMS: [usize; 3];
    /// The even and the odd terms of the numerator of a Padé approximant of `exp`.
    const EXP_FRACTION: [&[f64]; 2];
}

impl Precision for f32 {
    const MANTISSA_BITS: u32 = 23;
    const EXPONENT_BIAS: f64 = 127.0;
    const EXP_RANGE: [f64; 2] = [-87.3365, 88.722_835];
    const LN_2: [f64; 2] = [0.693_115_234_375, 3.194_618_494_530_941_5e-5];
    const HALF_PI: &[f64] =
        &[1.570_312_5, 4.837_512_969_970_703e-4, 7.549_533_620_476_723e-8, 2.563_344_151_594_519e-12];
    const LARGEST_ANGLE: f64 = 8192.0;
    const TERMS: [usize; 3] = [6, 4, 4];
    const EXP_FRACTION: [&[f64]; 2] = [&[1.0, 1. / 10.], &[0.5, 1. / 120.]];
}

impl Precision for f64 {
    const MANTISSA_BITS: u32 = 52;
    const EXPONENT_BIAS: f64 = 1023.0;
    const EXP_RANGE: [f64; 2] = [-708.396_418, 709.782_712_893_384];
    const LN_2: [f64; 2] = [0.693_147_180_601_954_5, -4.200_915_072_681_084_6e-11];
    const HALF_PI: &[f64] =
        &[1.570_796_326_734_125_6, 6.077_100_506_303_966e-11, 2.022_266_248_795_950_6e-21];
    const LARGEST_ANGLE: f64 = 1e6;
    const TERMS: [usize; 3] = [12, 9, 8];
    const EXP_FRACTION: [&[f64]; 2] =
        [&[1.0, 5. / 44., 1. / 792., 1. / 665_280.], &[0.5, 1. / 66., 1. / 15_840.]];
}

/// `1 / first!`, `sign / (first + step)!`, `1 / (first + 2 step)!`, ...
const fn inverse_factorials(first: usize, step: usize, sign: f64) -> [f64; 12] {
    let (mut series, mut term, mut factorial, mut n) = ([0.0; 12], 0, 1.0, 0);
    while term < series.len() {
        while n < first + term * step {
            n += 1;
            factorial *= n as f64;
        }
        series[term] = if term % 2 == 0 { 1.0 } else { sign } / factorial;
        term += 1;
    }
    series
}

const EXP_SERIES: [f64; 12] = inverse_factorials(2, 1, 1.0);
const SIN_SERIES: [f64; 12] = inverse_factorials(3, 2, -1.0);
const COS_SERIES: [f64; 12] = inverse_factorials(4, 2, -1.0);
const ATANH_SERIES: [f64; 9] =
    [2. / 3., 2. / 5., 2. / 7., 2. / 9., 2. / 11., 2. / 13., 2. / 15., 2. / 17., 2. / 19.];
/// A weighted least-squares fit of `-log(1 - erf x) / x` on [0, 4], good to 4e-9 of `erf x`.
#[allow(clippy::approx_constant, reason = "the fit starts at the true slope")]
const ERF_FIT: [f64; 9] = [
    1.128_379_17,
    0.636_619_382,
    0.102_777_827,
    -0.019_153_048_2,
    -1.604_277_8e-4,
    1.667_061_66e-3,
    -6.328_568_54e-4,
    1.176_472_28e-4,
    -9.256_97e-6,
];

#[inline(always)]
pub(super) fn apply<S: Simd, T: Precision, V: SimdFloat<S, Element = T>>(
    s: S,
    function: Function,
    vectors: &mut [V],
) {
    let math = Math::<S, V>(s, PhantomData);
    macro_rules! each {
        ($x:ident => $y:expr) => {
            for vector in vectors {
                let $x = *vector;
                *vector = $y;
            }
        };
    }
    match function {
        Function::Floor => each!(x => x.floor()),
        Function::Exp => each!(x => math.exp(x)),
        Function::Expm1 => {
            each!(x => x.simd_gt(math.of(40.0)).select(math.exp(x), math.expm1(math.clamp(x, -40.0, 40.0))))
        }
        Function::Log => each!(x => math.log(x)),
        Function::Log1p => each!(x => math.log1p(x)),
        Function::Sin => each!(x => math.sine(x, 0.0, f64::sin)),
        Function::Cos => each!(x => math.sine(x, 1.0, f64::cos)),
        Function::Tanh => each!(x => math.tanh(x)),
        Function::Sigmoid => each!(x => math.sigmoid(x)),
        Function::Softplus => each!(x => math.softplus(x)),
        Function::Erf if T::MANTISSA_BITS == 23 => each!(x => math.erf_single(x)),
        Function::Erf => each!(x => math.by_lane(x, libm::erf)),
    }
}

/// `exp(y log x)` loses digits, which f32 can spare by working in f64.
#[inline(always)]
pub(super) fn raise_f32<S: Simd>(s: S, bases: &mut [S::f32s], exponents: &[S::f32s]) {
    let (math, wide) = (Math::<S, S::f32s>(s, PhantomData), Math::<S, S::f64s>(s, PhantomData));
    // In two passes, since one long chain of dependencies would keep few vectors in flight.
    let mut logs = [[wide.of(0.0); 2]; 16];
    assert!(bases.len() <= logs.len());
    for (logs, base) in logs.iter_mut().zip(&*bases) {
        let (low, high) = base.widen();
        *logs = [wide.log_of_normal(low, 6), wide.log_of_normal(high, 6)];
    }
    for ((base, &y), logs) in bases.iter_mut().zip(exponents).zip(&logs) {
        let (x, (low, high), infinity) = (*base, y.widen(), math.of(f64::INFINITY));
        let [low, high] =
            [wide.clamp(low * logs[0], -200.0, 200.0), wide.clamp(high * logs[1], -200.0, 200.0)];
        let power = wide.exp_within_range(low, 7).narrow(wide.exp_within_range(high, 7));
        let vanishes = x.to_bits().simd_eq(math.of(0.0).to_bits()) & y.simd_gt(math.of(0.0));
        let is_usual = x.simd_gt(math.of(0.0)) & x.simd_lt(infinity) & y.abs().simd_lt(infinity);
        *base = vanishes.select(x, power);
        if !(is_usual | vanishes).all_true() {
            let mut exact = x;
            raise_by_lane(&mut exact, y);
            *base = is_usual.select(power, exact);
        }
    }
}

#[inline(always)]
pub(super) fn raise_f64<S: Simd>(_: S, bases: &mut [S::f64s], exponents: &[S::f64s]) {
    bases.iter_mut().zip(exponents).for_each(|(base, &exponent)| raise_by_lane(base, exponent));
}

#[inline(never)]
fn raise_by_lane<S: Simd, T: Precision, V: SimdFloat<S, Element = T>>(base: &mut V, exponent: V) {
    for (x, &y) in base.as_mut_slice().iter_mut().zip(exponent.as_slice()) {
        *x = T::from_f64((*x).into().powf(y.into()));
    }
}

#[derive(Clone, Copy)]
struct Math<S, V>(S, PhantomData<V>);

impl<S: Simd, T: Precision, V: SimdFloat<S, Element = T>> Math<S, V> {
    const ONE_ULP_IS_ONE: f64 = (1u64 << T::MANTISSA_BITS) as f64;

    #[inline(always)]
    fn of(self, value: f64) -> V {
        V::splat(self.0, T::from_f64(value))
    }

    /// NaN passes through.
    #[inline(always)]
    fn clamp(self, x: V, low: f64, high: f64) -> V {
        self.at_most(x.simd_lt(self.of(low)).select(self.of(low), x), high)
    }

    #[inline(always)]
    fn at_most(self, x: V, high: f64) -> V {
        self.of(high).simd_lt(x).select(self.of(high), x)
    }

    /// A long one sums its even and odd terms side by side, which halves the chain of dependencies.
    #[inline(always)]
    fn polynomial(self, x: V, coefficients: &[f64]) -> V {
        if coefficients.len() < 6 {
            return self.horner(x, coefficients, 1);
        }
        self.horner(x * x, &coefficients[1..], 2).mul_add(x, self.horner(x * x, coefficients, 2))
    }

    #[inline(always)]
    fn horner(self, x: V, coefficients: &[f64], step: usize) -> V {
        let last = (coefficients.len() - 1) / step;
        let mut sum = self.of(coefficients[last * step]);
        for below in (0..last).rev() {
            sum = sum.mul_add(x, self.of(coefficients[below * step]));
        }
        sum
    }

    #[inline(always)]
    fn by_lane(self, mut x: V, function: fn(f64) -> f64) -> V {
        for lane in x.as_mut_slice() {
            *lane = T::from_f64(function((*lane).into()));
        }
        x
    }

    /// `eˣ = 2ⁿ eʳ`. Gives the small `r`, and `n` shifted into the exponent's place.
    #[inline(always)]
    fn reduced(self, x: V) -> (V, V::Bits) {
        // Adding this leaves the nearest integer in the lowest bits.
        let rounder = self.of(1.5 * Self::ONE_ULP_IS_ONE);
        let shifted = x.mul_add(self.of(LOG2_E), rounder);
        let n = shifted - rounder;
        let r = n.mul_add(self.of(-T::LN_2[1]), n.mul_add(self.of(-T::LN_2[0]), x));
        (r, shifted.to_bits() << T::MANTISSA_BITS)
    }

    /// The same, with `eʳ - 1` for `r`.
    #[inline(always)]
    fn exp_parts(self, x: V, terms: usize) -> (V, V::Bits) {
        let (r, exponent) = self.reduced(x);
        ((r * r).mul_add(self.polynomial(r, &EXP_SERIES[..terms]), r), exponent)
    }

    #[inline(always)]
    fn exp_within_range(self, x: V, terms: usize) -> V {
        let (p, exponent) = self.exp_parts(x, terms);
        V::from_bits((p + self.of(1.0)).to_bits() + exponent)
    }

    /// Subnormal results become 0, since they would slow everything downstream.
    #[inline(always)]
    fn exp(self, x: V) -> V {
        let y = self.exp_within_range(x, T::TERMS[0]);
        let y = x.simd_le(self.of(T::EXP_RANGE[1])).select(y, x + self.of(f64::INFINITY));
        x.simd_lt(self.of(T::EXP_RANGE[0])).select(self.of(0.0), y)
    }

    /// For `|x| <= 40`, or NaN.
    #[inline(always)]
    fn expm1(self, x: V) -> V {
        let (p, exponent) = self.exp_parts(x, T::TERMS[0]);
        let scale = V::from_bits(self.of(1.0).to_bits() + exponent);
        scale.mul_add(p, scale - self.of(1.0))
    }

    #[inline(always)]
    fn tanh(self, x: V) -> V {
        let grown = self.expm1(self.at_most(x.abs() * self.of(2.0), 40.0));
        (grown / (grown + self.of(2.0))).copysign(x)
    }

    /// It divides anyway, so it takes `eʳ` as `(even + odd) / (even - odd)`, which needs half the terms.
    #[inline(always)]
    fn sigmoid(self, x: V) -> V {
        let (r, exponent) = self.reduced(-self.at_most(x, 40.0));
        let (even, odd) =
            (self.polynomial(r * r, T::EXP_FRACTION[0]), r * self.polynomial(r * r, T::EXP_FRACTION[1]));
        let y =
            (even - odd) / V::from_bits(self.of(1.0).to_bits() + exponent).mul_add(even + odd, even - odd);
        x.simd_lt(self.of(T::EXP_RANGE[0])).select(self.of(0.0), y)
    }

    #[inline(always)]
    fn softplus(self, x: V) -> V {
        let small = self.exp(-x.abs());
        // 1 + small is halved where that brings it nearer to 1.
        let halved = small.simd_gt(self.of(SQRT_2 - 1.0));
        let excess = halved.select(small.mul_add(self.of(0.5), self.of(-0.5)), small);
        let log = self.log_of_parts(halved.select(self.of(1.0), self.of(0.0)), excess, T::TERMS[1]);
        x.simd_gt(self.of(0.0)).select(x + log, log)
    }

    #[inline(always)]
    fn erf_single(self, x: V) -> V {
        let size = self.at_most(x.abs(), 4.0);
        self.expm1(-size * self.horner(size, &ERF_FIT, 1)).copysign(x)
    }

    /// `log(2ⁿ (1 + f))` for `1 + f` within a factor √2 of 1, by `log(1 + f) = 2 atanh(f / (2 + f))`.
    #[inline(always)]
    fn log_of_parts(self, n: V, f: V, terms: usize) -> V {
        let z = f / (f + self.of(2.0));
        let squared = z * z;
        // 2z = f - zf, which keeps the rounding of z out of the leading term.
        let correction = z * squared.mul_sub(self.polynomial(squared, &ATANH_SERIES[..terms]), f);
        n.mul_add(self.of(T::LN_2[0]), f + n.mul_add(self.of(T::LN_2[1]), correction))
    }

    /// `n` and `f` such that a normal, positive `x` is `2ⁿ (1 + f)`, with `1 + f` in [√½, √2).
    #[inline(always)]
    fn log_parts(self, x: V) -> (V, V) {
        let (one, integers) = (self.of(1.0), self.of(Self::ONE_ULP_IS_ONE));
        let biased = (x.to_bits() + (one.to_bits() - self.of(FRAC_1_SQRT_2).to_bits())) >> T::MANTISSA_BITS;
        let mantissa = V::from_bits(x.to_bits() - (biased << T::MANTISSA_BITS) + one.to_bits());
        (
            V::from_bits(biased | integers.to_bits()) - self.of(Self::ONE_ULP_IS_ONE + T::EXPONENT_BIAS),
            mantissa - one,
        )
    }

    #[inline(always)]
    fn log_of_normal(self, x: V, terms: usize) -> V {
        let (n, f) = self.log_parts(x);
        self.log_of_parts(n, f, terms)
    }

    #[inline(always)]
    fn log(self, x: V) -> V {
        let subnormal = x.simd_lt(V::splat(self.0, T::TINY));
        let (n, f) = self.log_parts(subnormal.select(x * self.of(Self::ONE_ULP_IS_ONE), x));
        let y = self.log_of_parts(subnormal.select(n - self.of(T::MANTISSA_BITS.into()), n), f, T::TERMS[1]);

        let y = x.simd_lt(self.of(f64::INFINITY)).select(y, x);
        let not_positive = x.simd_eq(self.of(0.0)).select(self.of(f64::NEG_INFINITY), self.of(f64::NAN));
        x.simd_le(self.of(0.0)).select(not_positive, y)
    }

    #[inline(always)]
    fn log1p(self, x: V) -> V {
        let sum = self.of(1.0) + x;
        // What the sum rounded away, times the slope of log there. It is NaN at 0 and at infinity.
        let lost = (x - (sum - self.of(1.0))) / sum;
        self.log(sum) + lost.simd_eq(lost).select(lost, self.of(0.0))
    }

    /// `sin(x + quarter_turns · π/2)`; `exact` is the same function for huge angles.
    #[inline(always)]
    fn sine(self, x: V, quarter_turns: f64, exact: fn(f64) -> f64) -> V {
        let rounder = self.of(1.5 * Self::ONE_ULP_IS_ONE);
        let shifted = x.mul_add(self.of(FRAC_2_PI), rounder);
        let (n, mut r) = (shifted - rounder, x);
        for &piece in T::HALF_PI {
            r = n.mul_add(self.of(-piece), r);
        }
        let squared = r * r;
        let sin = (-r * squared).mul_add(self.polynomial(squared, &SIN_SERIES[..T::TERMS[2]]), r);
        let cos = squared.mul_add(self.polynomial(squared, &COS_SERIES[..T::TERMS[2]]), self.of(-0.5));
        let cos = squared.mul_add(cos, self.of(1.0));

        let (quadrant, sign_bit) =
            ((shifted + self.of(quarter_turns)).to_bits(), size_of::<T>() as u32 * 8 - 1);
        let even = (quadrant << sign_bit).simd_eq(self.of(0.0).to_bits());
        let y = V::from_bits(even.select(sin, cos).to_bits() ^ (quadrant >> 1u32 << sign_bit));
        let huge = x.abs().simd_gt(self.of(T::LARGEST_ANGLE));
        if huge.any_true() { huge.select(self.by_lane(x, exact), y) } else { y }
    }
}
