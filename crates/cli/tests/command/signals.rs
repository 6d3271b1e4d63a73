//! Ctrl-C and closed pipes.

use std::io::{BufRead, BufReader, Read};
use std::process::Command;

use crate::support::*;

fn interrupt_training(folder: &Folder) -> String {
    let mut child =
        folder.command("train --dataset moons --out moons.gradflow --epochs 1000000").spawn().unwrap();
    // The columns are printed once the handler is in place.
    let mut messages = BufReader::new(child.stderr.take().unwrap());
    assert!(messages.by_ref().lines().any(|line| line.unwrap().contains("target")));
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    let mut rest = String::new();
    messages.read_to_string(&mut rest).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130), "{rest}");
    rest
}

#[test]
fn an_interrupted_training_is_saved_but_replaces_nothing() {
    let folder = Folder::new();
    assert_has(&interrupt_training(&folder), &["saved the best model so far to moons.gradflow"]);
    assert_has(&folder.succeed("inspect moons.gradflow").out, &["cut short by an interruption"]);

    folder.succeed(&format!("train --dataset penguins --out moons.gradflow {QUICK}"));
    let earlier = folder.read("moons.gradflow");
    assert_has(&interrupt_training(&folder), &["to moons.interrupted.gradflow"]);
    assert!(folder.read("moons.gradflow") == earlier);
    folder.succeed("inspect moons.interrupted.gradflow");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Folder::with_model();
    for line in ["predict model penguins.csv", "evaluate model penguins.csv", "inspect model"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(line).stdout(writer).output().unwrap();
        assert_eq!(
            (output.status.code(), &*String::from_utf8_lossy(&output.stderr)),
            (Some(0), ""),
            "{line}"
        );
    }
}
