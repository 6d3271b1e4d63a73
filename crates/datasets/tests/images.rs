//! Folders of images, as people really keep them.

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;

use gradflow_datasets::ndarray::{Array4, Axis, array, s};
use gradflow_datasets::{Channels, ImageFolder, ImageLoader};
use image::codecs::jpeg::JpegEncoder;
use image::{
    DynamicImage, GrayImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, Rgb, RgbImage, Rgba, RgbaImage,
};
use tempfile::TempDir;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn folder_of(files: &[(&str, &[u8])]) -> Outcome<TempDir> {
    let root = tempfile::tempdir()?;
    for (name, bytes) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().ok_or("no folder")?)?;
        fs::write(path, bytes)?;
    }
    Ok(root)
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).expect("the format holds this image");
    bytes.into_inner()
}

fn png(image: impl Into<DynamicImage>) -> Vec<u8> {
    encoded(image, ImageFormat::Png)
}

fn grey(level: u8) -> Vec<u8> {
    png(GrayImage::from_pixel(4, 3, Luma([level])))
}

fn ramp() -> GrayImage {
    GrayImage::from_fn(64, 48, |x, y| Luma([(x * 3 + y) as u8]))
}

fn loaded(loader: &ImageLoader, bytes: &[u8]) -> Outcome<Array4<f32>> {
    Ok(loader.files([folder_of(&[("image.png", bytes)])?.path().join("image.png")])?)
}

fn assert_refused(files: &[(&str, &[u8])], parts: &[&str]) -> Outcome {
    let message = ImageFolder::load(folder_of(files)?.path()).err().ok_or("it loaded")?.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} are not all in: {message}");
    Ok(())
}

#[test]
fn numbered_folders_sort_by_value_and_predictions_are_their_names() -> Outcome {
    let root = folder_of(&[
        ("10/a.png", &grey(10)),
        ("1/a.png", &grey(1)),
        ("2/b10.png", &grey(3)),
        ("2/b9.png", &grey(2)),
    ])?;
    let images = ImageFolder::load(root.path())?;
    assert_eq!(images.classes, ["1", "2", "10"]);
    assert_eq!(images.samples.targets, array![0, 1, 1, 2]);
    assert_eq!(images.samples.features.slice(s![.., 0, 0, 0]), array![1.0, 2.0, 3.0, 10.0] / 255.0);
    assert_eq!(
        images.best_classes(&array![[0.1, 0.2, 0.7], [0.1, 0.8, 0.1], [0.5, 0.5, 0.0]])?,
        ["10", "2", "1"]
    );
    assert!(images.best_classes(&array![[0.5, 0.5]]).is_err());
    assert!(images.best_classes(&array![[0.5, f32::NAN, 0.0]]).is_err());
    Ok(())
}

#[test]
fn litter_is_passed_over_and_odd_names_are_not() -> Outcome {
    let (png, jpeg) = (grey(9), encoded(GrayImage::new(4, 3), ImageFormat::Jpeg));
    let litter = [
        ".DS_Store",
        "cat/._a.png",
        "cat/Thumbs.db",
        "cat/.thumbnails/a.png",
        "__MACOSX/cat/a.png",
        ".git/a.png",
    ];
    let mut files = litter.map(|name| (name, &b"junk"[..])).to_vec();
    files.extend([("cat/notes.txt", &b"purrs"[..]), ("preview.png", &png)]);
    files.extend([
        ("cat/A.PNG", &png[..]),
        ("cat/really a png.JPG", &png),
        ("cat/2020/b.jpeg", &jpeg),
        ("größe/bare", &jpeg),
    ]);
    let root = folder_of(&files)?;
    let images = ImageFolder::load(root.path())?;
    let within = |names: &[&str]| names.iter().map(|name| root.path().join(name)).collect::<Vec<PathBuf>>();
    assert_eq!(images.classes, ["cat", "größe"]);
    assert_eq!(images.paths, within(&["cat/2020/b.jpeg", "cat/A.PNG", "cat/really a png.JPG", "größe/bare"]));
    assert_eq!(images.skipped, within(&["preview.png", "cat/notes.txt"]));
    Ok(())
}

