use std::sync::OnceLock;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::ColumnType;
use crate::cell::text::{code_key, is_gap_marker, trim, truth, word_key};

/// The values of a column of categories, or the classes of a target.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Categories {
    /// Which texts are the same value.
    pub matching: Matching,
    /// A feature's are in order of how common they are.
    pub levels: Vec<Level>,
    #[serde(skip)]
    index: OnceLock<HashMap<String, usize>>,
}

/// One category.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Level {
    /// Its commonest spelling, trimmed. It is empty for the level of missing values.
    pub name: String,
    /// Every way in which the training table wrote it, untrimmed.
    pub spellings: Vec<String>,
    /// Its training rows.
    pub rows: usize,
}

/// Which texts are the same category. Spaces, Unicode forms and `1` against `1.0` never matter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Matching {
    /// Letter case matters.
    Codes,
    /// Neither letter case nor a closing full stop matters.
    Words,
    /// Also, `true`, `t`, `yes`, `y` and `1` are one value, and their opposites another.
    Truths,
}

impl Matching {
    pub(super) fn column_type(self) -> ColumnType {
        match self {
            Self::Codes => ColumnType::Code,
            Self::Words => ColumnType::Category,
            Self::Truths => ColumnType::Boolean,
        }
    }

    pub(crate) fn key(self, text: &str) -> String {
        match self {
            Self::Codes => code_key(text).into(),
            Self::Words => word_key(text),
            Self::Truths => {
                let key = word_key(text);
                truth(&key).map_or(key, |truth| u8::from(truth).to_string())
            }
        }
    }
}

impl Categories {
    #[cfg(feature = "train")]
    pub(crate) fn new(matching: Matching, levels: Vec<Level>) -> Self {
        Self { matching, levels, index: OnceLock::new() }
    }

    /// The position of the level that `text` spells.
    pub fn position(&self, text: &str) -> Option<usize> {
        let (index, text) = (self.index.get_or_init(|| self.build_index()), trim(text));
        let found = index.get(text).or_else(|| index.get(&self.matching.key(text)));
        found.or_else(|| index.get("").filter(|_| is_gap_marker(text))).copied()
    }

    fn build_index(&self) -> HashMap<String, usize> {
        let levels = || self.levels.iter().zip(0..);
        let keys = levels().map(|(level, at)| (self.matching.key(&level.name), at));
        let spelled =
            levels().flat_map(|(level, at)| level.spellings.iter().map(move |it| (trim(it).into(), at)));
        keys.chain(spelled).collect()
    }
}

impl PartialEq for Categories {
    fn eq(&self, other: &Self) -> bool {
        (self.matching, &self.levels) == (other.matching, &other.levels)
    }
}
