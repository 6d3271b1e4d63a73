//! What a user reads after each of the commonest mistakes, against `messages.txt`.
//!
//! After a change of wording, run with `UPDATE_SNAPSHOTS=1` and read the difference. Each message should say
//! what happened, where, and what to do.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;

use gradflow::datasets::{StandardScaler, ToySet, one_hot};
use gradflow::ndarray::{Array2, Array3, array};
use gradflow::nn::copy_weights;
use gradflow::prelude::*;

use crate::support::Outcome;

type Reports = Vec<(&'static str, String)>;

/// Runs each mistake as the body of a `main` that returns any error, and keeps what Rust would print.
macro_rules! mistakes {
    ($reports:ident, $($title:literal: $mistake:expr;)*) => {$(
        let mut main = || -> Result<(), Box<dyn Error>> { Ok($mistake.map(drop)?) };
        let Err(error) = (&mut main as &mut dyn FnMut() -> _)() else { panic!("no error for: {}", $title) };
        $reports.push(($title, format!("Error: {error:?}")));
    )*};
}

fn building(reports: &mut Reports) {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let classes = graph.placeholder::<i32>("classes", shape![_]);
    let one_hot = graph.placeholder::<f32>("one_hot", shape![_, 3]);
    let y = graph.placeholder::<f32>("y", shape![_]);
    let w = graph.variable::<f32>("w", [[0; 2]; 3]);
    let (layer, other) = (Dense::new(3), Graph::new());
    let (logits, column) = (x.apply(&layer), x.apply(Dense::new(1)));
    let squashing = Sequential::new().then(Dense::new(3)).map(Expr::softmax);
    let dropped = || Graph::new().placeholder::<f32>("x", []);
    let adam = Adam::new(0.1);
    mistakes! { reports,
        "Weights the wrong way round": x.matmul(w).check();
        "Shapes that do not broadcast": (x + logits).check();
        "Floats with integers": (y * classes).check();
        "The mean of bools": y.greater(0).mean().check();
        "Axes counted from 1": x.sum_over(2).check();
        "A reshape that does not fit": w.reshape([4, 2]).check();
        "take_along with one index a row": logits.take_along(classes, 1).check();
        "A layer on an input of unknown width": y.apply(Dense::new(3)).check();
        "One layer on inputs of two widths": logits.apply(&layer).check();
        "Float ids for an embedding": y.apply(Embedding::new(10, 4)).check();
        "A dropout rate in percent": x.apply(Dropout::rate(20.0)).check();
        "Flat targets for a column of predictions": column.mse(y).check();
        "One-hot labels for the sparse loss": logits.sparse_softmax_cross_entropy(one_hot).check();
        "Class numbers for the one-hot loss": logits.softmax_cross_entropy(classes).check();
        "Probabilities as logits": logits.softmax().sparse_softmax_cross_entropy(classes).check();
        "The same, for two classes": column.sigmoid().sigmoid_cross_entropy(y.expand_dims(1)).check();
        "The same, inside a Sequential": Task::classification(x, x.apply(&squashing)).minimize(adam.clone());
        "Logits as probabilities": logits.cross_entropy(one_hot).check();
        "A softmax over one logit": column.sparse_softmax_cross_entropy(classes).check();
        "A loss without its mean": adam.minimize(logits.softmax_cross_entropy(one_hot));
        "Accuracy as the loss": adam.minimize(logits.accuracy(classes));
        "A loss with no variable": adam.minimize(x.mean());
        "A negative learning rate": Adam::new(-0.1).minimize(logits.mean());
        "A target network that was never applied": copy_weights(layer.variables(), Dense::new(3).variables());
        "Expressions of two graphs": (x + other.placeholder::<f32>("z", [])).check();
        "An expression that outlived its graph": dropped().check();
    }
}

fn running(reports: &mut Reports) {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 4]);
    let classes = graph.placeholder::<i32>("classes", shape![_]);
    let one_hot = graph.placeholder::<f32>("one_hot", shape![_, 3]);
    let fixed = graph.placeholder::<f32>("fixed", [32, 4]);
    let logits = x.apply(Dense::new(3));
    let loss = logits.sparse_softmax_cross_entropy(classes).mean();
    let vectors = classes.apply(Embedding::new(10, 4));
    let (mut session, rows, epoch) = (Session::new(&graph), x.feed([[0; 4]; 2]), Epoch::batches_of(2));
    let with_labels = |labels: Values<'static>| [rows.clone(), classes.feed(labels)];
    mistakes! { reports,
        "A forgotten feed": session.run(loss, [rows.clone()]);
        "One placeholder fed twice": session.run(loss, [rows.clone(), rows.clone()]);
        "Too few columns": session.run(logits, [x.feed([[0; 3]; 2])]);
        "One sample without the axis of rows": session.run(logits, [x.feed([0; 4])]);
        "Samples in columns": session.run(logits, [x.feed([[0; 9]; 4])]);
        "Images that are not flattened": session.run(logits, [x.feed(Array3::<u8>::zeros((9, 2, 2)))]);
        "A fixed batch size and a short batch": session.run(fixed, [fixed.feed([[0; 4]; 7])]);
        "One-hot rows fed as class numbers": session.run(loss, with_labels([[1, 0, 0], [0, 0, 1]].into()));
        "Class numbers fed as one-hot rows": session.run(one_hot, [one_hot.feed([0, 2])]);
        "Labels counted from 1": session.run(loss, with_labels([1, 3].into()));
        "A fraction as a label": session.run(loss, with_labels([0.0, 1.5].into()));
        "More labels than rows": session.run(loss, with_labels([0, 1, 2].into()));
        "The same, in an epoch": session.run_epoch(loss, with_labels([0, 1, 2].into()), &epoch);
        "An id past the table": session.run(vectors, [classes.feed([3, 10])]);
        "A misspelled variable": session.get("dense/weight");
        "Weights set the wrong way round": session.set("dense/weights", [[0; 4]; 3]);
        "One number from a matrix": session.eval(logits, [rows.clone()])?.item::<f32>();
        "A view of the wrong type": session.eval(logits, [rows.clone()])?.view::<f64>();
        "Too few values for a shape": Values::new(&[2, 3], &[0.0; 5]);
        "Rows of different lengths": Values::from_rows(&[vec![1, 2], vec![3]]);
    }
}

