//! A first look at MNIST: groups of the digits 0 to 9.

use gradflow::Result;
use gradflow::prelude::*;
use gradflow_examples::{MNIST, Output};

/// Draws and returns `count` groups. Group n holds the n-th training example of every digit.
pub fn run(count: usize, out: &mut Output) -> Result<Vec<Samples<u8, u8>>> {
    let Mnist { train, test } = Mnist::load(MNIST)?;
    writeln!(out, "{} training images and {} test images", train.len(), test.len())?;

    let mut rows_of_digit = [const { Vec::new() }; 10];
    for (row, &digit) in train.targets.iter().enumerate() {
        rows_of_digit[usize::from(digit)].push(row);
    }

    let mut groups = Vec::new();
    for n in 0..count {
        let rows: Vec<usize> = rows_of_digit.iter().filter_map(|rows| rows.get(n).copied()).collect();
        writeln!(out, "group {}: rows {rows:?}", n + 1)?;
        let group = train.select(&rows)?;
        plot::image_grid(&group.features, &group.targets)
            .title(format!("Example {} of each digit", n + 1))
            .save(out.file(format!("group-{}.png", n + 1)))?;
        groups.push(group);
    }
    Ok(groups)
}

fn main() -> Result<()> {
    run(3, &mut Output::terminal("mnist-digits")?).map(drop)
}
