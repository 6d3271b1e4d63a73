//! The colour and name of each class, shared by all the layers of a plot.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Color, Error, Palette, Plot, Result};

pub const MAX_CLASSES: usize = 256;

pub struct Classes {
    styles: BTreeMap<i64, (Color, String)>,
    /// Whether they belong in the legend.
    pub listed: bool,
}

impl Classes {
    pub fn new(present: &BTreeSet<i64>, plot: &Plot) -> Result<Self> {
        // Classes counted from 0 keep their colours when some are absent, as from one frame to the next.
        let counted = present.iter().all(|class| (0..MAX_CLASSES as i64).contains(class));
        let slot = |rank: usize, class: i64| if counted { class as usize } else { rank };
        let names = &plot.class_names;
        let slots = present.last().map_or(0, |&last| slot(present.len() - 1, last) + 1).max(names.len());
        let colors = if let Palette::Colors(colors) = &plot.palette { colors.len() } else { 0 };

        let style = |(rank, &class): (usize, &i64)| {
            let uncovered = |what, given| Error::UncoveredClass { class, what, given };
            let color =
                plot.palette.class(slot(rank, class), slots).ok_or(uncovered("palette's colours", colors))?;
            let name = match names.get(slot(rank, class)) {
                Some(name) => name.clone(),
                None if names.is_empty() => format!("class {class}"),
                None => return Err(uncovered("class names", names.len())),
            };
            Ok((class, (color, name)))
        };
        let styles = present.iter().enumerate().map(style).collect::<Result<_>>()?;
        Ok(Self { styles, listed: !names.is_empty() || (2..=12).contains(&present.len()) })
    }

    pub fn color(&self, class: i64) -> Color {
        self.styles.get(&class).map_or(Color::CLEAR, |(color, _)| *color)
    }

    pub fn iter(&self) -> impl Iterator<Item = (i64, Color, &str)> {
        self.styles.iter().map(|(&class, (color, name))| (class, *color, name.as_str()))
    }
}
