//! Pooling and its adjoint, with the channels along the vector lanes.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::simd::{Tail, Vector, lanes, load_tail, prefetch, splat, store_tail};
use crate::split::{Split, per_piece};
use crate::{Number, Slide, Windows};

/// A linear map between images and their windows, whose taps must be side by side.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pool {
    /// The windows. Taps outside the image do not count.
    pub windows: Windows,
    /// Which way the values go.
    pub flow: Flow,
}

/// The direction of a [`Pool`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Flow {
    /// From each window's taps to the window.
    Gather,
    /// From each window back to its taps, adding where windows overlap.
    Spread,
}

/// The part of an image that one window covers.
struct Patch {
    start: usize,
    rows: usize,
    columns: usize,
    line: usize,
    channels: usize,
}

impl Patch {
    /// Visits each tap's offset in the images, in reading order.
    #[inline(always)]
    fn each_tap(&self, mut visit: impl FnMut(usize)) {
        for row in 0..self.rows {
            for column in 0..self.columns {
                visit(self.start + row * self.line + column * self.channels);
            }
        }
    }

    /// In each lane, what `value` gives for the tap where `guide` is first largest, or first NaN.
    #[inline(always)]
    fn at_largest<S: Simd, V: SimdBase<S>>(
        &self,
        guide: impl Fn(usize) -> V,
        mut value: impl FnMut(usize) -> V,
    ) -> V {
        let (mut best, mut picked) = (guide(self.start), value(self.start));
        self.each_tap(
            #[inline(always)]
            |tap| {
                if tap != self.start {
                    let rival = guide(tap);
                    let keeps = best.simd_ge(rival) | best.simd_ne(best);
                    (best, picked) = (keeps.select(best, rival), keeps.select(picked, value(tap)));
                }
            },
        );
        picked
    }
}

#[inline(always)]
fn covered(slide: Slide, window: usize) -> Range<usize> {
    let start = slide.position(window, 0);
    start.max(0) as usize..((start + slide.taps as isize) as usize).min(slide.size)
}

impl Pool {
    /// Whether every window has a tap inside the image, and few enough taps for a float to count.
    pub(crate) fn is_sound(&self) -> bool {
        let fits = |slide: Slide| {
            (slide.step == 1 && slide.taps <= 1 << 12)
                && slide.position(0, slide.taps) > 0
                && slide.position(slide.count - 1, 0) < slide.size as isize
        };
        self.windows.is_sound() && fits(self.windows.down) && fits(self.windows.across)
    }

    /// The images of each task.
    pub(crate) fn tasks(&self) -> Split {
        let [images, height, width, channels] = self.windows.image_dims();
        Split::by_size(images, 1, per_piece(height * width * channels))
    }

    /// Each window stands for the tap where `guide` is largest or, with no guide, for all its taps equally.
    ///
    /// # Safety
    /// The pool must be sound. `guide` and one side must hold `image_dims`, the other side `window_dims`,
    /// and nothing else may use these images of `to`.
    #[inline(never)]
    pub(crate) unsafe fn run<S: Simd, T: Number>(
        &self,
        s: S,
        images: Range<usize>,
        (from, guide, to): (*const T, Option<*const T>, *mut T),
    ) {
        let Windows { down, across, channels, .. } = self.windows;
        let (line, zero) = (across.size * channels, splat(s, T::ZERO));
        let is_partition = [down, across]
            .iter()
            .all(|it| (it.offset, it.stride, it.size) == (0, it.taps, it.count * it.taps));
        let next_windows = down.stride * line;
        // SAFETY: a patch lies within its image, and the tail keeps each vector within a pixel.
        s.vectorize(
            #[inline(always)]
            move || unsafe {
                macro_rules! each_window {
                    (|$patch:ident, $window:ident, $read:ident, $write:ident| $body:expr) => {
                        for image in images {
                            if self.flow == Flow::Spread && !is_partition {
                                to.add(image * down.size * line).write_bytes(0, down.size * line);
                            }
                            for y in 0..down.count {
                                let rows = covered(down, y);
                                for x in 0..across.count {
                                    let (columns, mut channel) = (covered(across, x), 0);
                                    while channel < channels {
                                        let tail = Tail::of::<S, T>(channels - channel);
                                        let start = (image * down.size + rows.start) * line
                                            + columns.start * channels
                                            + channel;
                                        let $patch = Patch {
                                            start,
                                            rows: rows.len(),
                                            columns: columns.len(),
                                            line,
                                            channels,
                                        };
                                        let $window = ((image * down.count + y) * across.count + x)
                                            * channels
                                            + channel;
                                        let $read = std::convert::identity(
                                            #[inline(always)]
                                            |from: *const T, at: usize| {
                                                prefetch(from.wrapping_add(at + next_windows));
                                                load_tail(s, from.add(at), tail)
                                            },
                                        );
                                        let $write = std::convert::identity(
                                            #[inline(always)]
                                            |at: usize, value: Vector<S, T>| {
                                                store_tail::<S, T>(to.add(at), value, tail)
                                            },
                                        );
                                        $body;
                                        channel += lanes::<S, T>();
                                    }
                                }
                            }
                        }
                    };
                }
                macro_rules! shared_among {
                    ($total:expr, $patch:ident) => {
                        T::divide::<S>($total, splat(s, T::from_i32(($patch.rows * $patch.columns) as i32)))
                    };
                }
                match (self.flow, guide) {
                    (Flow::Gather, Some(guide)) => each_window!(|patch, window, read, write| {
                        write(
                            window,
                            patch.at_largest(
                                #[inline(always)]
                                |tap| read(guide, tap),
                                #[inline(always)]
                                |tap| read(from, tap),
                            ),
                        )
                    }),
                    (Flow::Gather, None) => each_window!(|patch, window, read, write| {
                        let mut total = zero;
                        patch.each_tap(
                            #[inline(always)]
                            |tap| total += read(from, tap),
                        );
                        write(window, shared_among!(total, patch))
                    }),
                    (Flow::Spread, Some(guide)) => each_window!(|patch, window, read, write| {
                        let (one, value, mut number) = (splat(s, T::ONE), read(from, window), zero);
                        let winner = patch.at_largest(
                            #[inline(always)]
                            |tap| read(guide, tap),
                            #[inline(always)]
                            |_| {
                                number += one;
                                number
                            },
                        );
                        number = zero;
                        patch.each_tap(
                            #[inline(always)]
                            |tap| {
                                number += one;
                                let share = number.simd_eq(winner).select(value, zero);
                                write(tap, if is_partition { share } else { read(to, tap) + share });
                            },
                        )
                    }),
                    (Flow::Spread, None) => each_window!(|patch, window, read, write| {
                        let share = shared_among!(read(from, window), patch);
                        patch.each_tap(
                            #[inline(always)]
                            |tap| write(tap, if is_partition { share } else { read(to, tap) + share }),
                        )
                    }),
                }
            },
        );
    }
}
