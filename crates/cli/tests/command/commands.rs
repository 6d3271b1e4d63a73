use serde_json::Value;

use crate::support::*;

#[test]
fn train_evaluate_predict_and_inspect() {
    let folder = Folder::new();
    let (header, rows) = PENGUINS.split_once('\n').unwrap();
    let part = |is_test| {
        rows.lines()
            .enumerate()
            .filter(|(at, _)| (at % 4 == 0) == is_test)
            .fold(header.to_owned(), |text, (_, row)| text + "\n" + row)
    };
    folder.write("test.csv", part(true));

    let trained = folder.pipe(&part(false), "train - --target species --out model");
    assert_has(
        &trained.messages,
        &["Read 258 rows", "island category 3 values", "year number 2007 to 2009", "Saved the model"],
    );
    assert_has(
        &trained.out,
        &["258 rows held out in 6 folds", "baseline (majority)", "balanced accuracy", "recall"],
    );

    let scores: Value = serde_json::from_str(&folder.succeed("evaluate model test.csv --json").out).unwrap();
    assert!(
        scores["accuracy"].as_f64() > Some(0.96) && scores["baseline"]["accuracy"].as_f64() < Some(0.5),
        "{scores}"
    );

    let csv = folder.succeed("predict model test.csv --id species").out;
    let mut lines = csv.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let names = lines.next().unwrap();
    assert_eq!(
        names,
        ["species", "prediction", "probability_Adelie", "probability_Chinstrap", "probability_Gentoo"]
    );
    let of_truth = |row: Vec<&str>| {
        row[names.iter().position(|name| name.ends_with(row[0])).unwrap()].parse::<f64>().unwrap()
    };
    let losses: Vec<f64> = lines.map(|row| -of_truth(row).ln()).collect();
    assert_eq!(scores["rows"], losses.len());
    assert!(
        (losses.iter().sum::<f64>() / losses.len() as f64 - scores["log_loss"].as_f64().unwrap()).abs()
            < 1e-6
    );

    assert_has(
        &folder.succeed("inspect model").out,
        &["sex category", "Adelie, Chinstrap, Gentoo", "64-64", "seed 0", "log loss"],
    );
}

#[test]
fn a_regression_predicts_in_the_units_of_its_target() {
    let folder = Folder::new();
    let trained = folder.succeed(&format!(
        "train --dataset penguins --target body_mass_g --out model --report r.html {QUICK}"
    ));
    assert_has(&trained.messages, &["left out 2 rows with no target"]);
    assert_has(&folder.text("r.html"), &["Residuals", "RMSE"]);
    let csv = folder.pipe(PENGUINS, "predict model -").out;
    let masses: Vec<f64> =
        csv.strip_prefix("prediction\n").unwrap().lines().map(|line| line.parse().unwrap()).collect();
    assert!(masses.len() == 344 && masses.iter().all(|mass| (2500.0..6500.0).contains(mass)));
}

#[test]
fn the_toy_sets_train_and_show_their_regions() {
    let folder = Folder::new();
    for name in ["moons", "circles", "linear"] {
        let out = folder.succeed(&format!("train --dataset {name} --out model --report r.html {QUICK}")).out;
        let accuracy = out.lines().find_map(|line| line.trim().strip_prefix("accuracy")).unwrap();
        assert!(accuracy.split_whitespace().next().unwrap().parse::<f64>().unwrap() > 0.8, "{name}: {out}");
        assert_has(
            &folder.text("r.html"),
            &["Confusion matrix", "Which columns matter", "Decision regions", "Loss curves"],
        );
    }
}

#[test]
fn the_report_keeps_cells_as_text_and_needs_no_other_file() {
    let folder = Folder::new();
    let rows = (0..40).map(|row| format!("{},<img src=x>{},</svg><script>{}\n", row % 7, row % 3, row % 2));
    folder.write("t.csv", format!("<b>x,<i>&amp;,<u>\n{}", rows.collect::<String>()));
    folder.succeed(&format!("train t.csv --target <u> --out model --report r.html {QUICK}"));
    let page = folder.text("r.html");
    assert_has(&page, &["&lt;/svg&gt;&lt;script&gt;1", "&lt;i&gt;&amp;amp;", "Decision regions"]);
    for markup in ["<script", "<img", "<b>", "<i>", "<u>", "<link"] {
        assert!(!page.contains(markup), "{markup}");
    }
    assert_eq!(page.matches("href=").count(), page.matches("href=\"data:").count());
}

#[test]
fn options_reach_the_model() {
    let folder = Folder::new();
    let train = |options: &str| {
        folder.succeed(&format!("train penguins.csv --epochs 2 {options}"));
        folder.succeed("inspect model").out
    };
    let first = "--target sex --out model --ignore island,species --type year=category --layers none --optimizer sgd \
                 --rate 0.2 --seed 7 --threshold female=0.3 --balance-classes";
    let types = ["sex target", "island left out", "species left out", "year category"];
    let shown = train(first);
    assert_has(&shown, &types);
    assert_has(
        &shown,
        &["linear 6 none 0.2", "of 2", "seed 7", "optimizer Sgd", "`female` from 0.3", "balanced"],
    );
    assert!(!folder.succeed("predict model penguins.csv --threshold 0").out.contains("\nfemale"));

    let shown = train("--like model --out model --layers 6,5 --validation penguins.csv");
    assert_has(&shown, &types);
    assert_has(&shown, &["6-5", "333 rows of the validation table"]);
    assert_has(
        &train("--target sex --out model --layers 4 --split-by-group island"),
        &["3 folds, by `island`"],
    );
    assert_has(&train("--target sex --out model --layers 4 --split-by-time year"), &["latest by `year`"]);

    let limited =
        folder.succeed("train --dataset moons --out model --epochs 1000000 --time-limit 50ms --threads 1");
    assert_has(&limited.messages, &["Reached the time limit"]);
}
