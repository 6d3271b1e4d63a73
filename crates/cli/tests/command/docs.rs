//! Runs the `gradflow` commands in the `sh` blocks of the READMEs and of `docs/`, a page at a time and in order.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::support::*;

/// The lines that call `gradflow`, with those that continue them.
fn commands(page: &str) -> Vec<String> {
    let blocks = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let lines = blocks.collect::<String>().replace("\\\n", "");
    let calls_it = |line: &&str| line.split(['|', '&', ';']).any(|part| part.trim().starts_with("gradflow "));
    lines.lines().filter(calls_it).map(String::from).collect()
}

/// Stand-ins for the files that the pages take a reader to have.
fn folder_with_houses() -> Folder {
    let houses = |listings: std::ops::Range<usize>, are_sold: bool| {
        let price = |price: String| if are_sold { price } else { String::new() };
        let row = |at: usize| {
            let (area, (town, rate)) = (40 + at * 37 % 90, [("Bern", 9000), ("Thun", 7000)][at % 2]);
            let (month, day, zip) = (1 + at % 12, 1 + at % 28, 3000 + at % 5);
            let price = price(format!(",{}", area * rate));
            format!("L{at},{town},{zip},{area},2024-{month:02}-{day:02},agent {}{price}\n", at % 3)
        };
        format!("listing,town,zip,area,listed,agent{}\n", price(",price".into()))
            + &listings.map(row).collect::<String>()
    };
    let folder = Folder::new();
    folder.write("houses.csv", houses(0..60, true));
    folder.write("sold-since.csv", houses(60..90, true));
    folder.write("for-sale.csv", houses(90..100, false));
    folder
}

#[test]
fn every_command_in_the_docs_succeeds() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let files = |folder| fs::read_dir(root.join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let pages = files(".").chain(files("docs")).chain(files("crates").map(|folder| folder.join("README.md")));
    let programs = PathBuf::from(env!("CARGO_BIN_EXE_gradflow")).with_file_name("");
    let path = env::join_paths([programs].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())));

    let mut ran = Vec::new();
    for page in pages.filter(|page| page.is_file() && page.extension() == Some("md".as_ref())) {
        let folder = folder_with_houses();
        for line in commands(&fs::read_to_string(&page).unwrap()) {
            let mut shell = Command::new("bash");
            shell
                .args(["-eo", "pipefail", "-c", &line])
                .current_dir(folder.path())
                .env("PATH", path.as_ref().unwrap());
            let output = shell.output().unwrap();
            let messages = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{}: {line}\n{messages}", page.display());
            ran.push(line);
        }
    }
    for name in ["train", "evaluate", "predict", "inspect", "export"] {
        assert!(ran.iter().any(|line| line.contains(&format!("gradflow {name} "))), "no page shows `{name}`");
    }
}
