//! Products whose left factor is a matrix of windows, read where its elements lie in the images.

use std::ops::Range;

use fearless_simd::Simd;

use super::blanks::Blanks;
use super::scratch::Scratch;
use super::sparse::{self, Right};
use super::view::{Offsets, Target, View};
use super::{dense, transpose_cost};
use crate::program::product_of;
use crate::simd::{lanes, transpose};
use crate::{Number, Reduction, Slide, Windows};

/// The left factor of a convolution.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Convolution {
    /// Every tap must be inside the images, which may have 2³² elements.
    pub windows: Windows,
    /// Each row of the result is the largest over this many windows down and across: a max pool whose
    /// input is never stored. Windows left over at the ends are dropped.
    pub pooled: [usize; 2],
    /// Promises zeros in this many rows at the top and bottom of each image, and columns at its left and right.
    pub padding: [[usize; 2]; 2],
}

/// Offsets into the images. An element is at the sum of one from each list.
pub(crate) struct Layout {
    pub(super) rows: Box<[u32]>,
    pub(super) columns: Box<[u32]>,
    blanks: Option<Blanks>,
    rivals: Box<[u32]>,
    transposed: bool,
}

impl Convolution {
    /// With no pooling, and nothing known of the images.
    pub fn plain(windows: Windows) -> Self {
        Self { windows, pooled: [1; 2], padding: [[0; 2]; 2] }
    }

    /// The first window of each pooled group.
    fn leaders(&self) -> Windows {
        let leading = |slide: Slide, pooled: usize| Slide {
            count: slide.count / pooled,
            stride: slide.stride * pooled,
            ..slide
        };
        let Windows { down, across, .. } = self.windows;
        Windows {
            down: leading(down, self.pooled[0]),
            across: leading(across, self.pooled[1]),
            ..self.windows
        }
    }

    /// The factor's rows and columns, before any transposition.
    pub fn matrix(&self) -> [usize; 2] {
        self.leaders().matrix()
    }

    pub(crate) fn is_pooled(&self) -> bool {
        self.pooled != [1; 2]
    }

    pub(crate) fn layout(&self, transposed: bool) -> Layout {
        let Windows { images, down, across, channels } = self.windows;
        let is_inside = |slide: Slide| slide.margins() == [0; 2];
        assert!(
            self.windows.is_sound() && is_inside(down) && is_inside(across),
            "a window is outside its image"
        );
        assert!(product_of(&self.windows.image_dims()) as u64 <= 1 << 32, "the images are too large");
        assert!(!(transposed && self.is_pooled()), "only rows of windows can be pooled");

        let (line, leaders) = (across.size * channels, self.leaders());
        let strides =
            |of: Windows| [of.down.stride * line, of.across.stride * channels].map(|stride| stride as isize);
        let ([group_y, group_x], [window_y, window_x]) = (strides(leaders), strides(self.windows));
        let windows = [
            (images, (down.size * line) as isize),
            (leaders.down.count, group_y),
            (leaders.across.count, group_x),
        ];
        let [line, pixel] = [line, channels].map(|len| len as isize);
        let taps = [(down.taps, down.step * line), (across.taps, across.step * pixel), (channels, 1)];
        let (windows, taps) = (grid(0, windows), grid(down.offset * line + across.offset * pixel, taps));
        let (rows, columns) = if transposed { (taps, windows) } else { (windows, taps) };
        Layout {
            rows,
            columns,
            transposed,
            blanks: (!transposed && !self.is_pooled())
                .then(|| Blanks::of(self.windows, self.padding))
                .flatten(),
            rivals: grid(0, [(1, 0), (self.pooled[0], window_y), (self.pooled[1], window_x)]),
        }
    }
}

