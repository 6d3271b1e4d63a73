use std::{cmp::Reverse, collections::HashMap, path::Path, time::Duration};

use crate::{Error, Figure, Result, file};

/// Figures shown one after another, as a GIF that loops. Frames are compressed as they are pushed.
///
/// ```
/// use gradflow_plot::{self as plot, Animation};
///
/// let mut animation = Animation::new();
/// for slope in [0.0, 0.5, 1.0] {
///     animation.push(plot::line([0.0, 1.0], [0.0, slope]).y_range(0.0..=1.0))?;
/// }
/// assert!(animation.to_gif()?.starts_with(b"GIF89a"));
/// # Ok::<(), plot::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "an animation does nothing until it is saved"]
pub struct Animation {
    frames: Vec<gif::Frame<'static>>,
    frame_time: Duration,
    final_pause: Duration,
}

impl Default for Animation {
    fn default() -> Self {
        Self {
            frames: Vec::new(),
            frame_time: Duration::from_millis(100),
            final_pause: Duration::from_millis(1500),
        }
    }
}

impl Animation {
    /// An animation with no frames yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// How long each frame shows; 100 ms by default. GIF viewers keep time in steps of 10 ms, from 20 ms.
    pub fn frame_time(self, frame_time: Duration) -> Self {
        Self { frame_time, ..self }
    }

    /// How much longer the last frame shows before the loop starts again; 1.5 s by default.
    pub fn final_pause(self, final_pause: Duration) -> Self {
        Self { final_pause, ..self }
    }

    /// Renders a [`Plot`](crate::Plot) or a [`Figure`] as the next frame, which must be the size of the first.
    pub fn push(&mut self, frame: impl Into<Figure>) -> Result<()> {
        let canvas = frame.into().paint(1)?;
        let [Ok(width), Ok(height)] = canvas.size.map(u16::try_from) else {
            return Err(Error::setting("size of a GIF", "at most 65535 pixels each way", canvas.size));
        };
        if self.frames.first().is_some_and(|first| (first.width, first.height) != (width, height)) {
            return Err(Error::setting("size of each frame", "that of the first", canvas.size));
        }
        let (palette, indices) = quantize(&canvas.pixels);
        let mut frame = gif::Frame::from_palette_pixels(width, height, indices, palette.as_flattened(), None);
        frame.make_lzw_pre_encoded();
        self.frames.push(frame);
        Ok(())
    }

    /// The bytes of a GIF file.
    pub fn to_gif(&self) -> Result<Vec<u8>> {
        let first = self.frames.first().ok_or(Error::Empty { what: "frames in the animation" })?;
        let mut encoder =
            gif::Encoder::new(Vec::new(), first.width, first.height, &[]).map_err(Error::render)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(Error::render)?;
        for (index, frame) in self.frames.iter().enumerate() {
            let pause = if index + 1 == self.frames.len() { self.final_pause } else { Duration::ZERO };
            let delay =
                (self.frame_time.saturating_add(pause).as_millis() / 10).clamp(2, u16::MAX.into()) as u16;
            encoder
                .write_lzw_pre_encoded_frame(&gif::Frame { delay, ..frame.clone() })
                .map_err(Error::render)?;
        }
        encoder.into_inner().map_err(Error::render)
    }

    /// Writes a file whose name ends in `.gif`, in a folder that must exist.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if !file::has_extension(path, "gif") {
            return Err(Error::Extension { path: path.into(), expected: ".gif" });
        }
        file::write(path, &self.to_gif()?)
    }
}

/// At most 256 colours, and the nearest of them for each pixel.
///
/// The commonest colours are kept exactly, so flat areas do not flicker from frame to frame as they do under
/// a quantizer made for photographs.
fn quantize(pixels: &[[u8; 3]]) -> (Vec<[u8; 3]>, Vec<u8>) {
    let runs = || pixels.chunk_by(PartialEq::eq).map(|run| (run[0], run.len()));
    let mut counts = HashMap::<_, usize>::new();
    runs().for_each(|(color, length)| *counts.entry(color).or_default() += length);
    let mut colors: Vec<_> = counts.into_iter().collect();
    colors.sort_unstable_by_key(|&(color, count)| (Reverse(count), color));

    let difference =
        |a: [u8; 3], b: [u8; 3]| (0..3).map(|at| u32::from(a[at].abs_diff(b[at])).pow(2)).sum::<u32>();
    let mut palette: Vec<[u8; 3]> = Vec::new();
    // The commonest first, then rare colours that nothing chosen resembles, then the shades between.
    for (limit, least_difference) in [(64, 1), (192, 24 * 24), (256, 8 * 8), (256, 1)] {
        for &(color, _) in &colors {
            if palette.len() < limit
                && palette.iter().all(|&kept| difference(kept, color) >= least_difference)
            {
                palette.push(color);
            }
        }
    }

    let nearest =
        |color| (0..palette.len()).min_by_key(|&index| difference(palette[index], color)).unwrap_or(0);
    let index_of: HashMap<_, _> = colors.iter().map(|&(color, _)| (color, nearest(color) as u8)).collect();
    let indices = runs().flat_map(|(color, length)| std::iter::repeat_n(index_of[&color], length)).collect();
    (palette, indices)
}
