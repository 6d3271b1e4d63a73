use gradflow_graph::{Expr, Graph};
use gradflow_optim::*;
use gradflow_runtime::Session;

use crate::{Problem, Result, assert_close, assert_refused};

/// The rates as a weight feels them: with a gradient of -1 from 0, a step lands on the rate.
fn rates(schedule: impl Into<Hyper>, steps: usize) -> Result<Vec<f64>> {
    let graph = Graph::new();
    let w = graph.variable::<f64>("w", 0);
    let train = GradientDescent::new(schedule).minimize(-w)?;
    let mut session = Session::new(&graph);
    let step = |_| {
        session.set(w, 0)?;
        session.run(train, [])?;
        Ok(session.get(w)?.item()?)
    };
    (0..steps).map(step).collect()
}

fn observed(settings: OnPlateau, metrics: &[f64]) -> Result<Vec<f64>> {
    let graph = Graph::new();
    let (plateau, mut session) = (settings.build(&graph)?, Session::new(&graph));
    metrics
        .iter()
        .map(|&metric| Ok(session.run(plateau.observe, [plateau.metric.feed(metric)])?.item()?))
        .collect()
}

#[test]
fn decays_match_pytorch() -> Result {
    assert_close(&rates(StepDecay::new(0.1, 3, 0.5), 7)?, &[0.1, 0.1, 0.1, 0.05, 0.05, 0.05, 0.025]);
    let smooth = [0.1, 0.0707106781187, 0.05, 0.0353553390593, 0.025];
    assert_close(&rates(ExponentialDecay::new(0.1, 2, 0.5), 5)?, &smooth);
    Ok(())
}

#[test]
fn a_drop_is_on_time_where_the_reciprocal_of_the_period_rounds_down() -> Result {
    assert_close(&rates(StepDecay::new(1.0, 49, 0.5), 50)?[48..], &[1.0, 0.5]);
    Ok(())
}

#[test]
fn cosine_matches_pytorch_and_then_holds() -> Result {
    let found = rates(Cosine::new(0.1, 5).final_rate(0.01), 8)?;
    assert_close(&found[..5], &[0.1, 0.0914057647469, 0.0689057647469, 0.0410942352531, 0.0185942352531]);
    assert_close(&found[5..], &[0.01; 3]);
    Ok(())
}

#[test]
fn one_cycle_matches_pytorch_and_then_holds() -> Result {
    let found = rates(OneCycle::new(0.1, 10), 12)?;
    assert_close(&found[..6], &[0.004, 0.052, 0.1, 0.0950484632013, 0.081174565395, 0.0611262021936]);
    assert_close(&found[6..], &[0.0388741978064, 0.018825834605, 0.00495193679865, 4e-7, 4e-7, 4e-7]);
    assert_close(&rates(OneCycle::new(0.1, 2).rising(0.5).final_rate(0.0), 3)?, &[0.1, 0.0, 0.0]);
    Ok(())
}

#[test]
fn warm_up_leads_into_a_schedule_a_number_or_a_closure() -> Result {
    let cosine = [0.025, 0.05, 0.075, 0.1, 0.0853553390593, 0.05, 0.0146446609407, 0.0];
    assert_close(&rates(WarmUp::new(3, Cosine::new(0.1, 4)), 8)?, &cosine);
    assert_close(&rates(WarmUp::new(1, 0.1), 3)?, &[0.05, 0.1, 0.1]);
    assert_close(&rates(WarmUp::new(0, |step: Expr| 1.0 / (1.0 + step)), 2)?, &[1.0, 0.5]);
    Ok(())
}

