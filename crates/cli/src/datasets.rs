//! Tables to try the command on.

use gradflow_datasets::ToySet;
use gradflow_tabular::{ReadOptions, Reader, Result, Table};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Dataset {
    /// 800 points on two interleaved half circles
    Moons,
    /// 800 points on a circle inside another
    Circles,
    /// 800 points that a line nearly separates
    Linear,
    /// 344 penguins of three species, measured by Kristen Gorman and Palmer Station LTER
    Penguins,
}

impl Dataset {
    /// The table and its usual target.
    pub fn load(self) -> Result<(Table, &'static str)> {
        let points = match self {
            Self::Moons => ToySet::Moons.generate(),
            Self::Circles => ToySet::Circles.generate(),
            Self::Linear => ToySet::Linear.generate(),
            Self::Penguins => {
                let file = &include_bytes!("../data/penguins.csv")[..];
                return Ok((
                    Reader::new(file, "penguins", &ReadOptions::default())?.into_table()?,
                    "species",
                ));
            }
        };
        let rows = points
            .features
            .outer_iter()
            .zip(&points.targets)
            .map(|(at, &class)| [at[0], at[1], class as f64]);
        Ok((Table::from_rows(["x", "y", "class"], rows)?, "class"))
    }
}
