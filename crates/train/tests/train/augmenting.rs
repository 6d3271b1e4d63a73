use gradflow_datasets::Augmentation;
use gradflow_graph::ndarray::Array2;
use gradflow_graph::{Graph, shape};
use gradflow_nn::{Apply, Dense};
use gradflow_optim::Adam;
use gradflow_train::{Data, Fit, Task, Trainer};

use crate::support::{Outcome, assert_fails};

const SEED: u64 = 7;
const LABELS: [u8; 8] = [0, 1, 1, 0, 1, 0, 0, 1];

fn untrained() -> Outcome<Trainer> {
    let graph = Graph::with_seed(SEED);
    let x = graph.placeholder::<f32>("x", shape![_, 16]);
    Ok(Task::classification(x, (x / 255.0).apply(Dense::new(2))).minimize(Adam::new(0.1))?)
}

fn images() -> Array2<u8> {
    Array2::from_shape_fn((8, 16), |(row, pixel)| (row * 16 + pixel) as u8)
}

fn changes() -> Augmentation {
    Augmentation::of_size(4, 4).shift(1).noise(5.0)
}

#[test]
fn each_epoch_trains_on_new_changes_and_validates_on_the_originals() -> Outcome {
    let (images, mut ours, mut by_hand) = (images(), untrained()?, untrained()?);
    let data = Data::new(&images, LABELS);
    let settings = |epochs| Fit::epochs(epochs).batch_size(3).validation(data.clone());
    // A second `fit` must not repeat the changes of the first.
    ours.fit(data.clone(), settings(1).augment(changes()))?;
    let history = ours.fit(data.clone(), settings(2).augment(changes()))?;

    let mut augmented = changes().apply(&images, SEED)?;
    for epoch in 1..=3 {
        by_hand.fit(Data::new(augmented.epoch(epoch), LABELS), settings(1))?;
    }
    assert_eq!(ours.session.snapshot()?, by_hand.session.snapshot()?);
    assert_eq!(history.last("validation_loss"), Some(ours.evaluate(data)?.loss));
    Ok(())
}

#[test]
fn an_augmented_run_resumes_exactly_and_only_as_itself() -> Outcome {
    let (images, folder) = (images().mapv(f32::from), tempfile::tempdir()?);
    let (data, path) = (|| Data::new(&images, LABELS), folder.path().join("run.safetensors"));
    let settings = |epochs| Fit::epochs(epochs).validation_split(0.25).augment(changes());
    untrained()?.fit(data(), settings(2).checkpoint(&path))?;
    let other = settings(5).augment(changes().flip()).checkpoint(&path);
    assert_fails(untrained()?.fit(data(), other), "flips_across: true");

    let (mut resumed, mut straight) = (untrained()?, untrained()?);
    assert_eq!(resumed.fit(data(), settings(5).checkpoint(&path))?, straight.fit(data(), settings(5))?);
    assert_eq!(resumed.session.snapshot()?, straight.session.snapshot()?);
    Ok(())
}

#[test]
fn features_that_are_not_such_images_are_refused() -> Outcome {
    let once = |changes| Fit::epochs(1).augment(changes);
    let integers = Data::new(images().mapv(i32::from), LABELS);
    assert_fails(untrained()?.fit(integers, once(changes())), "must be u8, f32 or f64");
    let doubles = Data::new(images().mapv(f64::from), LABELS);
    assert_fails(untrained()?.fit(doubles, once(Augmentation::of_size(5, 5))), "but is [8, 16]");
    Ok(())
}
