//! Counter-based random numbers: each element is a hash of the stream and its own position.

use crate::{Elem, Number};

/// The odd number nearest to 2⁶⁴ / φ, by which SplitMix64 steps.
const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// What to draw.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Draw {
    /// Evenly from [0, 1).
    Uniform,
    /// From the standard normal distribution within ±2.
    TruncatedNormal,
}

/// The `position`th number of the SplitMix64 stream that starts at `stream`.
#[inline(always)]
pub fn mix(stream: u64, position: u64) -> u64 {
    let z = stream.wrapping_add(position.wrapping_add(1).wrapping_mul(GAMMA));
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// Takes only as many bits as the type holds, so that rounding cannot reach 1.
#[inline(always)]
fn unit<T: Number>(bits: u64) -> T {
    match T::ELEM {
        Elem::F32 => T::from_f32((bits >> 40) as i32 as f32 / (1u32 << 24) as f32),
        _ => T::from_f64((bits >> 11) as i64 as f64 / (1u64 << 53) as f64),
    }
}

impl Draw {
    #[inline(always)]
    pub(crate) fn fill<T: Number>(self, stream: u64, out: &mut [T]) {
        match self {
            Self::Uniform => {
                for (position, value) in out.iter_mut().enumerate() {
                    *value = unit(mix(stream, position as u64));
                }
            }
            Self::TruncatedNormal => {
                for (position, value) in out.iter_mut().enumerate() {
                    *value = T::from_f64(truncated_normal(mix(stream, position as u64)));
                }
            }
        }
    }
}

/// Proposes evenly within ±2, and accepts in proportion to the normal density.
fn truncated_normal(stream: u64) -> f64 {
    let mut attempt = 0;
    loop {
        let x = 4.0 * unit::<f64>(mix(stream, attempt)) - 2.0;
        if unit::<f64>(mix(stream, attempt + 1)) < libm::exp(-0.5 * x * x) {
            return x;
        }
        attempt += 2;
    }
}
