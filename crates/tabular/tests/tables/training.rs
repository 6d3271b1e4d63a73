//! The recipe and its options.

use std::ops::ControlFlow;
use std::time::Duration;

use gradflow_tabular::schema::{Kind, Reason};
use gradflow_tabular::{
    ColumnType, Ending, HeldOut, Metrics, Optimizer, Options, Prepared, Table, TableModel, Threshold,
    Validation, WarningKind, train,
};

use crate::support::*;

/// The classes are the two diagonals of a square, which no line separates.
fn crossed(rows: usize, stream: usize) -> Table {
    generated("a,b,y", rows, |row| {
        let [a, b] = [noise(row, stream), noise(row, stream + 1)];
        format!("{a},{b},{}", if (a > 0.5) == (b > 0.5) { "same" } else { "mixed" })
    })
}

fn accuracy(metrics: Metrics) -> f64 {
    let Metrics::Classification { accuracy, .. } = metrics else { panic!("{metrics:?}") };
    accuracy
}

fn r2(model: &TableModel) -> f64 {
    let Metrics::Regression { r2, .. } = model.summary().scores.model else { panic!("{model}") };
    r2.unwrap()
}

#[test]
fn one_seed_gives_one_model_on_any_number_of_threads() {
    let table = crossed(80, 0);
    let bytes = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| model(&table, &Options { seed, epochs: Some(10), ..Options::default() }).to_bytes())
    };
    assert!(bytes(1, 0) == bytes(3, 0) && bytes(1, 0) != bytes(1, 1));
}

#[test]
fn the_recipe_learns_what_logistic_regression_cannot() {
    let on_new_rows = |options| {
        accuracy(model(&crossed(300, 0), &options).evaluate(&crossed(300, 5)).unwrap().scores.model)
    };
    assert!(on_new_rows(Options::default()) > 0.95);
    assert!(on_new_rows(Options { layers: Some(Vec::new()), ..Options::default() }) < 0.7);
}

#[test]
fn pure_noise_gives_modest_probabilities() {
    let noisy = |stream| {
        generated("a,b,c,y", 200, |row| {
            format!(
                "{},{},k{},{}",
                noise(row, stream),
                noise(row, stream + 1),
                row % 80,
                noise(row, stream + 2) > 0.5
            )
        })
    };
    let loss = model(&noisy(0), &Options::default()).evaluate(&noisy(5)).unwrap().scores.model.loss();
    assert!(loss < 1.05 * 2f64.ln(), "{loss}");
}

#[test]
fn each_kind_of_column_is_learned() {
    type Line = fn(usize) -> String;
    let cases: [(&str, Line); 5] = [
        ("a large offset", |row| format!("{},{}", 1e12 + noise(row, 0), noise(row, 0))),
        ("outliers", |row| {
            format!(
                "{},{}",
                if row % 100 == 0 { 1e30 } else { noise(row, 0) },
                if row % 100 == 0 { 0.5 } else { noise(row, 0) }
            )
        }),
        ("being missing", |row| {
            if row % 3 == 0 { ",9.5".into() } else { format!("{},{}", noise(row, 0), noise(row, 1)) }
        }),
        ("many codes", |row| format!("k{},{}", row % 100, noise(row % 100, 0))),
        // The first of January 2024 was a Monday, and the year has 52 whole weeks.
        ("weekends", |row| {
            let day = chrono::NaiveDate::from_yo_opt(2024, 1 + row as u32 % 364).unwrap();
            format!("{day},{}", f64::from(row % 7 >= 5) + 0.1 * noise(row, 0))
        }),
    ];
    for (name, line) in cases {
        let model = model(
            &generated("x,y", 600, line),
            &Options { layers: None, rate: None, epochs: Some(15), ..quick() },
        );
        assert!(r2(&model) > 0.95, "{name}: {model}");
    }
}

#[test]
fn every_optimizer_trains_at_its_own_rate() {
    use Optimizer::*;
    let table = generated("x,y", 100, |row| format!("{},{}", noise(row, 0), 3.0 * noise(row, 0)));
    for optimizer in [AdamW, Adam, RmsProp, Adagrad, Adadelta, Momentum, Sgd] {
        assert!(r2(&model(&table, &Options { optimizer, rate: None, ..quick() })) > 0.95, "{optimizer:?}");
    }
    assert_fails(train(&table, "y", &Options { optimizer: Sgd, rate: Some(1e30), ..quick() }), "diverged");
    assert_fails(
        train(&table, "y", &Options { layers: Some(vec![usize::MAX]), ..quick() }),
        "use smaller layers",
    );
}

