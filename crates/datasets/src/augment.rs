//! Random changes to images, fresh for each epoch.

use ndarray::{Array, AsArray, CowArray, Dimension};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;

use crate::Result;
use crate::error::{require, require_non_negative};
use crate::pixels::{Layout, Noise, Pixel};

/// Random changes that leave an image's size and meaning as they are.
///
/// They are applied in the order crop, flip, shift, noise, and drawn anew for each image in each epoch.
///
/// ```
/// use gradflow_datasets::{Augmentation, ndarray::Array2};
///
/// let digits = Array2::<u8>::ones((100, 784));
/// let mut augmented = Augmentation::of_size(28, 28).shift(2).noise(8.0).apply(&digits, 0)?;
/// let first = augmented.epoch(0).clone();
/// assert!(first.dim() == digits.dim() && first != augmented.epoch(1));
/// # Ok::<(), gradflow_datasets::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use = "it changes no image until `apply` or `Fit::augment`"]
pub struct Augmentation {
    height: usize,
    width: usize,
    shift: usize,
    flips_across: bool,
    flips_down: bool,
    crop: f64,
    noise: f64,
}

impl Augmentation {
    /// No change yet, for images of this size: `[rows, height, width]`, the same with channels last, or
    /// either with each row flattened.
    pub fn of_size(height: usize, width: usize) -> Self {
        Self { height, width, shift: 0, flips_across: false, flips_down: false, crop: 1.0, noise: 0.0 }
    }

    /// Moves each image by up to this many whole pixels, down or up and left or right. Zeros fill the gap.
    pub fn shift(self, pixels: usize) -> Self {
        Self { shift: pixels, ..self }
    }

    /// Swaps left and right in half of the images.
    pub fn flip(self) -> Self {
        Self { flips_across: true, ..self }
    }

    /// Swaps top and bottom in half of the images.
    pub fn flip_vertically(self) -> Self {
        Self { flips_down: true, ..self }
    }

    /// Cuts out a part whose sides are from this share to all of the image's, and stretches it back to size.
    pub fn crop(self, least_share: f64) -> Self {
        Self { crop: least_share, ..self }
    }

    /// Adds normal noise with this standard deviation, in the pixels' own units. A `u8` saturates.
    pub fn noise(self, deviation: f64) -> Self {
        Self { noise: deviation, ..self }
    }

    /// Checks the settings against the images, and makes room for one changed copy of them.
    pub fn apply<'a, P: Pixel + 'a, D: Dimension>(
        self,
        images: impl AsArray<'a, P, D>,
        seed: u64,
    ) -> Result<Augmented<'a, P, D>> {
        let images = images.into();
        let layout = self.layout(images.shape())?;
        // A sequence is an image of one line, which can still move along it.
        let longest = self.height.max(self.width);
        require(self.shift < longest, "the shift", format_args!("below {longest} pixels"), self.shift)?;
        require(self.crop > 0.0 && self.crop <= 1.0, "the crop's share", "above 0 and at most 1", self.crop)?;
        require_non_negative("the noise", self.noise)?;

        let changed = Array::from_elem(images.raw_dim(), P::default());
        let originals = match images.is_standard_layout() {
            true => images.into(),
            false => images.as_standard_layout().into_owned().into(),
        };
        let noise = (self.noise > 0.0).then(|| Noise::new(self.noise));
        Ok(Augmented { settings: self, layout, noise, seed, originals, changed })
    }

    fn layout(self, shape: &[usize]) -> Result<Layout> {
        let Self { height, width, .. } = self;
        let channels = match *shape {
            [_, len] => {
                height.checked_mul(width).filter(|&area| area > 0 && len % area == 0).map(|area| len / area)
            }
            [_, down, across] => ([down, across] == [height, width]).then_some(1),
            [_, down, across, channels] => ([down, across] == [height, width]).then_some(channels),
            _ => None,
        };
        let layout = Layout { height, width, channels: channels.unwrap_or(0) };
        let expected =
            format_args!("[rows, {height}, {width}], with or without channels last, or that flattened");
        require(
            channels.is_some() && layout.len() > 0,
            "the images' shape",
            expected,
            format_args!("{shape:?}"),
        )?;
        Ok(layout)
    }
}

/// Images that [`Augmentation::apply`] has prepared, with a different copy for each epoch.
pub struct Augmented<'a, P, D> {
    settings: Augmentation,
    layout: Layout,
    noise: Option<Noise>,
    seed: u64,
    originals: CowArray<'a, P, D>,
    changed: Array<P, D>,
}

impl<P: Pixel, D: Dimension> Augmented<'_, P, D> {
    /// The rows in their own order, as changed for this epoch, on the current rayon pool.
    ///
    /// An image's changes follow from the seed, the epoch and its row alone.
    pub fn epoch(&mut self, epoch: usize) -> &Array<P, D> {
        const IN_ORDER: &str = "`apply` laid both arrays out row by row";
        let mixed = |key: u64| Random::seed_from_u64(key).next_u64();
        let key = mixed(mixed(self.seed) ^ epoch as u64);
        let (settings, layout, noise) = (self.settings, self.layout, self.noise.as_ref());
        let originals = self.originals.as_slice().expect(IN_ORDER).par_chunks(layout.len());
        let changed = self.changed.as_slice_mut().expect(IN_ORDER).par_chunks_mut(layout.len());
        originals.zip(changed).enumerate().for_each_init(Default::default, |scratch, (row, (from, to))| {
            let random = &mut Random::seed_from_u64(key ^ row as u64);
            let mut image = from;
            if settings.crop < 1.0 {
                let share = random.random_range(settings.crop..=1.0) as f32;
                image = layout.stretch(from, share, [random.random(), random.random()], scratch);
            }
            let reach = |side: usize| settings.shift.min(side - 1) as i64;
            let by =
                [layout.height, layout.width].map(|side| random.random_range(-reach(side)..=reach(side)));
            let flips =
                [settings.flips_down, settings.flips_across].map(|may| random.random::<bool>() && may);
            layout.shift(image, by.map(|by| by as isize), to);
            layout.flip(to, flips);
            if let Some(noise) = noise {
                noise.add(to, random);
            }
        });
        &self.changed
    }
}
