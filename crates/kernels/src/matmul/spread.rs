//! The adjoint of a convolution, for a gradient that is mostly zeros.

use std::ops::Range;

use fearless_simd::Simd;

use super::convolution::Layout;
use super::scratch::{Scratch, TILE_SIDE};
use super::sparse::{self, Right};
use super::view::{Target, View, WIDEST_PANEL};
use crate::simd::{Tail, lanes, load_tail, store_tail};
use crate::split::Split;
use crate::{Convolution, Number, Windows};

/// Multiplies a `windows × depth` matrix by a `depth × taps` one, and adds each element of that matrix
/// of windows to its place in images of zeros.
pub struct Spread {
    pub(crate) windows: Windows,
    pub(crate) depth: usize,
    layout: Layout,
}

impl Spread {
    /// # Panics
    /// Unless every tap is inside the images, which may have 2³² elements.
    pub fn new(windows: Windows, depth: usize) -> Self {
        Self { windows, depth, layout: Convolution::plain(windows).layout(false) }
    }

    fn windows_per_image(&self) -> usize {
        self.windows.down.count * self.windows.across.count
    }

    /// The images of each task. Windows overlap, so threads cannot share one.
    pub(crate) fn tasks(&self) -> Split {
        Split::by_size(self.windows.images, 1, TILE_SIDE / self.windows_per_image())
    }

    /// # Safety
    /// The buffers must have the sizes that the type's doc gives, and nothing else may use these images of `to`.
    #[inline(never)]
    pub(crate) unsafe fn run<S: Simd, T: Number>(
        &self,
        s: S,
        images: Range<usize>,
        [left, right]: [*const T; 2],
        to: *mut T,
    ) {
        let ([count, taps], [_, height, width, channels]) =
            (self.windows.matrix(), self.windows.image_dims());
        let (lanes, scratch, image) = (lanes::<S, T>(), Scratch::of_this_thread(), height * width * channels);
        let (a, b) = (View::row_major(left, [count, self.depth]), View::row_major(right, [self.depth, taps]));
        let first = images.start * self.windows_per_image();
        let (tall, wide) = (
            Split::by_size(images.len() * self.windows_per_image(), 1, TILE_SIDE),
            Split::by_size(taps, lanes, WIDEST_PANEL * lanes),
        );
        // SAFETY: by this function's contract. A block fits a scratch tile, and these images' windows lie within them.
        unsafe {
            to.add(images.start * image).write_bytes(0, images.len() * image);
            for rows in tall.all().map(|rows| first + rows.start..first + rows.end) {
                for columns in wide.all() {
                    let block =
                        Target { start: scratch.tile(), stride: columns.len().next_multiple_of(lanes) };
                    let right = (b.part(0..self.depth, columns.clone()), Right::Packed);
                    sparse::multiply(s, a.part(rows.clone(), 0..self.depth), right, block, scratch);
                    s.vectorize(
                        #[inline(always)]
                        || {
                            // Tap by tap, so that no load has to wait for a store that it overlaps.
                            let mut column = columns.start;
                            while column < columns.end {
                                let tail = Tail::of::<S, T>(
                                    (channels - column % channels).min(columns.end - column),
                                );
                                let (from, to) = (
                                    block.at(0, column - columns.start),
                                    to.add(self.layout.columns[column] as usize),
                                );
                                for (row, &window) in self.layout.rows[rows.clone()].iter().enumerate() {
                                    let to = to.add(window as usize);
                                    store_tail::<S, T>(
                                        to,
                                        load_tail(s, to, tail) + load_tail(s, from.at(row, 0).start, tail),
                                        tail,
                                    );
                                }
                                column += tail.count();
                            }
                        },
                    );
                }
            }
        }
    }
}