#[test]
fn groups_stay_together() {
    // The class belongs to the patient, and so does the height: only a split by row could learn it.
    let table = generated("patient,height,y", 300, |row| {
        format!("p{},h{},{}", row / 10, row / 10, noise(row / 10, 0) > 0.5)
    });
    assert_eq!(accuracy(model(&table, &quick()).summary().scores.model), 1.0);
    let model = model(&table, &Options { validation: Validation::Groups("patient".into()), ..quick() });
    assert!(accuracy(model.summary().scores.model) < 0.75);
    assert_eq!(model.schema().columns[0].kind, Kind::Ignored(Reason::Group));
    let by_target = Options { validation: Validation::Groups("y".into()), ..quick() };
    assert_fails(train(&table, "y", &by_target), "group by another column");
}

#[test]
fn copies_of_a_row_are_held_out_together() {
    // The class is noise, so only memorizing could predict it.
    let line = |row: usize| {
        (0..6).map(|at| format!("{},", noise(row, at))).collect::<String>() + ["u", "v"][row % 2]
    };
    let rows = |count, pick: fn(usize) -> usize| generated("a,b,c,d,e,f,y", count, |row| line(pick(row)));
    let warnings = |table: &Table, validation| {
        let prepared = Prepared::new(table, "y", &Options { validation, ..quick() }).unwrap();
        Vec::from_iter(prepared.warnings().iter().map(|it| (it.kind, it.count)))
    };
    for copied in [rows(300, |row| row % 100), rows(300, |row| row / 3)] {
        assert!(accuracy(model(&copied, &quick()).summary().scores.model) < 0.65);
        assert_eq!(warnings(&copied, Validation::Folds), [(WarningKind::CopiedRows, 200)]);
    }
    let overlapping = Validation::Table(rows(50, |row| row + 70).into());
    assert_eq!(warnings(&rows(100, |row| row), overlapping), [(WarningKind::SharedRows, 30)]);

    // Few values repeat by chance, and a shop's rows are no copies if their targets differ.
    let coarse = generated("a,b,y", 400, |row| {
        let [a, b] = [0, 1].map(|at| (10.0 * noise(row, at)) as u32);
        format!("{a},{b},{}", (a + b) % 2)
    });
    let shops = generated("a,b,c,y", 400, |row| {
        format!("{},{},{},{}", noise(row / 4, 0), noise(row / 4, 1), noise(row / 4, 2), noise(row, 3))
    });
    assert_eq!([coarse, shops].map(|table| warnings(&table, Validation::Folds)), [[], []]);
}

#[test]
fn held_out_rows_do_not_shape_the_preprocessing() {
    let line = |row: usize| {
        format!(
            "{},{},{}",
            2000 + row * 7 % 10,
            if row * 7 % 10 < 8 { ["a", "b"][row % 2] } else { "new" },
            noise(row, 0)
        )
    };
    let table = generated("year,kind,y", 100, line);
    let training =
        train(&table, "y", &Options { validation: Validation::Latest("year".into()), ..quick() }).unwrap();
    let (summary, schema) = (training.model.summary(), training.model.schema());
    assert_eq!(
        (summary.rows, summary.scores.rows, &summary.held_out),
        (80, 20, &HeldOut::Latest("year".into()))
    );
    assert!(matches!(&schema.columns[0].kind, Kind::Number(years) if years.range == [2000.0, 2007.0]));
    assert!(training.warnings.iter().any(|it| it.kind == WarningKind::UnseenCategory && it.count == 20));
}

#[test]
fn a_split_by_time_takes_the_type_forced_on_its_column() {
    let table = generated("day,y", 28, |row| match row {
        3 => "soon,0.5".into(),
        _ => format!("2024-02-{},{}", row + 1, noise(row, 0)),
    });
    let options = Options { validation: Validation::Latest("day".into()), ..quick() };
    assert_fails(train(&table, "y", &options), "`soon` is not a date");
    let forced = Options { types: vec![("day".into(), ColumnType::Date)], ..options };
    let prepared = Prepared::new(&table, "y", &forced).unwrap();
    assert!(prepared.warnings().iter().map(|it| (it.kind, it.count)).eq([(WarningKind::Unreadable, 1)]));
}

