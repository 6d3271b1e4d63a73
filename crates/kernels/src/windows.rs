//! Windows that slide over images, and the matrix with a row for each of them.

/// Along one axis, tap `t` of window `w` is at `offset + w * stride + t * step`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the type's doc names the rest")]
pub struct Slide {
    /// The image's size.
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

    /// How far the taps reach before the image, and after it.
    pub fn margins(self) -> [usize; 2] {
        let corners =
            [0, self.count - 1].map(|window| [0, self.taps - 1].map(|tap| self.position(window, tap)));
        let (first, last) = (corners[0][0].min(corners[0][1]), corners[1][0].max(corners[1][1]));
        [-first, last + 1 - self.size as isize].map(|margin| margin.max(0) as usize)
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
}