/// The offsets of a box of points in row-major order, from the count and the stride of each axis.
fn grid(start: isize, [layers, rows, columns]: [(usize, isize); 3]) -> Box<[u32]> {
    let along = |start: isize, (count, stride): (usize, isize)| {
        (0..count as isize).map(move |at| start + at * stride)
    };
    let mut offsets = Vec::with_capacity(layers.0 * rows.0 * columns.0);
    for row in along(start, layers).flat_map(|layer| along(layer, rows)) {
        offsets.extend(along(row, columns).map(|offset| offset as u32));
    }
    offsets.into()
}

impl Layout {
    /// `c = a · b`, where `a` is this part of the matrix of windows over `images`.
    ///
    /// # Safety
    /// As for the dense kernel, and `images` must be those that the layout was made for. If it is pooled,
    /// the part must have the whole depth. `c` must fit a scratch tile.
    #[inline(never)]
    pub(super) unsafe fn multiply<S: Simd, T: Number>(
        &self,
        s: S,
        (images, [rows, depth]): (*const T, [Range<usize>; 2]),
        b: View<T>,
        c: Target<T>,
        scratch: Scratch,
    ) {
        let a = View {
            start: images,
            rows: rows.len(),
            columns: depth.len(),
            row_stride: 0,
            column_stride: 0,
            upcoming: 0,
        };
        let blanks = self.blanks.as_ref().map(|blanks| blanks.from(rows.start, depth.start));
        let (rows, depth) = (&self.rows[rows], &self.columns[depth]);
        let turned = (a.transposed(), Offsets { rows: depth, columns: rows });
        // SAFETY: by this function's contract.
        if self.transposed && unsafe { skips_zeros(s, turned, b, c, scratch) } {
            return;
        }
        let left = dense::Left { a, offsets: Some(Offsets { rows, columns: depth }), blanks };
        let other = Target { start: scratch.second_tile(), stride: b.columns };
        let (runs, len) = if c.stride == b.columns { (1, a.rows * b.columns) } else { (a.rows, b.columns) };
        // SAFETY: by this function's contract; `c` is never the second tile.
        unsafe {
            dense::multiply(s, left, b, c, scratch);
            for &rival in &self.rivals[1..] {
                dense::multiply(
                    s,
                    dense::Left { a: View { start: images.add(rival as usize), ..a }, ..left },
                    b,
                    other,
                    scratch,
                );
                s.vectorize(
                    #[inline(always)]
                    || {
                        for run in 0..runs {
                            let best = std::slice::from_raw_parts_mut(c.at(run, 0).start, len);
                            for (best, &other) in
                                best.iter_mut().zip(std::slice::from_raw_parts(other.at(run, 0).start, len))
                            {
                                *best = Reduction::Max.combine(*best, other);
                            }
                        }
                    },
                );
            }
        }
    }
}

/// `c = windowsᵀ · gradient` by the sparse kernel, if that is faster, as it is after ReLU and max pooling.
///
/// # Safety
/// As for `Layout::multiply`.
#[inline(always)]
unsafe fn skips_zeros<S: Simd, T: Number>(
    s: S,
    (windows, offsets): (View<T>, Offsets<'_>),
    gradient: View<T>,
    c: Target<T>,
    scratch: Scratch,
) -> bool {
    let (lanes, sizes @ [taps, _, outputs]) =
        (lanes::<S, T>(), [windows.columns, windows.rows, gradient.columns]);
    let limit = dense::cost(lanes, sizes, false).saturating_sub(transpose_cost(lanes, taps, outputs));
    let (left, right) =
        (gradient.transposed(), (View { column_stride: 1, ..windows }, Right::Gathered(offsets)));
    let turned = Target { start: scratch.second_tile(), stride: taps.next_multiple_of(lanes) };
    // SAFETY: by this function's contract, and the offsets are checked before they are used.
    unsafe {
        let pays =
            offsets.has_whole_vectors(taps, lanes) && sparse::cost_if_below(s, left, right, limit).is_some();
        if pays {
            sparse::multiply(s, left, (windows, right.1), turned, scratch);
            transpose(s, (turned.start, turned.stride), (c.start, c.stride), [outputs, taps]);
        }
        pays
    }
}
