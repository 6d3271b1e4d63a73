use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const PENGUINS: &str = include_str!("../../data/penguins.csv");
/// One small family, for tests that are not about the recipe.
pub const QUICK: &str = "--layers 8 --epochs 4 --rate 0.03";

/// A folder to run in, which starts with `penguins.csv`.
pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub out: String,
    pub messages: String,
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("penguins.csv", PENGUINS);
        folder
    }

    /// Also with `model`, a quick one of the species.
    pub fn with_model() -> Self {
        let folder = Self::new();
        folder.succeed(&format!("train penguins.csv --target species --out model {QUICK}"));
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path().join(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path().join(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gradflow"));
        command.args(line.split_whitespace()).current_dir(self.path()).env("NO_COLOR", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `input` must fit a pipe's buffer.
    pub fn pipe(&self, input: &str, line: &str) -> Outcome {
        let mut child = self.command(line).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [out, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code(), out, messages }
    }

    #[track_caller]
    pub fn succeed(&self, line: &str) -> Outcome {
        let outcome = self.pipe("", line);
        assert_eq!(outcome.code, Some(0), "{line}: {}", outcome.messages);
        outcome
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ");
    parts.iter().for_each(|part| assert!(spaced.contains(part), "`{part}` is not in:\n{text}"));
}
