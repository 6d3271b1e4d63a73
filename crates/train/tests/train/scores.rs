use gradflow_graph::ndarray::array;
use gradflow_graph::{DType, Tensor};
use gradflow_train::Metric;
use gradflow_train::metrics::*;
use serde_json::Value;

use crate::support::{Outcome, assert_fails, assert_near, fixture};

fn numbers(value: &Value) -> Vec<f64> {
    value
        .as_array()
        .map_or_else(|| vec![value.as_f64().unwrap()], |all| all.iter().flat_map(numbers).collect())
}

fn tensor(rows: &Value) -> Tensor {
    let dims = Vec::from_iter([rows, &rows[0]].iter().filter_map(|part| Some(part.as_array()?.len())));
    Tensor::new(&dims, numbers(rows)).unwrap()
}

fn all_metrics() -> Vec<Box<dyn Metric>> {
    let mut all: Vec<Box<dyn Metric>> =
        vec![Box::new(Accuracy), Box::new(BalancedAccuracy), Box::new(LogLoss)];
    all.extend([Box::new(RocAuc) as _, Box::new(AveragePrecision) as _]);
    all.extend([Box::new(Rmse) as _, Box::new(Mae) as _, Box::new(R2) as _]);
    for average in [Average::Binary, Average::Macro, Average::Weighted] {
        all.extend([
            Box::new(Precision(average)) as _,
            Box::new(Recall(average)) as _,
            Box::new(F1(average)) as _,
        ]);
    }
    all
}

#[test]
fn every_score_is_scikit_learns() -> Outcome {
    let (metrics, mut checked) = (all_metrics(), std::collections::BTreeSet::new());
    for line in std::fs::read_to_string(fixture("scikit-learn.jsonl"))?.lines() {
        let case: Value = serde_json::from_str(line)?;
        let (targets, predictions) = (tensor(&case["targets"]), tensor(&case["predictions"]));
        for (name, expected) in case["scores"].as_object().ok_or("no scores")? {
            println!("{}: {name}", case["name"]);
            let metric = metrics.iter().find(|metric| metric.name() == *name).ok_or("no such metric")?;
            assert_near(metric.compute(&targets, &predictions)?, numbers(expected)[0]);
            checked.insert(name.clone());
        }
        if let Some(expected) = case.get("confusion") {
            let counts = ConfusionMatrix::new(&targets, &predictions)?.counts;
            assert_eq!(Tensor::from(counts.mapv(|count| count as f64)), tensor(expected));
        }
        if let Some(expected) = case.get("roc") {
            let curve = RocCurve::new(&targets, &predictions)?;
            let found = [&curve.false_positive_rates[..], &curve.true_positive_rates, &curve.thresholds[1..]];
            assert_eq!(found.concat().len(), numbers(expected).len());
            found
                .concat()
                .into_iter()
                .zip(numbers(expected))
                .for_each(|(ours, theirs)| assert_near(ours, theirs));
        }
    }
    assert_eq!(checked.len(), metrics.len());
    Ok(())
}

#[test]
fn every_layout_of_two_classes_gives_the_same_scores() -> Outcome {
    let (labels, second) = (Tensor::from(vec![0, 1, 1, 0]), Tensor::from(vec![0.25, 0.75, 0.375, 0.625]));
    let targets = [labels.clone().reshape(&[4, 1])?, array![[1, 0], [0, 1], [0, 1], [1, 0]].into()];
    let both = Tensor::from(array![[0.75, 0.25], [0.25, 0.75], [0.625, 0.375], [0.375, 0.625]]);
    let predictions = [second.clone().reshape(&[4, 1])?, both.convert(DType::F32)?, both];
    for metric in all_metrics().iter().filter(|metric| !["rmse", "mae", "r2"].contains(&&*metric.name())) {
        for (targets, predictions) in targets.iter().flat_map(|t| predictions.iter().map(move |p| (t, p))) {
            assert_eq!(metric.compute(targets, predictions)?, metric.compute(&labels, &second)?);
        }
    }
    assert_eq!(accuracy([0, 2, 5], [0, 2, 4])?, 2.0 / 3.0);
    Ok(())
}

#[test]
fn what_is_undefined_is_nan() -> Outcome {
    assert!(roc_auc([1, 1], [0.2, 0.7])?.is_nan() && r2([1], [1])?.is_nan());
    Ok(())
}

#[test]
fn bad_input_is_refused() {
    for metric in all_metrics() {
        let compute = |targets: &[f64], predictions: &[f64]| {
            metric.compute(&targets.to_vec().into(), &predictions.to_vec().into())
        };
        assert_fails(compute(&[0.0, 1.0], &[0.5]), "2 rows, but the predictions have 1");
        assert_fails(compute(&[], &[]), "there are no targets");
        assert_fails(compute(&[0.0, 1.0], &[0.5, f64::NAN]), "hold NaN in row 1");
    }
    assert_fails(accuracy([0, 1], [-2.5, 3.5]), "not probabilities");
    assert_fails(log_loss([0], [[2.0, -1.0]]), "not probabilities");
    assert_fails(roc_auc([0, 1], [[2.0, 3.0], [1.0, 2.5]]), "not probabilities");
    assert_fails(accuracy([-1, 1], [0.2, 0.8]), "hold -1 in row 0");
    assert_fails(accuracy([0, 2], [[0.5, 0.5], [0.5, 0.5]]), "row 1 is of class 2");
    assert_fails(accuracy([[1, 0], [1, 1]], [[0.5, 0.5], [0.5, 0.5]]), "row 1 of the targets is not one-hot");
    assert_fails(accuracy([[1, 0]], [[0.5, 0.25, 0.25]]), "2 columns, but the predictions are for 3");
    assert_fails(accuracy([1e12], [0]), "a class is a whole number");
    assert_fails(f1([0, 1, 2], [0, 1, 2], Average::Binary), "choose `Average::Macro`");
    assert_fails(rmse([[1, 2]], [1]), "2 columns, but the predictions have 1");
    assert_fails(ConfusionMatrix::new([5000], [0]), "at most 4096 classes");
    assert_fails(RocCurve::new([1, 1], [0.2, 0.7]), "both classes");
}

#[test]
fn the_figures_show_their_numbers() -> Outcome {
    let roc = RocCurve::new([0, 1, 1], [0.5, 0.9, 0.5])?.plot().to_svg()?;
    assert!(roc.contains("AUC 0.750") && roc.contains("False positive rate"));
    let matrix = ConfusionMatrix::new([1; 137], [0; 137])?.plot(["cat", "dog"]).to_svg()?;
    assert!(["cat", "dog", "137"].iter().all(|text| matrix.contains(text)));
    Ok(())
}
