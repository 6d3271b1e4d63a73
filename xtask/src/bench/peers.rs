//! Sets up TensorFlow, JAX and PyTorch in a cache folder, and runs the scripts that time them.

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
        let folder = cache.join(match self {
            Self::Pip => "tensorflow-jax",
            Self::Conda => "pytorch",
        });
        let (python, ready) = (folder.join("bin/python"), folder.join("installed"));
        if !ready.exists() {
            eprintln!("installing peers in {}", folder.display());
            match self {
                Self::Pip => {
                    check(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
                    check(Command::new(&python).args([
                        "-m",
                        "pip",
                        "install",
                        "--quiet",
                        "tensorflow-cpu",
                        "jax",
                    ]))?
                }
                Self::Conda => {
                    let packages = ["-c", "conda-forge", "pytorch-cpu", "numpy"];
                    check(
                        Command::new("micromamba")
                            .args(["create", "--quiet", "--yes", "--prefix"])
                            .arg(&folder)
                            .args(packages),
                    )
                    .context("PyTorch is installed with micromamba, which must be on the PATH")?
                }
            };
            std::fs::write(ready, "")?;
        }
        Ok(python)
    }
}

/// Runs one of the scripts in `xtask/peers`, which prints a JSON value a line.
pub fn script<T: DeserializeOwned>(python: &Path, name: &str, args: &[&std::ffi::OsStr]) -> Result<Vec<T>> {
    let printed = check(Command::new(python).arg(crate::root().join("xtask/peers").join(name)).args(args))?;
    Ok(serde_json::Deserializer::from_slice(&printed).into_iter().collect::<Result<_, _>>()?)
}
