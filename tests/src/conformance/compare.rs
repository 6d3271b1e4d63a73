//! Whether a result is near enough to the recorded one.

use std::fmt::Display;

use anyhow::{Result, bail, ensure};
use gradflow::prelude::*;

use super::format::Precision;

/// The magnitude that an error is measured against.
#[derive(Clone, Copy)]
pub(super) enum Scale {
    Element,
    /// The largest of the tensor, since terms cancel in a deep graph.
    Largest,
}

pub(super) struct Tolerance {
    pub(super) share: f64,
    pub(super) scale: Scale,
}

impl Tolerance {
    pub(super) fn check(&self, got: &Tensor, want: &Tensor, precision: Precision) -> Result<()> {
        let dtype = precision.of(want.dtype());
        ensure!(
            got.dtype() == dtype && got.dims() == want.dims(),
            "got {} {}, want {dtype} {}",
            got.dtype(),
            got.shape(),
            want.shape()
        );
        if !dtype.is_float() {
            return all_agree(&got.to_vec::<i64>()?, &want.to_vec()?, |got, want| got == want);
        }
        let want = want.to_vec::<f64>()?;
        let floor = match self.scale {
            Scale::Element => 0.0,
            Scale::Largest => want.iter().filter(|x| x.is_finite()).fold(0.0, |most, x| x.abs().max(most)),
        };
        all_agree(&got.to_vec()?, &want, |got, want| match want.is_finite() {
            true => (got - want).abs() <= self.share * (1.0 + want.abs().max(floor)),
            false => got == want || (got.is_nan() && want.is_nan()),
        })
    }
}

fn all_agree<T: Copy + Display>(got: &[T], want: &[T], agree: impl Fn(T, T) -> bool) -> Result<()> {
    let mut wrong = (0..want.len()).filter(|&at| !agree(got[at], want[at]));
    let Some(first) = wrong.next() else { return Ok(()) };
    let count = 1 + wrong.count();
    bail!("got {}, want {} at position {first} ({count} of {} differ)", got[first], want[first], want.len())
}
