//! The changes that augmentation makes to one image.

use rand::Rng;

use crate::RandomState;

/// What an image that is augmented holds: `u8`, `f32` or `f64`. Crops and noise are computed in `f32`.
pub trait Pixel: Copy + Default + Send + Sync {
    /// Its value.
    fn level(self) -> f32;

    /// The nearest to `level`.
    fn nearest(level: f32) -> Self;
}

impl Pixel for u8 {
    #[inline]
    fn level(self) -> f32 {
        self.into()
    }

    #[inline]
    fn nearest(level: f32) -> Self {
        // Adding 2²³ leaves the rounded number in the lowest bits. Unlike a cast, this vectorizes.
        (level.clamp(0.0, 255.0) + 8_388_608.0).to_bits() as u8
    }
}

impl Pixel for f32 {
    #[inline]
    fn level(self) -> f32 {
        self
    }

    #[inline]
    fn nearest(level: f32) -> Self {
        level
    }
}

impl Pixel for f64 {
    #[inline]
    fn level(self) -> f32 {
        self as f32
    }

    #[inline]
    fn nearest(level: f32) -> Self {
        level.into()
    }
}

/// The sizes of an image that is stored line by line, with each pixel's channels together.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

/// The memory that [`Layout::stretch`] works in.
#[derive(Default)]
pub(crate) struct Scratch<P> {
    image: Vec<P>,
    blended: Vec<f32>,
    stretched: Vec<f32>,
    taps: Vec<Tap>,
}

/// A place between two neighbours, and how far it is toward the second.
#[derive(Clone, Copy)]
struct Tap {
    first: usize,
    second: usize,
    weight: f32,
}

/// For each of `size` pixels, its place in a stretch that is `share` as long, and `at` 0 to 1 of the way along.
fn taps(size: usize, share: f32, at: f32) -> impl Iterator<Item = Tap> {
    let start = at * (1.0 - share) * size as f32;
    (0..size).map(move |pixel| {
        let place = (start + (pixel as f32 + 0.5) * share - 0.5).max(0.0);
        let first = (place as u32 as usize).min(size - 1);
        Tap { first, second: (first + 1).min(size - 1), weight: place - first as u32 as f32 }
    })
}

#[inline]
fn between(first: f32, second: f32, weight: f32) -> f32 {
    first + (second - first) * weight
}

impl Layout {
    pub fn len(self) -> usize {
        self.height * self.line()
    }

    fn line(self) -> usize {
        self.width * self.channels
    }

    /// A part of the image at the size of the whole, by bilinear interpolation.
    pub fn stretch<'a, P: Pixel>(
        self,
        from: &[P],
        share: f32,
        at: [f32; 2],
        scratch: &'a mut Scratch<P>,
    ) -> &'a [P] {
        let (Scratch { image, blended, stretched, taps: across }, line, channels) =
            (scratch, self.line(), self.channels);
        across.clear();
        for Tap { first, second, weight } in taps(self.width, share, at[1]) {
            let tap = |channel| Tap {
                first: first * channels + channel,
                second: second * channels + channel,
                weight,
            };
            across.extend((0..channels).map(tap));
        }
        blended.clear();
        blended.extend(from.iter().map(|pixel| pixel.level()));
        // Widths first, and only of the lines that the heights will read.
        let down = || taps(self.height, share, at[0]);
        let (top, bottom) = down().fold((self.height, 0), |(top, _), tap| (tap.first.min(top), tap.second));
        stretched.clear();
        for source in blended[top * line..(bottom + 1) * line].chunks_exact(line) {
            stretched
                .extend(across.iter().map(|tap| between(source[tap.first], source[tap.second], tap.weight)));
        }
        blended.clear();
        for Tap { first, second, weight } in down() {
            let [first, second] = [first, second].map(|at| &stretched[(at - top) * line..][..line]);
            blended.extend(first.iter().zip(second).map(|(&first, &second)| between(first, second, weight)));
        }
        image.clear();
        image.extend(blended.iter().map(|&level| P::nearest(level)));
        image
    }

    /// Copies the image this far down and to the right, which is less than its height and width.
    pub fn shift<P: Pixel>(self, from: &[P], [down, right]: [isize; 2], to: &mut [P]) {
        let (line, across) = (self.line(), right * self.channels as isize);
        // One copy moves everything. What wraps from a line into the next is then cleared.
        let distance = down * line as isize + across;
        let (start, kept) = (distance.max(0).unsigned_abs(), to.len() - distance.unsigned_abs());
        to[start..][..kept].copy_from_slice(&from[distance.min(0).unsigned_abs()..][..kept]);
        to[..start].fill(P::default());
        to[start + kept..].fill(P::default());
        let wrapped = if across < 0 { line - across.unsigned_abs()..line } else { 0..across.unsigned_abs() };
        for column in wrapped {
            to[column..].iter_mut().step_by(line).for_each(|pixel| *pixel = P::default());
        }
    }

    pub fn flip<P: Pixel>(self, image: &mut [P], [down, across]: [bool; 2]) {
        // Reversing the whole flips both ways, and reversing the parts again undoes what was not wanted.
        if down {
            image.reverse();
        }
        if down != across {
            image.chunks_exact_mut(self.line()).for_each(<[P]>::reverse);
        }
        if across && self.channels > 1 {
            image.chunks_exact_mut(self.channels).for_each(<[P]>::reverse);
        }
    }
}

/// Normal noise, picked from a table since that is ten times as fast as drawing it.
pub(crate) struct Noise(Box<[f32; Self::LEVELS]>);

impl Noise {
    const LEVELS: usize = 4096;
    const BLOCK: usize = 16;

    /// The table has exactly this standard deviation, and a mean of 0.
    pub fn new(deviation: f64) -> Self {
        let half = RandomState::new(0).standard_normal(Self::LEVELS / 2);
        let scale = deviation / (half.dot(&half) / half.len() as f64).sqrt();
        Self(Box::new(std::array::from_fn(|at| (half[at / 2] * [scale, -scale][at % 2]) as f32)))
    }

    pub fn add<P: Pixel>(&self, image: &mut [P], random: &mut impl Rng) {
        let mut add = |pixels: &mut [P]| {
            let bits: [u64; Self::BLOCK / 4] = std::array::from_fn(|_| random.next_u64());
            let noise: [f32; Self::BLOCK] =
                std::array::from_fn(|at| self.0[(bits[at / 4] >> (at % 4 * 16)) as usize % Self::LEVELS]);
            pixels
                .iter_mut()
                .zip(noise)
                .for_each(|(pixel, noise)| *pixel = P::nearest(pixel.level() + noise));
        };
        let (blocks, rest) = image.as_chunks_mut::<{ Self::BLOCK }>();
        blocks.iter_mut().for_each(|block| add(block));
        add(rest);
    }
}
