//! The project's own commands. Run them as `cargo xtask COMMAND`.

mod bench;
mod conformance;
mod onnx;
mod reproduce;

use std::path::Path;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Command {
    /// Rerun the tutorials and compare them with the published results.
    Reproduce(reproduce::Args),
    /// Check ops, gradients and optimizers against values recorded from TensorFlow.
    Conformance(conformance::Args),
    /// Check ONNX exports with `onnx.checker` and ONNX Runtime.
    Onnx(onnx::Args),
    /// Time training steps, alone or beside TensorFlow, PyTorch and JAX.
    Bench(bench::Args),
}

/// The top of the checkout.
fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

fn main() -> std::process::ExitCode {
    let outcome = match Command::parse() {
        Command::Reproduce(args) => reproduce::run(args),
        Command::Conformance(args) => conformance::run(args),
        Command::Onnx(args) => onnx::run(args),
        Command::Bench(args) => bench::run(args),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            std::process::ExitCode::FAILURE
        },
        |()| std::process::ExitCode::SUCCESS,
    )
}
