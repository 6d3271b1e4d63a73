//! The commonest mistakes, against the transcript in `mistakes.txt`.
//!
//! To change a message or add a `$ gradflow` line there, run with `UPDATE_SNAPSHOTS=1` and review the diff.

use crate::support::*;

const TRANSCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/mistakes.txt");

#[test]
#[cfg_attr(not(unix), ignore = "the transcript has Unix's wording of file errors")]
fn messages_say_what_happened_where_and_what_to_do() {
    let folder = Folder::with_model();
    let model = folder.read("model");
    folder.write("sheet.xlsx", b"PK\x03\x04\x14\0");
    folder.write("empty.csv", "");
    folder.write("header.csv", PENGUINS.lines().next().unwrap());
    folder.write("ragged.csv", PENGUINS.replacen("Torgersen,40.3", "Torgersen, south,40.3", 1));
    folder.write("typo.csv", PENGUINS.replacen("39.5", "39..5", 1));
    folder.write("renamed.csv", PENGUINS.replacen("island", "place", 1));
    folder.write("relabelled.csv", PENGUINS.replace("Gentoo", "Gentoo penguin"));
    folder.write("dates.csv", "day,sold\n01/02/2024,5\n02/02/2024,7\n03/02/2024,6\n");
    folder.write("prices.csv", "price;sold\n950;5\n1,250;7\n1,100;6\n");
    folder.write("aligned.txt", "size   sold\n 950      5\n1250      7\n");
    folder.write("half-a-model", &model[..100]);

    let recorded = std::fs::read_to_string(TRANSCRIPT).unwrap();
    let run = |line: &str| {
        let Outcome { code, out, messages } = folder.pipe("", line);
        assert_eq!(out, "", "{line}");
        format!("$ gradflow {line}\n{messages}[exit {}]\n", code.unwrap())
    };
    let transcript = recorded
        .lines()
        .filter_map(|line| line.strip_prefix("$ gradflow "))
        .map(run)
        .collect::<Vec<_>>()
        .join("\n");
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(TRANSCRIPT, &transcript).unwrap();
    } else {
        transcript.split("\n$").zip(recorded.split("\n$")).for_each(|(now, then)| assert_eq!(now, then));
    }
    assert!(!transcript.is_empty() && !transcript.contains("[exit 0]"));
    assert!(
        folder.read("model") == model && folder.text("penguins.csv") == PENGUINS,
        "a failure changed a file"
    );
}