#[test]
fn one_picture_gives_the_same_numbers_in_any_kind_of_png() -> Outcome {
    let picture = DynamicImage::from(ramp());
    let kinds: [DynamicImage; 5] = [
        picture.to_rgb8().into(),
        picture.to_rgba8().into(),
        picture.to_luma_alpha8().into(),
        picture.to_luma16().into(),
        picture.to_rgba16().into(),
    ];
    let (grey, rgb) =
        (ImageLoader::new().channels(Channels::Grey), ImageLoader::new().channels(Channels::Rgb));
    assert_eq!(loaded(&grey, &png(ramp()))?[[0, 5, 7, 0]], 26.0 / 255.0);
    for loader in [grey.clone().resize(10, 9), grey, rgb] {
        for kind in &kinds {
            assert_eq!(
                loaded(&loader, &png(kind.clone()))?,
                loaded(&loader, &png(ramp()))?,
                "{:?}",
                kind.color()
            );
        }
    }
    Ok(())
}

#[test]
fn depth_colour_and_transparency_are_kept() -> Outcome {
    let plain = ImageLoader::new();
    let deep = png(ImageBuffer::from_fn(2, 1, |x, _| Luma([1000 + x as u16])));
    assert!(loaded(&plain, &deep)?.iter().eq(&[1000.0 / 65535.0, 1001.0 / 65535.0]));

    let red = png(RgbImage::from_pixel(4, 3, Rgb([255, 0, 0])));
    let mixed = ImageFolder::load(folder_of(&[("a/grey.png", &grey(51)), ("b/red.png", &red)])?.path())?;
    assert_eq!(mixed.samples.features.slice(s![.., 0, 0, ..]), array![[0.2, 0.2, 0.2], [1.0, 0.0, 0.0]]);
    assert_eq!(loaded(&plain.clone().channels(Channels::Grey), &red)?[[0, 0, 0, 0]], 0.299);

    let ink =
        |level| png(RgbaImage::from_fn(3, 1, |x, _| Rgba([level, level, level, [0, 51, 255][x as usize]])));
    assert_eq!(loaded(&plain, &ink(0))?.slice(s![0, 0, .., 0]), array![1.0, 0.8, 0.0]);
    assert_eq!(loaded(&plain.background(0), &ink(255))?.slice(s![0, 0, .., 0]), array![0.0, 0.2, 1.0]);
    assert_refused(&[("a/white.png", &ink(255))], &["white.png", "ImageLoader::background"])
}

#[test]
fn a_photo_taken_sideways_stands_upright() -> Outcome {
    // A big-endian TIFF with one entry: orientation 6, to be turned clockwise.
    let exif = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let (mut photo, sideways) = (Vec::new(), image::imageops::rotate270(&ramp()));
    let mut encoder = JpegEncoder::new_with_quality(&mut photo, 95);
    encoder.set_exif_metadata(exif.to_vec())?;
    sideways.write_with_encoder(encoder)?;
    photo.extend(b"a phone's video clip \xff\xda");

    let root = folder_of(&[("a/photo.jpg", &photo), ("a/upright.png", &png(ramp()))])?;
    let images = ImageFolder::load(root.path())?.samples.features;
    let gaps = (&images.index_axis(Axis(0), 0) - &images.index_axis(Axis(0), 1)).abs();
    assert!(gaps.iter().all(|&gap| gap < 0.02));
    Ok(())
}

