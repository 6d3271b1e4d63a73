//! Runs that train nothing. Their answers are published, or worked out here in plain f64.

use anyhow::{Context, Result};
use gradflow::tensor::{Tensor, tensor};

use crate::reproduce::examples;
use crate::reproduce::reference::published;
use crate::reproduce::trial::{Tolerance, Trial};

const EXACT: Tolerance = Tolerance::Absolute(0.0);
/// A few roundings in f32.
const ROUNDING: Tolerance = Tolerance::Relative(1e-5);

pub fn hello(trial: &mut Trial) -> Result<()> {
    let trace = examples::hello::run(trial.seed, &mut trial.out)?;
    let expected = Tensor::from(trace.floats * trace.integers.mapv(f64::from));
    trial.checks.equal("shape", trace.product.dims(), &[4, 2]);
    trial.checks.close("product", &trace.product.to_vec()?, &expected.to_vec()?, ROUNDING);
    Ok(())
}

pub fn tensors(trial: &mut Trial) -> Result<()> {
    let nodes = examples::tensors::run(&mut trial.out)?;
    let expected = [
        ("identity", tensor![[1f32, 0., 0.], [0., 1., 0.], [0., 0., 1.]]),
        ("ones", tensor![1f32, 1., 1.]),
        ("zeros", Tensor::full(&[5, 2, 4, 3], 0i32)),
        ("range", Tensor::new(&[5, 2, 3, 2], (0..60i32).collect())?),
        ("constant", tensor![1i32, 2, 3, 4, 5]),
        ("product", Tensor::full(&[5, 2, 4, 2], 0i32)),
    ];
    trial.checks.equal("values from one call", nodes.len(), expected.len());
    for ((node, value), (name, expected)) in nodes.into_iter().zip(expected) {
        let wanted = format!("{name}: {} {}", expected.dtype(), expected.shape());
        let values = if value == expected { "right" } else { "wrong" };
        let passed = node == wanted && value == expected;
        trial.checks.add(name, format_args!("{node}; {values} values"), wanted, passed);
    }
    Ok(())
}

pub fn arithmetic(trial: &mut Trial) -> Result<()> {
    let value = examples::arithmetic::run(&mut trial.out)?;
    trial.checks.close("value, against the published", &value.to_vec()?, &published("arithmetic")?, EXACT);
    Ok(())
}

pub fn matmul(trial: &mut Trial) -> Result<()> {
    let product = examples::matmul::run(&mut trial.out)?;
    let expected = [1036.0, 64.24, -162.57, 2182.0, -328.4, -415.38, 3328.0, -721.04, -668.19];
    trial.checks.equal("shape", product.dims(), &[3, 3]);
    trial.checks.close("product", &product.to_vec()?, &expected, ROUNDING);
    Ok(())
}

pub fn one_hot(trial: &mut Trial) -> Result<()> {
    let code = Tensor::from(examples::one_hot::run(&mut trial.out)?);
    trial.checks.close("code, against the published", &code.to_vec()?, &published("one-hot")?, EXACT);
    Ok(())
}

pub fn losses(trial: &mut Trial) -> Result<()> {
    use examples::losses::{CLASSES, LOGITS, POSITIVE_WEIGHT};
    let ours = examples::losses::run(&mut trial.out)?;

    let softmax = |row: usize, class: usize| {
        LOGITS[row][class].exp() / LOGITS[row].iter().map(|logit| logit.exp()).sum::<f64>()
    };
    let cells =
        || (0..2).flat_map(|row| (0..3).map(move |class| (row, class, f64::from(CLASSES[row] == class))));
    let sigmoid_loss = |weight: f64| {
        let loss = |(row, class, y): (usize, usize, f64)| {
            let q = 1.0 / (1.0 + (-LOGITS[row][class]).exp());
            -(weight * y * q.ln() + (1.0 - y) * (1.0 - q).ln())
        };
        cells().map(loss).collect()
    };
    let logits = LOGITS.as_flattened().iter();
    let formulas: [(_, Vec<f64>); 6] = [
        ("mse", vec![cells().map(|(row, class, y)| (softmax(row, class) - y).powi(2)).sum::<f64>() / 6.0]),
        ("softmax cross-entropy", (0..2).map(|row| -softmax(row, CLASSES[row]).ln()).collect()),
        ("sigmoid cross-entropy", sigmoid_loss(1.0)),
        ("weighted cross-entropy", sigmoid_loss(POSITIVE_WEIGHT)),
        ("l1", vec![logits.clone().map(|logit| logit.abs()).sum()]),
        ("l2", vec![logits.map(|logit| logit * logit).sum::<f64>() / 2.0]),
    ];
    // Every form of a loss is held to one formula, and so to each other.
    for (form, value) in &ours {
        let formula = formulas.iter().find(|(loss, _)| form.starts_with(loss));
        let (_, expected) = formula.with_context(|| format!("there is no formula for `{form}`"))?;
        trial.checks.close(form, &value.to_vec()?, expected, Tolerance::Absolute(1e-5));
    }
    trial.checks.equal("forms shown", ours.len(), 16);
    Ok(())
}

pub fn contour(trial: &mut Trial) -> Result<()> {
    let heights = examples::contour::run(&mut trial.out)?;
    let axis = || (0..256).map(|index| -3.0 + 6.0 * f64::from(index) / 255.0);
    let height = |x: f64, y: f64| (1.0 - x / 2.0 + x.powi(3) + y.powi(5)) * (-x * x - y * y).exp();
    let expected: Vec<f64> = axis().flat_map(|y| axis().map(move |x| height(x, y))).collect();
    trial.checks.close("heights, against the formula", &heights, &expected, Tolerance::Absolute(1e-9));
    Ok(())
}
