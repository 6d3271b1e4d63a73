//! Saved models. An input is a file's body, which gets a right header and checksum.
#![no_main]

use std::sync::LazyLock;

use gradflow_fuzz::{Outcome, accepted, fixture, sow};
use gradflow_graph::{Expr, Tensor, Values};
use gradflow_runtime::{Model, Port, Session};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

const HEADER_BYTES: usize = 20;
const CHECKSUM_BYTES: usize = 4;
/// A sound model may ask for gigabytes, so one with a larger value is loaded but not run.
const MOST_ELEMENTS: f64 = 20_000.0;

static EVERY_OP: LazyLock<Model> = LazyLock::new(|| {
    Model::from_bytes(&fixture("runtime", "format-1.gradflow").expect("a fixture")).expect("a sound model")
});

fuzz_target!(init: sow(seeds), |body: &[u8]| {
    let Some(model) = load(body) else { return };
    let saved = model.to_bytes();
    assert!(Model::from_bytes(&saved).expect("what is saved loads").to_bytes() == saved);
    for open_size in [2, body.len() % 5] {
        predict(&model, open_size);
    }
});

// Changes to single bytes seldom make another sound graph.
fuzz_mutator!(|body: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    match random.u8(..3) {
        0 => match grafted(&body[..size], &mut random).filter(|grown| grown.len() <= most) {
            Some(grown) => {
                body[..grown.len()].copy_from_slice(&grown);
                grown.len()
            }
            None => fuzzer_mutate(body, size, most),
        },
        1 => {
            change_a_number(&mut body[..size.min(most)], &mut random);
            size.min(most)
        }
        _ => fuzzer_mutate(body, size, most),
    }
});

fn load(body: &[u8]) -> Option<Model> {
    let length = (HEADER_BYTES + body.len() + CHECKSUM_BYTES) as u64;
    let mut file = [b"gradflow\x01\0\0\0", &length.to_le_bytes()[..], body].concat();
    file.extend(crc32fast::hash(&file).to_le_bytes());
    accepted(Model::from_bytes(&file))
}

/// The body of the part of `model` that computes `output`.
fn body_of(model: &Model, output: Expr) -> Option<Vec<u8>> {
    let inputs = model.inputs().iter().map(|input| (input.name.as_str(), input.expr));
    let file = Model::new(&mut Session::new(model.graph()), inputs, [("y", output)]).ok()?.to_bytes();
    Some(file[HEADER_BYTES..file.len() - CHECKSUM_BYTES].to_vec())
}

fn is_small(sizes: impl IntoIterator<Item = f64>) -> bool {
    sizes.into_iter().map(|size| size.max(1.0)).product::<f64>() <= MOST_ELEMENTS
}

fn sample(input: &Port, open_size: usize) -> Option<Tensor> {
    let dims: Vec<_> =
        input.shape.dims().unwrap_or(&[None; 2]).iter().map(|it| it.unwrap_or(open_size)).collect();
    is_small(dims.iter().map(|&size| size as f64)).then_some(())?;
    let elements: Vec<u8> = (1..=dims.iter().product()).map(|at: usize| at as u8 % 2).collect();
    Values::new(&dims, &elements).ok()?.to_tensor(input.dtype).ok()
}

fn predict(model: &Model, open_size: usize) -> Option<()> {
    let samples: Vec<_> =
        model.inputs().iter().map(|input| sample(input, open_size)).collect::<Option<_>>()?;
    let inputs = || model.inputs().iter().zip(&samples);

    let measured = Model::from_bytes(&model.to_bytes()).ok()?;
    let graph = measured.graph();
    let dims: Vec<_> = graph.nodes().iter().map(|node| graph.expr(node.id).dims()).collect();
    let feeds = measured.inputs().iter().zip(&samples).map(|(input, sample)| input.expr.feed(sample));
    let dims = accepted(Session::new(graph).eval(dims, Vec::from_iter(feeds)))?;
    dims.iter().all(|dims| dims.to_vec().is_ok_and(is_small)).then_some(())?;

    let outputs = model.predict(inputs().map(|(input, sample)| (&input.name, sample)), model.outputs());
    for (port, output) in model.outputs().iter().zip(accepted(outputs)?) {
        assert!(port.dtype == output.dtype() && port.shape.admits(output.dims()), "{port} is {output:?}");
    }
    Some(())
}

/// The model with one more op, which reads its output and perhaps other values.
fn grafted(body: &[u8], random: &mut fastrand::Rng) -> Option<Vec<u8>> {
    let (model, ops) = (load(body)?, EVERY_OP.graph().nodes());
    let (graph, values) = (model.graph(), model.graph().nodes());
    (0..10).find_map(|_| {
        let like = random.choice(&ops).filter(|node| !node.inputs.is_empty())?;
        let mut inputs: Vec<_> =
            like.inputs.iter().map(|_| graph.expr(values[random.usize(..values.len())].id)).collect();
        inputs[random.usize(..like.inputs.len())] = model.outputs()[0].expr;
        body_of(&model, graph.add(like.op.clone(), &inputs))
    })
}

/// Replaces eight bytes that look like a size, an axis or a position.
fn change_a_number(body: &mut [u8], random: &mut fastrand::Rng) {
    let is_number = |bytes: &[u8; 8]| (-8..64).contains(&i64::from_le_bytes(*bytes));
    let places: Vec<_> =
        body.array_windows().enumerate().filter(|(_, it)| is_number(it)).map(|it| it.0).collect();
    let Some(at) = random.choice(places) else { return };
    let number = match random.u8(..4) {
        0 => (1i64 << random.u8(..64)).wrapping_sub(random.i64(0..2)),
        _ => random.i64(-3..6),
    };
    body[at..at + 8].copy_from_slice(&number.to_le_bytes());
}

fn seeds() -> Outcome<Vec<Vec<u8>>> {
    let bodies = EVERY_OP.outputs().iter().map(|output| body_of(&EVERY_OP, output.expr));
    Ok(bodies.collect::<Option<_>>().ok_or("an output cannot be saved alone")?)
}
