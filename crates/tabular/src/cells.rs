//! The cells of one column. Equal texts are mostly stored once, so that each is also parsed once.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

/// A column with more texts than this has few repeats, and indexing them would only miss the cache.
const INDEXED: usize = 1 << 14;
/// With this many, it shows whether a column has next to none.
const TELLING: usize = 1 << 10;

#[derive(Debug, Clone, Default)]
pub(crate) struct Cells {
    texts: String,
    /// Where each entry ends in `texts`. Entries are in the order of their first rows.
    ends: Vec<usize>,
    /// The entry of each row.
    pub(crate) rows: Vec<u32>,
    /// Each indexed entry with its key.
    index: HashTable<(u32, u64)>,
    hasher: DefaultHashBuilder,
}

impl Cells {
    #[inline]
    pub(crate) fn push(&mut self, text: &str) {
        let mut entry = self.ends.len() as u32;
        if self.is_worth_indexing() {
            let (key, is_exact) = self.key(text.as_bytes());
            let (hasher, hash) = (&self.hasher, self.hasher.hash_one(key));
            let is_same = |&(known, other): &(u32, u64)| {
                other == key && (is_exact || self.entry(known as usize) == text)
            };
            match self.index.find(hash, is_same) {
                Some(&(known, _)) => entry = known,
                None => drop(self.index.insert_unique(hash, (entry, key), |&(_, key)| hasher.hash_one(key))),
            }
        }
        if entry as usize == self.ends.len() {
            self.texts.push_str(text);
            self.ends.push(self.texts.len());
        }
        self.rows.push(entry);
    }

    #[inline]
    fn is_worth_indexing(&self) -> bool {
        match (self.ends.len(), self.rows.len()) {
            (..TELLING, _) => true,
            (entries @ ..INDEXED, rows) => entries < rows - rows / 32,
            (entries, rows) => entries < rows / 2,
        }
    }

    /// A short text is its own key, which spares comparing it. The top byte tells the lengths apart.
    #[inline]
    fn key(&self, text: &[u8]) -> (u64, bool) {
        let len = text.len();
        let bytes = match (text.first_chunk(), text.last_chunk()) {
            _ if len >= 8 => return (self.hasher.hash_one(text) | 0xff << 56, false),
            (Some(&first), Some(&last)) => {
                u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << (8 * (len - 4))
            }
            _ if len == 0 => 0,
            _ => u64::from(u32::from_le_bytes([text[0], text[len / 2], text[len - 1], 0])),
        };
        (bytes | (len as u64) << 56, true)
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

    #[cfg(feature = "train")]
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let mut part = Self::default();
        rows.iter().for_each(|&row| part.push(self.text(row)));
        part
    }

    pub(crate) fn first_row(&self, entry: usize) -> usize {
        self.rows.iter().position(|&known| known as usize == entry).unwrap_or(0)
    }

    /// A value for each row, from one for each entry.
    pub(crate) fn spread<T: Copy>(&self, values: &[T]) -> impl Iterator<Item = T> {
        self.rows.iter().map(|&entry| values[entry as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_differ_in_one_byte_or_in_length_stay_apart() {
        let changed = |len: usize| {
            (0..=len).map(move |at| (0..len).map(|i| if i == at { 'a' } else { '\0' }).collect())
        };
        let (texts, mut cells) = ((0..=10).flat_map(changed).collect::<Vec<String>>(), Cells::default());
        texts.iter().chain(&texts).for_each(|text| cells.push(text));
        assert!(cells.entries().eq(&texts));
        assert!((0..2 * texts.len()).all(|row| cells.text(row) == texts[row % texts.len()]));
    }
}