#[test]
fn on_plateau_matches_pytorch() -> Result {
    let settings = OnPlateau::new(0.1).factor(0.5).patience(1).min_rate(0.02);
    let metrics = [1.0, 0.9, 0.89999, 0.95, 0.8, 0.85, f64::NAN, 0.9, 0.9, 0.9, 0.9];
    let expected = [0.1, 0.1, 0.1, 0.05, 0.05, 0.05, 0.025, 0.025, 0.02, 0.02, 0.02];
    assert_close(&observed(settings, &metrics)?, &expected);
    assert_close(&observed(settings.maximize(), &metrics.map(|metric| -metric))?, &expected);
    Ok(())
}

#[test]
fn on_plateau_sees_a_flat_negative_metric_and_never_raises_the_rate() -> Result {
    let eager = OnPlateau::new(1.0).patience(0);
    assert_close(&observed(eager, &[-2.0, -2.0])?, &[1.0, 0.1]);
    assert_close(&observed(eager.threshold(0.0).min_rate(5.0), &[1.0, 1.0])?, &[1.0, 1.0]);
    Ok(())
}

#[test]
fn the_variables_alone_resume_a_run_exactly() -> Result {
    let train = |steps: std::ops::Range<i32>, saved: &[(String, _)]| -> Result<Vec<_>> {
        let Problem { graph, b, loss, .. } = Problem::new();
        let plateau = OnPlateau::new(0.1).factor(0.5).patience(2).build(&graph)?;
        let step = AdamW::new(OneCycle::new(0.1, 20)).group([b], Momentum::new(WarmUp::new(15, plateau)));
        let (step, mut session) = (step.minimize(loss)?, Session::new(&graph));
        saved.iter().try_for_each(|(name, value)| session.set(name, value))?;
        for at in steps {
            session.run(step, [])?;
            session.run(plateau.observe, [plateau.metric.feed((at - 5).abs())])?;
        }
        assert!(session.get(plateau.rate)?.item::<f64>()? < 0.1);
        graph.variables().into_iter().map(|variable| Ok((variable.name()?, session.get(variable)?))).collect()
    };
    assert_eq!(train(10..20, &train(0..10, &[])?)?, train(0..20, &[])?);
    Ok(())
}

#[test]
fn groups_share_one_counter_and_looking_does_not_advance_it() -> Result {
    let Problem { graph, a, b, loss } = Problem::new();
    let halving = |rate| Adam::new(StepDecay::new(rate, 1, 0.5));
    let train = halving(0.4).group([b], halving(0.04)).minimize(loss)?;
    let mut session = Session::new(&graph);
    session.run(train, [])?;
    session.eval(train, [])?;
    let rates = ["adam/rate", "adam/rate_1"].map(|name| graph.find(name).unwrap());
    assert_close(&session.run(graph.stack(rates, 0), [])?.to_vec()?, &[0.2, 0.02]);
    assert_eq!(session.get("adam/step")?.item::<i64>()?, 1);
    assert!(graph.find("adam/step_1").is_none());
    assert_eq!(graph.trainable_variables(), [a, b]);
    Ok(())
}

#[test]
fn bad_settings_are_refused_at_the_users_line() {
    let Problem { graph, loss, .. } = Problem::new();
    let cases: [(Hyper, &str); 7] = [
        (StepDecay::new(0.1, 0, 0.5).into(), "period of a decay must be above 0"),
        (ExponentialDecay::new(0.1, 5, 1.5).into(), "at most 1, not 1.5"),
        (Cosine::new(0.1, 0).into(), "steps of `Cosine` must be above 0"),
        (Cosine::new(f64::NAN, 5).into(), "not NaN"),
        (WarmUp::new(5, -0.1).into(), "not -0.1"),
        (OneCycle::new(0.1, 5).rising(1.0).into(), "rising share"),
        (OneCycle::new(0.1, 0).into(), file!()),
    ];
    for (rate, words) in cases {
        assert_refused(Adam::new(rate).minimize(loss), words);
    }
    assert_refused(OnPlateau::new(0.1).factor(2.0).build(&graph), "factor must be above 0 and at most 1");
    assert_refused(OnPlateau::new(-1.0).build(&graph), file!());
}