fn training_and_serving(reports: &mut Reports, folder: &Path) -> Outcome {
    let (graph, points) = (Graph::new(), ToySet::Moons.generate());
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    let mut trainer = Task::classification(x, x.apply(Dense::new(2))).minimize(Adam::new(0.1))?;
    let mut hasty = Task::regression(x, x.apply(Dense::new(1))).minimize(GradientDescent::new(1e30))?;
    let (model, once) = (trainer.model()?, || Fit::epochs(1).quiet());
    let (features, encoded) = (&points.features, points.clone().with_one_hot_targets(2)?);
    let keras_name = || once().validation_split(0.2).callback(EarlyStopping::patience(2).monitor("val_loss"));
    let weights = folder.join("weights.safetensors");
    trainer.save_weights(&weights)?;
    mistakes! { reports,
        "Fewer targets than rows": trainer.fit(Data::new(features, [0, 1]), once());
        "One-hot targets for a classification": trainer.fit(&encoded, once());
        "Labels of -1 and 1": trainer.fit(Data::new([[0, 0], [1, 1]], [1, -1]), once());
        "No targets": trainer.fit(Data::unlabelled(features), once());
        "A validation share in percent": trainer.fit(&points, once().validation_split(20.0));
        "A series that does not exist": trainer.fit(&points, keras_name());
        "A missing value in the data": trainer.fit(Data::new([[0.0, 1.0], [f32::NAN, 1.0]], [0, 1]), once());
        "A learning rate far too high": hasty.fit(&points, once());
        "Predicting from other columns": trainer.predict(Array2::<f32>::zeros((1000, 3)));
        "Logits for a metric of probabilities": metrics::log_loss([0, 1], [[2.0, -1.0], [0.5, 3.0]]);
        "A wrong input name": model.predict([("input", [[0, 0]])], "output");
        "A wrong output name": model.predict([("x", [[0, 0]])], "probabilities");
        "Saving into a missing folder": model.save(folder.join("missing/model.gradflow"));
        "Loading a missing model": Model::load(folder.join("missing.gradflow"));
        "Loading weights as a model": Model::load(&weights);
        "Loading missing weights": WeightFile::read(folder.join("missing.safetensors"));
    }
    Ok(())
}

