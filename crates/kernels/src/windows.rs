//! Windows that slide over images, and the matrix with a row for each of them.

use std::ops::Range;

use fearless_simd::Simd;

use crate::Number;

/// Along one axis, tap `t` of window `w` is at `offset + w * stride + t * step`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the type's doc names the rest")]
pub struct Slide {
    /// The image's size. Taps outside it read 0.
    pub size: usize,
    /// The number of windows.
    pub count: usize,
    pub taps: usize,
    pub offset: isize,
    pub stride: usize,
    pub step: isize,
}

impl Slide {
    /// Where this tap of this window is.
    #[inline(always)]
    pub fn position(self, window: usize, tap: usize) -> isize {
        self.offset + (window * self.stride) as isize + tap as isize * self.step
    }

    #[inline(always)]
    fn inside(self, window: usize, tap: usize) -> Option<usize> {
        Some(self.position(window, tap) as usize).filter(|&position| position < self.size)
    }

    /// The windows that have every tap inside the image.
    fn interior(self) -> Range<usize> {
        let ends = [self.position(0, 0), self.position(0, self.taps - 1)];
        let first_from = |distance: isize| (distance.max(0) as usize).div_ceil(self.stride).min(self.count);
        let start = first_from(-ends[0].min(ends[1]));
        start..first_from(self.size as isize - ends[0].max(ends[1])).max(start)
    }

    /// Whether no size is 0 and no position overflows.
    fn is_sound(self) -> bool {
        let reach = [
            (self.count, self.stride),
            (self.taps, self.step.unsigned_abs()),
            (1, self.offset.unsigned_abs()),
        ];
        [self.size, self.count, self.taps, self.stride].iter().all(|&size| size > 0)
            && reach.iter().all(|&(count, each)| {
                count.checked_mul(each).is_some_and(|far| far < isize::MAX as usize / 4)
            })
    }
}

/// Windows over a buffer of `[images, height, width, channels]`.
///
/// As a matrix it has a row for each window of each image, and a column for each channel of each tap.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the type's doc names each field")]
pub struct Windows {
    pub images: usize,
    pub down: Slide,
    pub across: Slide,
    pub channels: usize,
}

impl Windows {
    /// The sizes of the images.
    pub fn image_dims(&self) -> [usize; 4] {
        [self.images, self.down.size, self.across.size, self.channels]
    }

    /// The sizes of a buffer with a pixel for each window.
    pub fn window_dims(&self) -> [usize; 4] {
        [self.images, self.down.count, self.across.count, self.channels]
    }

    /// The rows and columns of the matrix.
    pub fn matrix(&self) -> [usize; 2] {
        let product = |sizes: [usize; 3]| sizes.into_iter().fold(1, usize::saturating_mul);
        [[self.images, self.down.count, self.across.count], [self.down.taps, self.across.taps, self.channels]]
            .map(product)
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.down.is_sound()
            && self.across.is_sound()
            && self.matrix().iter().all(|size| (1..usize::MAX).contains(size))
    }

