//! Sets up the other libraries in a cache folder, and runs the programs that time or check with them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

/// The Python environments. PyTorch has its own: its CPU-only build comes from conda-forge.
#[derive(Clone, Copy)]
pub enum Environment {
    Pip,
    Conda,
}

pub const PEERS: [(&str, Environment); 5] = [
    ("tensorflow", Environment::Pip),
    ("jax", Environment::Pip),
    ("jax-scan", Environment::Pip),
    ("torch", Environment::Conda),
    ("torch-compile", Environment::Conda),
];

fn check(command: &mut Command) -> Result<Vec<u8>> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", output.status);
    Ok(output.stdout)
}

impl Environment {
    /// Its interpreter, installed first if need be.
    pub fn python(self, cache: &Path) -> Result<PathBuf> {
        let (folder, packages): (_, &[&str]) = match self {
            Self::Pip => ("tensorflow-jax", &["tensorflow-cpu", "jax", "onnx", "onnxruntime"]),
            Self::Conda => ("pytorch", &["pytorch-cpu", "numpy"]),
        };
        let folder = cache.join(folder);
        let (python, installed) = (folder.join("bin/python"), folder.join("installed"));
        if std::fs::read_to_string(&installed).ok() != Some(packages.join(" ")) {
            eprintln!("installing peers in {}", folder.display());
            match self {
                Self::Pip => {
                    check(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
                    check(Command::new(&python).args(["-m", "pip", "install", "--quiet"]).args(packages))?
                }
                Self::Conda => {
                    let create = ["create", "--quiet", "--yes", "-c", "conda-forge", "--prefix"];
                    check(Command::new("micromamba").args(create).arg(&folder).args(packages))
                        .context("PyTorch is installed with micromamba, which must be on the PATH")?
                }
            };
            std::fs::write(installed, packages.join(" "))?;
        }
        Ok(python)
    }
}

/// The program that times tract and rten, built first if need be.
pub fn rust_peers(cache: &Path) -> Result<PathBuf> {
    let (manifest, folder) = (crate::root().join("xtask/peers/rust/Cargo.toml"), cache.join("rust"));
    let build = ["build", "--release", "--locked", "--manifest-path"];
    check(Command::new(env!("CARGO")).args(build).arg(manifest).arg("--target-dir").arg(&folder))?;
    Ok(folder.join("release/rust-peers"))
}

/// Runs one of the scripts in `xtask/peers`, which prints a JSON value a line.
pub fn script<T: DeserializeOwned>(python: &Path, name: &str, args: &[&std::ffi::OsStr]) -> Result<Vec<T>> {
    json_lines(Command::new(python).arg(crate::root().join("xtask/peers").join(name)).args(args))
}

/// What a command prints, a JSON value a line.
pub fn json_lines<T: DeserializeOwned>(command: &mut Command) -> Result<Vec<T>> {
    Ok(serde_json::Deserializer::from_slice(&check(command)?).into_iter().collect::<Result<_, _>>()?)
}
