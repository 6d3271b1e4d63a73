//! Files and assertions that several test programs share.
#![allow(dead_code, reason = "each test program uses a part")]

use std::fmt::Debug;
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use gradflow_datasets::Result;
use gradflow_datasets::ndarray::{Array, Dimension};

pub const WEB_PAGE: &[u8] = b"\n<!DOCTYPE html><html><body>403 Forbidden</body></html>";

pub const MNIST_FILES: [&str; 4] = [
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
];

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn idx(type_code: u8, shape: &[u32], data: &[u8]) -> Vec<u8> {
    let lengths = shape.iter().flat_map(|len| len.to_be_bytes());
    [0, 0, type_code, shape.len() as u8].into_iter().chain(lengths).chain(data.iter().copied()).collect()
}

/// The contents of [`MNIST_FILES`] for three training images and one test image.
pub fn tiny_mnist() -> [Vec<u8>; 4] {
    let pixels: Vec<u8> = (0..3 * 784).map(|index| (index % 251) as u8).collect();
    [
        idx(8, &[3, 28, 28], &pixels),
        idx(8, &[3], &[5, 0, 9]),
        idx(8, &[1, 28, 28], &[255; 784]),
        idx(8, &[1], &[7]),
    ]
}

/// Hands `read` a file called `name` that holds `bytes`.
pub fn with_file<T>(name: &str, bytes: &[u8], read: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    read(&path)
}

/// Every truncation of `sound` must be refused by name, and no change of one byte may panic.
pub fn assert_survives_damage<T: Debug>(sound: &[u8], read: impl Fn(&Path) -> Result<T>) {
    with_file("damaged", sound, |path| {
        read(path).unwrap();
        for position in 0..sound.len() {
            std::fs::write(path, &sound[..position]).unwrap();
            assert_fails(read(path), &["damaged: "]);
            for byte in [0, 0xff, sound[position] ^ 1] {
                let mut changed = sound.to_vec();
                changed[position] = byte;
                std::fs::write(path, changed).unwrap();
                if let refused @ Err(_) = read(path) {
                    assert_fails(refused, &["damaged: "]);
                }
            }
        }
    });
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, phrases: &[&str]) {
    let Err(error) = result else { panic!("expected an error that says {phrases:?}") };
    let message = error.to_string();
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "expected {phrases:?} in: {message}");
}

#[track_caller]
pub fn assert_close<D: Dimension>(found: &Array<f64, D>, expected: &Array<f64, D>) {
    assert_eq!(found.shape(), expected.shape());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= 1e-9, "element {index} is {found}, not {expected}");
    }
}