#[test]
fn the_scores_of_a_validation_table_are_those_of_the_saved_model() {
    let held_out = crossed(50, 5);
    let model = model(
        &crossed(200, 0),
        &Options { validation: Validation::Table(held_out.clone().into()), ..quick() },
    );
    let (stated, measured) = (model.summary().scores.model, model.evaluate(&held_out).unwrap().scores.model);
    assert!((stated.loss() - measured.loss()).abs() < 1e-5, "{stated:?} {measured:?}");
}

#[test]
fn an_earlier_model_lends_its_types() {
    let table = generated("zone,note,y", 60, |row| format!("{},{},{}", row % 4, row % 5, row % 2));
    let types = vec![("zone".into(), ColumnType::Category), ("note".into(), ColumnType::Ignored)];
    let earlier = Prepared::new(&table, "y", &Options { types, ..quick() }).unwrap().schema().clone();
    assert_ne!(earlier, schema(&table));
    let options = Options { like: Some(earlier.clone()), ..quick() };
    assert_eq!(Prepared::new(&table, "y", &options).unwrap().schema(), &earlier);
}

#[test]
fn a_threshold_moves_the_decision_and_is_saved() {
    let table = crossed(100, 0);
    let threshold = Threshold { class: Some("MIXED".into()), probability: 0.05 };
    let bytes = model(&table, &Options { threshold: Some(threshold), ..quick() }).to_bytes();
    let model = TableModel::from_bytes(&bytes).unwrap();
    let predictions: Vec<_> = model.predict(&table).unwrap().iter().collect();
    assert!(predictions.iter().all(|it| (it.label == Some("mixed")) == (it.probabilities[0] >= 0.05)));
    assert!(predictions.iter().any(|it| (0.05..0.5).contains(&it.probabilities[0])));
}

#[test]
fn a_rare_unknown_label_is_a_mistake_and_a_common_one_an_error() {
    let model = model(&generated("x,y", 20, |row| format!("{},{}", row % 2, ["a", "b"][row % 2])), &quick());
    let evaluation = model
        .evaluate(&generated("x,y", 20, |row| format!("0,{}", if row == 0 { "c" } else { "A" })))
        .unwrap();
    assert_eq!(
        (accuracy(evaluation.scores.model), evaluation.warnings[0].kind),
        (0.95, WarningKind::UnseenLabel)
    );
    assert_fails(
        model.evaluate(&read("x,y\n0,a\n1,c\n")),
        "line 3, column `y`: `c` is not one of the model's classes",
    );
    let sparse = generated("x,y", 20, |row| format!("0,{}", if row == 0 { "c" } else { "" }));
    let options = Options { validation: Validation::Table(sparse.into()), ..quick() };
    assert_fails(train(&read("x,y\n0,a\n1,b\n0,a\n"), "y", &options), "`c` is not one of");
}

#[test]
fn stopping_early_still_gives_a_model() {
    let (table, endless) = (crossed(100, 0), Options { epochs: Some(1_000_000), ..quick() });
    let stopped =
        Prepared::new(&table, "y", &endless).unwrap().train(|_| ControlFlow::Break(())).unwrap().model;
    let timed = model(&table, &Options { time_limit: Some(Duration::ZERO), ..endless });
    assert_eq!([&stopped, &timed].map(|model| model.summary().ending), [Ending::Stopped, Ending::TimeLimit]);
    assert_eq!(stopped.predict(&table).unwrap().iter().len(), 100);
}

#[test]
fn importance_ranks_the_columns_that_matter() {
    let table = generated("idle,strong,weak,y", 200, |row| {
        let [idle, strong, weak] = [0, 1, 2].map(|stream| noise(row, stream));
        format!("{idle},{strong},{weak},{}", 3.0 * strong + weak)
    });
    let training = train(&table, "y", &quick()).unwrap();
    let (names, rises): (Vec<_>, Vec<_>) = training.importance().unwrap().into_iter().unzip();
    assert_eq!(names, ["strong", "weak", "idle"]);
    let mixed = generated("gaps,kind,shop,y", 400, |row| {
        let gaps = if row % 7 == 0 { String::new() } else { noise(row, 0).to_string() };
        format!("{gaps},k{},s{},{}", row % 3, row % 80, (row % 3) as f64 + 0.1 * noise(row, 1))
    });
    assert_eq!(train(&mixed, "y", &quick()).unwrap().importance().unwrap()[0].0, "kind");
    // Shuffling a term doubles its variance, and the terms have 9/10, 1/10 and none of the target's.
    assert!(
        rises.iter().zip([1.8, 0.2, 0.0]).all(|(rise, exact)| (rise - exact).abs() < 0.2 * exact + 0.01),
        "{rises:?}"
    );
}