#[test]
fn mixed_sizes_need_a_resize_which_averages() -> Outcome {
    let stripes = png(GrayImage::from_fn(400, 90, |x, _| Luma([[0, 255][x as usize % 2]])));
    let files = [("a/small.png", &grey(51)[..]), ("b/stripes.png", &stripes)];
    assert_refused(&files, &["stripes.png: it is 400 wide and 90 high", "small.png is 4 wide", "resize"])?;
    let root = folder_of(&files)?;
    let images = ImageLoader::new().resize(6, 8).folder(root.path())?.samples.features;
    assert_eq!(images.dim(), (2, 6, 8, 1));
    assert!(images.indexed_iter().all(|((row, ..), level)| (level - [0.2, 0.5][row]).abs() < 0.01));

    for (side, part) in [(0, "from 1 to"), (usize::MAX, "from 1 to"), (8192, "at most 1073741824 values")] {
        let refusal = ImageLoader::new().resize(side, side).files(vec![root.path().join("a/small.png"); 17]);
        assert!(refusal.is_err_and(|error| error.to_string().contains(part)), "{side}");
    }
    Ok(())
}

#[test]
fn a_second_folder_keeps_the_first_one_s_classes_and_form() -> Outcome {
    let train = folder_of(&[("ant/a.png", &grey(1)), ("bee/a.png", &grey(2)), ("cow/a.png", &grey(3))])?;
    let train = ImageFolder::load(train.path())?;
    let test = train.loader().folder(folder_of(&[("cow/a.png", &png(RgbImage::new(9, 9)))])?.path())?;
    assert_eq!((test.samples.features.dim(), test.samples.targets), ((1, 3, 4, 1), array![2]));
    assert_eq!(test.classes, train.classes);
    let stranger = train.loader().folder(folder_of(&[("elk/a.png", &grey(0))])?.path());
    assert!(
        stranger
            .is_err_and(|error| error.to_string().ends_with("elk: it is none of the classes ant, bee, cow"))
    );
    Ok(())
}

#[test]
fn a_bad_file_or_folder_is_named() -> Outcome {
    let (good, jpeg) = (png(ramp()), encoded(ramp(), ImageFormat::Jpeg));
    let mut damaged = good.clone();
    damaged[good.len() / 2] ^= 0x55;
    let mut giant = jpeg.clone();
    let frame = jpeg.windows(2).position(|pair| pair == b"\xff\xc0").ok_or("no frame")?;
    giant[frame + 5..frame + 9].copy_from_slice(&[0x7f, 0, 0x7f, 0]);
    let bad: [(&str, &[u8], &str); 7] = [
        ("a/empty.png", b"", "neither a PNG nor a JPEG"),
        ("a/page.jpg", b"<!DOCTYPE html>", "neither a PNG nor a JPEG"),
        ("a/phone.HEIC", b"\0\0\0\x18ftypheic", "convert or remove it"),
        ("a/cut.png", &good[..good.len() / 2], "truncated"),
        ("a/cut.jpg", &jpeg[..jpeg.len() - 40], "truncated"),
        ("a/damaged.png", &damaged, "Png"),
        ("a/giant.jpg", &giant, "32512×32512 pixels are past the limit"),
    ];
    for (name, bytes, cause) in bad {
        assert_refused(&[("a/good.png", &good), (name, bytes)], &[&name[2..], cause])?;
    }
    assert_refused(&[("a/good.png", &good), ("blank/notes.txt", b"")], &["blank: it holds no images"])?;
    assert_refused(&[("loose.png", &good)], &["put each class's images in a folder"])?;
    assert_refused(&[("train/a/1.png", &good), ("test/a/1.png", &good)], &["not classes; load"])?;
    assert!(ImageFolder::load("nowhere").is_err_and(|error| error.to_string().starts_with("nowhere: ")));
    Ok(())
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_in_circles() -> Outcome {
    let (root, elsewhere) = (folder_of(&[("a/1.png", &grey(1))])?, folder_of(&[("1.png", &grey(2))])?);
    let link =
        |target: &std::path::Path, name: &str| std::os::unix::fs::symlink(target, root.path().join(name));
    link(elsewhere.path(), "b")?;
    link("gone".as_ref(), "a/.#lock")?;
    assert_eq!(ImageFolder::load(root.path())?.classes, ["a", "b"]);
    link(&root.path().join("a"), "a/again")?;
    assert!(
        ImageFolder::load(root.path()).is_err_and(|error| error.to_string().contains("again: it links to"))
    );
    Ok(())
}
