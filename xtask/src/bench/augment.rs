//! The time to augment the 60,000 training images of MNIST for one epoch.

use std::time::Duration;

use anyhow::Result;
use gradflow::datasets::{Augmentation, Pixel};
use gradflow::prelude::*;

use super::interleaved::Rounds;

fn milliseconds<P: Pixel>(settings: Augmentation, digits: &Samples<P, u8>) -> Result<f64> {
    let (mut augmented, mut epoch) = (settings.apply(&digits.features, 0)?, 0);
    let rounds = Rounds::<1>::run(Duration::from_millis(500), |_| {
        epoch += 1;
        augmented.epoch(epoch);
        Ok(())
    })?;
    Ok(rounds.seconds(0) * 1e3)
}

pub fn run() -> Result<()> {
    let bytes = Mnist::load(crate::root().join("examples/data/mnist"))?.train;
    let (floats, none) = (bytes.divided_by(1.0), Augmentation::of_size(Mnist::SIDE, Mnist::SIDE));
    println!(
        "{:<26}{:>8}{:>8}",
        format!("ms an epoch, {} threads", rayon::current_num_threads()),
        "u8",
        "f32"
    );
    for (name, settings) in [
        ("shift", none.shift(2)),
        ("shift and flip", none.shift(2).flip()),
        ("noise", none.noise(8.0)),
        ("crop", none.crop(0.8)),
        ("all four", none.shift(2).flip().noise(8.0).crop(0.8)),
    ] {
        println!(
            "{name:<26}{:>8.1}{:>8.1}",
            milliseconds(settings, &bytes)?,
            milliseconds(settings, &floats)?
        );
    }
    Ok(())
}
