//! Which taps of which windows lie in an image's padding. On small images that is a fifth of them.

use std::ops::Range;

use crate::{Slide, Windows};

/// With fewer channels, a panel that holds only one tap would be too shallow.
const FEWEST_CHANNELS: usize = 64;

pub(super) struct Blanks {
    /// For each window of one image, a bit for each tap that is in the padding.
    taps: Box<[u64]>,
    channels: usize,
}

/// The blanks as one block of the matrix of windows sees them.
#[derive(Clone, Copy)]
pub(super) struct BlockBlanks<'a> {
    blanks: &'a Blanks,
    corner: [usize; 2],
}

impl Blanks {
    /// `None` where skipping them would not pay.
    pub(super) fn of(windows: Windows, [rows, columns]: [[usize; 2]; 2]) -> Option<Self> {
        let Windows { down, across, channels, .. } = windows;
        if channels < FEWEST_CHANNELS
            || down.taps * across.taps > u64::BITS as usize
            || [rows, columns] == [[0; 2]; 2]
        {
            return None;
        }
        let is_blank = |slide: Slide, [before, after]: [usize; 2], window: usize, tap: usize| {
            !(before..slide.size.saturating_sub(after)).contains(&(slide.position(window, tap) as usize))
        };
        let taps_of = |window: usize| {
            let (y, x) = (window / across.count, window % across.count);
            (0..down.taps * across.taps)
                .filter(|tap| {
                    is_blank(down, rows, y, tap / across.taps)
                        || is_blank(across, columns, x, tap % across.taps)
                })
                .map(|tap| 1 << tap)
                .sum()
        };
        let taps: Box<[u64]> = (0..down.count * across.count).map(taps_of).collect();
        let blank: usize = taps.iter().map(|taps| taps.count_ones() as usize).sum();
        (10 * blank > taps.len() * down.taps * across.taps).then_some(Self { taps, channels })
    }

    pub(super) fn from(&self, row: usize, column: usize) -> BlockBlanks<'_> {
        BlockBlanks { blanks: self, corner: [row, column] }
    }
}

impl BlockBlanks<'_> {
    /// The columns of one tap.
    pub(super) fn tap_len(self) -> usize {
        self.blanks.channels
    }

    /// Cuts `0..rows` into runs, and says of each whether these columns of it are all padding.
    pub(super) fn runs(self, rows: usize, columns: Range<usize>, visit: &mut dyn FnMut(Range<usize>, bool)) {
        let [first, last] =
            [columns.start, columns.end - 1].map(|column| (self.corner[1] + column) / self.tap_len());
        let (wanted, taps) = ((u64::MAX >> (63 - last)) & (u64::MAX << first), &self.blanks.taps);
        let (mut start, mut window) = (0, self.corner[0] % taps.len());
        let mut is_blank = taps[window] & wanted == wanted;
        for row in 1..=rows {
            window = if window + 1 == taps.len() { 0 } else { window + 1 };
            if row == rows || is_blank != (taps[window] & wanted == wanted) {
                visit(start..row, is_blank);
                (start, is_blank) = (row, !is_blank);
            }
        }
    }
}
