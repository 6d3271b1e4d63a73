//! One file's pixels, as a viewer shows them.

use std::io::{BufRead, Cursor, Seek};
use std::path::Path;

use image::imageops::{FilterType, resize};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgba};

use super::{Channels, MAX_IMAGE_PIXELS};
use crate::FileProblem;

const WHITE: f32 = u16::MAX as f32;

pub(super) struct Header {
    /// The height and the width, once it is upright.
    pub size: [usize; 2],
    pub channels: Channels,
}

fn problem(error: ImageError) -> FileProblem {
    match error {
        ImageError::IoError(error) => error.into(),
        other => FileProblem::Malformed(other.to_string()),
    }
}

fn is_supported(format: Option<ImageFormat>) -> bool {
    matches!(format, Some(ImageFormat::Png | ImageFormat::Jpeg))
}

pub(super) fn looks_like_an_image(path: &Path) -> bool {
    ImageReader::open(path)
        .and_then(ImageReader::with_guessed_format)
        .is_ok_and(|file| is_supported(file.format()))
}

/// The contents decide the format, since files are often misnamed.
fn decoder<'a>(contents: impl BufRead + Seek + 'a) -> Result<impl ImageDecoder + 'a, FileProblem> {
    let reader = ImageReader::new(contents).with_guessed_format()?;
    if !is_supported(reader.format()) {
        return Err(FileProblem::Malformed("it is neither a PNG nor a JPEG; convert or remove it".into()));
    }
    let decoder = reader.into_decoder().map_err(problem)?;
    match decoder.dimensions() {
        (width, height) if u64::from(width) * u64::from(height) > MAX_IMAGE_PIXELS as u64 => {
            Err(FileProblem::Contents(format!(
                "its {width}×{height} pixels are past the limit of {MAX_IMAGE_PIXELS}"
            )))
        }
        _ => Ok(decoder),
    }
}

pub(super) fn header(path: &Path) -> Result<Header, FileProblem> {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    let mut decoder = decoder(std::io::BufReader::new(std::fs::File::open(path)?))?;
    let (width, height) = decoder.dimensions();
    let size = match decoder.orientation().map_err(problem)? {
        Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => [width, height],
        _ => [height, width],
    };
    let channels = if decoder.color_type().has_color() { Channels::Rgb } else { Channels::Grey };
    Ok(Header { size: size.map(|side| side as usize), channels })
}

/// The decoder would paint the missing part grey. Thumbnails, which have ends of their own, lie in the
/// segments before the first scan.
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    let Some(mut rest) = bytes.strip_prefix(b"\xff\xd8") else { return false };
    while let &[0xff, marker @ 0xc0..=0xfe, high, low, ..] = rest
        && marker != START_OF_SCAN
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.array_windows().rev().any(|pair| pair == b"\xff\xd9")
}

pub(super) fn read(
    path: &Path,
    [height, width]: [usize; 2],
    channels: Channels,
    background: u8,
    to: &mut [f32],
) -> Result<(), FileProblem> {
    let bytes = std::fs::read(path)?;
    if is_cut_jpeg(&bytes) {
        return Err(FileProblem::Truncated);
    }
    let mut decoder = decoder(Cursor::new(bytes))?;
    let orientation = decoder.orientation().map_err(problem)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(problem)?;
    image.apply_orientation(orientation);

    // Every kind of file fits in 16-bit RGBA, so that equal pictures give equal numbers from here on.
    let has_alpha = image.color().has_alpha();
    let mut image = image.into_rgba16();
    if has_alpha {
        let is_flat = |pixels: &[[u16; 4]]| pixels.iter().all(|pixel| pixel == &pixels[0]);
        let pixels = image.as_chunks_mut().0;
        let shows_a_shape = pixels.iter().any(|pixel: &[u16; 4]| pixel[3] != pixels[0][3]);
        pixels.iter_mut().for_each(|pixel| put_on(f32::from(background) * 257.0, pixel));
        if shows_a_shape && is_flat(pixels) {
            let cause =
                "it is drawn in the background's own colour; choose another with `ImageLoader::background`";
            return Err(FileProblem::Contents(cause.into()));
        }
    }
    if image.dimensions() != (width as u32, height as u32) {
        image = resize(&image, width as u32, height as u32, FilterType::Triangle);
    }
    for (to, &Rgba([red, green, blue, _])) in to.chunks_exact_mut(channels as usize).zip(image.pixels()) {
        let [red, green, blue] = [red, green, blue].map(|level| f32::from(level) / WHITE);
        match channels {
            // The weights of ITU-R BT.601, arranged to leave a grey exactly as it is.
            Channels::Grey => to[0] = green + 0.299 * (red - green) + 0.114 * (blue - green),
            Channels::Rgb => to.copy_from_slice(&[red, green, blue]),
        }
    }
    Ok(())
}

fn put_on(background: f32, [colours @ .., alpha]: &mut [u16; 4]) {
    let opacity = f32::from(std::mem::replace(alpha, u16::MAX)) / WHITE;
    for level in colours {
        *level = (background + (f32::from(*level) - background) * opacity + 0.5) as u16;
    }
}