    /// Writes out a part of the matrix, with rows `stride` apart.
    ///
    /// # Safety
    /// The windows must be sound, `images` must hold `image_dims`, the ranges must lie within the
    /// matrix, and `to` must hold the part.
    #[inline(never)]
    pub(crate) unsafe fn unfold<S: Simd, T: Number>(
        &self,
        s: S,
        images: *const T,
        [rows, columns]: [Range<usize>; 2],
        (to, stride): (*mut T, usize),
    ) {
        let Self { down, across, channels, .. } = *self;
        let (interior, line) = (across.interior(), across.size * channels);
        let all_pixels = 0..(self.images * down.size * across.size) as isize;
        // Taps side by side in the image are copied as one.
        let (joined, tap_row) = (if across.step == 1 { across.taps } else { 1 }, across.taps * channels);
        let tap_rows = columns.start / tap_row..columns.end.div_ceil(tap_row);
        let is_whole = columns.len() == down.taps * tap_row;
        let (mut row, mut x) = (rows.start, rows.start % across.count);
        let (mut image, mut y) =
            (rows.start / across.count / down.count, rows.start / across.count % down.count);
        // SAFETY: only pixels of the images are read, and only wanted columns of wanted rows written.
        s.vectorize(
            #[inline(always)]
            move || unsafe {
                while row < rows.end {
                    // A row of windows, or what is wanted of it.
                    let all = x..across.count.min(x + rows.end - row);
                    let place = |window: usize| to.add((row - rows.start + window - x) * stride);
                    // Fills some taps of some windows, from where the first one's first tap is, or with zeros.
                    let fill = std::convert::identity(
                        #[inline(always)]
                        |windows: Range<usize>, tap_y: usize, taps: Range<usize>, from: Option<*const T>| {
                            let first = tap_y * tap_row + taps.start * channels;
                            let start = first.max(columns.start);
                            let len = (first + taps.len() * channels).min(columns.end).saturating_sub(start);
                            let to = place(windows.start).wrapping_add(start - columns.start);
                            let from =
                                from.map(|from| (from.wrapping_add(start - first), across.stride * channels));
                            copy_runs(from, (to, stride), [windows.len(), len]);
                        },
                    );
                    for tap_y in tap_rows.clone() {
                        let Some(source) = down.inside(y, tap_y) else {
                            fill(all.clone(), tap_y, 0..across.taps, None);
                            continue;
                        };
                        let left = ((image * down.size + source) * across.size) as isize;
                        let mut tap = 0;
                        while tap < across.taps {
                            let first = left + across.position(all.start, tap);
                            let last = left + across.position(all.end - 1, tap + joined - 1);
                            if all_pixels.contains(&first) && all_pixels.contains(&last) {
                                // Taps past the sides read the rows around, until they are zeroed below.
                                fill(
                                    all.clone(),
                                    tap_y,
                                    tap..tap + joined,
                                    Some(images.add(first as usize * channels)),
                                );
                            } else {
                                let source = images.add((image * down.size + source) * line);
                                for (window, tap) in all
                                    .clone()
                                    .flat_map(|window| (tap..tap + joined).map(move |tap| (window, tap)))
                                {
                                    let from = across.inside(window, tap).map(|x| source.add(x * channels));
                                    fill(window..window + 1, tap_y, tap..tap + 1, from);
                                }
                            }
                            tap += joined;
                        }
                    }
                    for edge in [all.start..interior.start.min(all.end), interior.end.max(all.start)..all.end]
                    {
                        for window in edge {
                            for tap in (0..across.taps).filter(|&tap| across.inside(window, tap).is_none()) {
                                if is_whole {
                                    copy_runs(
                                        None,
                                        (place(window).add(tap * channels), tap_row),
                                        [down.taps, channels],
                                    );
                                } else {
                                    tap_rows.clone().for_each(|tap_y| {
                                        fill(window..window + 1, tap_y, tap..tap + 1, None)
                                    });
                                }
                            }
                        }
                    }
                    (row, x) = (row + all.len(), 0);
                    (image, y) = if y + 1 < down.count { (image, y + 1) } else { (image + 1, 0) };
                }
            },
        );
    }
}

/// Copies `count` runs of `len` elements, or zeroes them. Each side is a start and a stride.
///
/// # Safety
/// The runs must be valid on both sides, and not overlap.
#[inline(always)]
unsafe fn copy_runs<T: Number>(
    from: Option<(*const T, usize)>,
    to: (*mut T, usize),
    [count, len]: [usize; 2],
) {
    // Pieces of a fixed size, the last overlapping the one before, avoid both masks and calls to `memcpy`.
    macro_rules! by_piece {
        ($($piece:literal)*) => {$(if len >= $piece {
            // SAFETY: by this function's contract, since each piece ends within its run.
            let copy = std::convert::identity(#[inline(always)] |run: usize, at: usize| unsafe {
                let piece = match from {
                    Some((from, stride)) => from.add(run * stride + at).cast::<[T; $piece]>().read(),
                    None => [T::ZERO; $piece],
                };
                to.0.add(run * to.1 + at).cast::<[T; $piece]>().write(piece);
            });
            if len == $piece {
                for run in 0..count {
                    copy(run, 0);
                }
            } else {
                for run in 0..count {
                    copy(run, 0);
                    let mut at = $piece;
                    while $piece == 16 && at < len - $piece {
                        copy(run, at);
                        at += $piece;
                    }
                    copy(run, len - $piece);
                }
            }
            return;
        })*};
    }
    by_piece!(16 8 4 2 1);
}