fn data_and_plots(reports: &mut Reports, folder: &Path) {
    let (points, line) = (ToySet::Moons.generate(), || plot::line([1, 2], [3, 4]));
    mistakes! { reports,
        "MNIST from a missing folder": Mnist::load(folder.join("missing"));
        "MNIST from another folder": Mnist::load(folder);
        "An unknown toy set": "moon".parse::<ToySet>();
        "A test share in percent": points.split_shuffled(20.0, 0);
        "One-hot with too few classes": one_hot(&[1, 2, 3], 3);
        "Scaling other columns": StandardScaler::fit(&points.features)?.transform(&array![[1.0]]);
        "A line with more x than y": plot::line([1, 2, 3], [3, 4]).to_svg();
        "A scatter of three columns": plot::scatter([[1, 2, 3]], [0]).to_svg();
        "A figure as JPEG": line().save(folder.join("figure.jpg"));
        "A figure into a missing folder": line().save(folder.join("missing/figure.svg"));
    }
}

/// Puts the blamed line's code in place of its number, so that the snapshot shows what is blamed and does
/// not change when lines move. A mistake's own line is `HERE`.
fn with_code_for_places(message: &str, title: &str) -> String {
    let mut parts = message.split(concat!(file!(), ":"));
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |text, part| {
        let (line, rest) = part.split_at(part.find(|c: char| !c.is_ascii_digit()).unwrap_or(part.len()));
        let code = include_str!("messages.rs").lines().nth(line.parse::<usize>().unwrap() - 1).unwrap();
        match code.split_once(" = ") {
            _ if code.contains(title) => format!("{text}HERE{rest}"),
            Some((binding, _)) => format!("{text}<{}>{rest}", binding.trim()),
            None => format!("{text}<{}>{rest}", code.trim()),
        }
    })
}

#[test]
#[cfg_attr(not(unix), ignore = "the snapshot has Unix paths and system messages")]
fn each_common_mistake_says_what_happened_where_and_what_to_do() -> Outcome {
    let (mut reports, folder) = (Reports::new(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("messages"));
    std::fs::create_dir_all(&folder)?;
    building(&mut reports);
    running(&mut reports);
    training_and_serving(&mut reports, &folder)?;
    data_and_plots(&mut reports, &folder);

    let mut text = String::new();
    for (title, message) in reports {
        let message = with_code_for_places(&message, title).replace(folder.to_str().unwrap(), "FOLDER");
        assert!(!message.contains(".rs:"), "`{title}` blames a line of the library: {message}");
        writeln!(text, "# {title}\n{message}\n").unwrap();
    }
    let snapshot = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engine/messages.txt");
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(snapshot, &text)?;
    }
    let expected = std::fs::read_to_string(snapshot)?;
    for (got, expected) in text.split("\n\n").zip(expected.split("\n\n")) {
        assert_eq!(got, expected, "to accept the new message, run with UPDATE_SNAPSHOTS=1");
    }
    assert_eq!(text.len(), expected.len(), "the snapshot has other mistakes; run with UPDATE_SNAPSHOTS=1");
    Ok(())
}
