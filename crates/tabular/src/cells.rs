//! The cells of one column. Equal texts are mostly stored once, so that each is also parsed once.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

/// A column with more texts than this has few repeats, and indexing them would only miss the cache.
const INDEXED: usize = 1 << 14;

#[derive(Debug, Clone, Default)]
pub(crate) struct Cells {
    texts: String,
    /// Where each entry ends in `texts`. Entries are in the order of their first rows.
    ends: Vec<usize>,
    /// The entry of each row.
    pub(crate) rows: Vec<u32>,
    /// Each indexed entry with its hash.
    index: HashTable<(u32, u64)>,
    hasher: DefaultHashBuilder,
}

impl Cells {
    #[inline]
    pub(crate) fn push(&mut self, text: &str) {
        let mut entry = self.ends.len() as u32;
        if self.ends.len() < INDEXED || self.ends.len() < self.rows.len() / 2 {
            let hash = self.hasher.hash_one(text);
            match self.index.find(hash, |&(known, _)| self.entry(known as usize) == text) {
                Some(&(known, _)) => entry = known,
                None => drop(self.index.insert_unique(hash, (entry, hash), |&(_, hash)| hash)),
            }
        }
        if entry as usize == self.ends.len() {
            self.texts.push_str(text);
            self.ends.push(self.texts.len());
        }
        self.rows.push(entry);
    }

    #[inline]
    pub(crate) fn entry(&self, entry: usize) -> &str {
        &self.texts[entry.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[entry]]
    }

    pub(crate) fn text(&self, row: usize) -> &str {
        self.entry(self.rows[row] as usize)
    }

    /// The texts as they were written. The same one may come twice.
    pub(crate) fn entries(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.ends.len()).map(|entry| self.entry(entry))
    }

    /// The number of rows of each entry.
    #[cfg(feature = "train")]
    pub(crate) fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.ends.len()];
        self.rows.iter().for_each(|&entry| counts[entry as usize] += 1);
        counts
    }

    pub(crate) fn first_row(&self, entry: usize) -> usize {
        self.rows.iter().position(|&known| known as usize == entry).unwrap_or(0)
    }

    /// A value for each row, from one for each entry.
    pub(crate) fn spread<T: Copy>(&self, values: &[T]) -> impl Iterator<Item = T> {
        self.rows.iter().map(|&entry| values[entry as usize])
    }
}
