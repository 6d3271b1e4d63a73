//! Replays recorded gradients through an optimizer.

use anyhow::{Context, Result, bail, ensure};
use gradflow::graph::TensorType;
use gradflow::optim::{Gradient, UpdateRule};
use gradflow::prelude::*;
use gradflow::runtime::Options;

use super::compare::{Scale, Tolerance};
use super::format::{OptimizerCase, Precision, Settings};

pub(super) fn run(case: &OptimizerCase, precision: Precision, options: Options) -> Result<()> {
    let start = case.start.to_input(precision).context("`start`")?;
    let slopes = case.gradients.to_tensor().context("`gradients`")?;
    let expected = case.after_each_step.to_tensor().context("`after_each_step`")?;
    ensure!(
        slopes.dims() == expected.dims()
            && slopes.dims().get(1..) == Some(start.dims())
            && slopes.dims()[0] > 0,
        "`gradients` and `after_each_step` must each have a row of the shape of `start` for every step"
    );

    let (graph, dtype) = (Graph::new(), precision.float());
    let variable = graph.variable_from("w", graph.constant_of(dtype, &start));
    let value = graph.placeholder_of("gradient", TensorType { dtype, shape: start.shape() });
    let train =
        rule(&case.optimizer, case.config.clone())?.apply_gradients([Gradient { variable, value }])?;

    let mut session = Session::with_options(&graph, options);
    let tolerance = Tolerance { share: 1e-4, scale: Scale::Element };
    let (slopes, expected) = (slopes.view::<f64>()?, expected.view::<f64>()?);
    for ((slope, want), step) in slopes.outer_iter().zip(expected.outer_iter()).zip(1..) {
        session.run(train, [value.feed(slope)])?;
        let got = session.get(variable)?;
        tolerance.check(&got, &want.into(), precision).with_context(|| format!("after step {step}"))?;
    }
    Ok(())
}

/// Only the settings that are given are set, so that the cases test the defaults too.
fn rule(name: &str, mut config: Settings) -> Result<Box<dyn UpdateRule>> {
    macro_rules! configured {
        ($rule:ident $(, $key:literal => $setter:ident)* $(; $flag:literal => $switch:ident)?) => {{
            let rule = $rule::new(config.required::<f64>("learning_rate")?);
            $(let rule = if let Some(value) = config.optional::<f64>($key)? { rule.$setter(value) } else { rule };)*
            $(let rule = if config.optional($flag)? == Some(true) { rule.$switch() } else { rule };)?
            Box::new(rule)
        }};
    }
    let rule: Box<dyn UpdateRule> = match name {
        "sgd" => configured!(GradientDescent),
        "momentum" => configured!(Momentum, "momentum" => momentum; "use_nesterov" => nesterov),
        "adagrad" => configured!(Adagrad, "initial_accumulator_value" => initial_sum),
        "adadelta" => configured!(Adadelta, "rho" => rho, "epsilon" => epsilon),
        "adam" => configured!(Adam, "beta1" => beta1, "beta2" => beta2, "epsilon" => epsilon),
        "rmsprop" => configured!(
            RmsProp, "decay" => decay, "momentum" => momentum, "epsilon" => epsilon; "centered" => centered
        ),
        _ => bail!("unknown optimizer `{name}`"),
    };
    config.finish()?;
    Ok(rule)
}
