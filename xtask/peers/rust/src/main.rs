//! Times tract and rten on one export: `rust-peers MODEL INPUT THREADS SIZE...`
//!
//! The input is a file of little-endian f32s. Prints a JSON line for each, as `time_onnxruntime.py` does.

use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tract_linalg::multithread::{Executor, set_default_executor};
use tract_onnx::prelude::*;

const ROUND: Duration = Duration::from_millis(20);
const ROUNDS: usize = 15;

/// The median, over rounds, of the time of a call.
fn microseconds(mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    let (began, mut calls) = (Instant::now(), 0);
    while began.elapsed() < ROUND {
        call()?;
        calls += 1;
    }
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let began = Instant::now();
        (0..calls).try_for_each(|_| call())?;
        rounds.push(began.elapsed().as_secs_f64() * 1e6 / f64::from(calls));
    }
    rounds.sort_by(f64::total_cmp);
    Ok(rounds[ROUNDS / 2])
}

/// Optimized for this very batch size, with its state kept between calls.
fn tract(path: &str, input: &[f32], dims: &[usize], threads: usize) -> Result<(f64, Vec<f32>)> {
    if threads > 1 {
        set_default_executor(Executor::multithread(threads));
    }
    let model = tract_onnx::onnx().with_ignore_output_shapes(true).model_for_path(path)?;
    let plan = model.with_input_fact(0, f32::fact(dims).into())?.into_optimized()?.into_runnable()?;
    let (mut state, input) = (plan.spawn()?, Tensor::from_shape(dims, input)?.into_tvalue());
    let mut call = || state.run(tvec![input.clone()]);
    let output = call()?[0].to_plain_array_view::<f32>()?.iter().copied().collect();
    Ok((microseconds(|| black_box(call()).map(drop))?, output))
}

/// With its weights packed beforehand, and called from inside its pool, which saves waking a thread.
fn rten(path: &str, input: &[f32], dims: &[usize], threads: usize) -> Result<(f64, Vec<f32>)> {
    let model = rten::ModelOptions::with_all_ops().prepack_weights(true).load_file(path)?;
    let pool = Arc::new(rten::ThreadPool::with_num_threads(threads));
    let options = rten::RunOptions::default().with_thread_pool(Some(pool.clone()));
    let input = rten::ValueView::from_shape(dims, input)?;
    pool.run(|| {
        let call = || anyhow::Ok(model.run_one(input.clone().into(), Some(options.clone()))?);
        let (_, output) = call()?.into_shape_vec::<f32, 2>()?;
        Ok((microseconds(|| black_box(call()).map(drop))?, output))
    })
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [path, input, threads, dims @ ..] = &args[..] else { bail!("usage: MODEL INPUT THREADS SIZE...") };
    let dims = dims.iter().map(|size| size.parse()).collect::<Result<Vec<usize>, _>>()?;
    let bytes = std::fs::read(input).with_context(|| input.clone())?;
    let input: Vec<f32> = bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    for (peer, time) in [("tract", tract as fn(_, _, _, _) -> _), ("rten", rten)] {
        let (microseconds, output) = time(path, &input, &dims, threads.parse()?).context(peer)?;
        println!("{}", serde_json::json!({ "peer": peer, "microseconds": microseconds, "output": output }));
    }
    Ok(())
}
