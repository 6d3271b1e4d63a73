//! IDX, MNIST folders and `.npy`, sound and damaged.

mod common;

use std::fs;
use std::path::Path;

use common::{
    MNIST_FILES, WEB_PAGE, assert_fails, assert_survives_damage, fixture, gzip, idx, tiny_mnist, with_file,
};
use gradflow_datasets::ndarray::{Array1, Array2, ArrayD, Ix1, Ix2, IxDyn, array};
use gradflow_datasets::{Element, Mnist, Result, read_idx, read_npy};

fn load(files: [Vec<u8>; 4], spell: impl Fn(&str) -> String) -> Result<Mnist> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in MNIST_FILES.iter().zip(files) {
        fs::write(folder.path().join(spell(name)), bytes).unwrap();
    }
    Mnist::load(folder.path())
}

fn load_with(index: usize, bytes: Vec<u8>) -> Result<Mnist> {
    let mut files = tiny_mnist();
    files[index] = bytes;
    load(files, |name| format!("{name}.gz"))
}

fn npy(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x02\x00", &(header.len() as u32).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn every_spelling_loads_compressed_or_not() {
    for (separator, suffix) in [("-idx", ""), ("-idx", ".gz"), (".idx", ""), (".idx", ".gz")] {
        for files in [tiny_mnist(), tiny_mnist().map(|bytes| gzip(&bytes))] {
            let mnist = load(files, |name| name.replace("-idx", separator) + suffix).unwrap();
            let pixels = Array2::from_shape_fn((3, 784), |(row, pixel)| ((row * 784 + pixel) % 251) as u8);
            assert_eq!((mnist.train.features, mnist.train.targets), (pixels, array![5, 0, 9]));
            assert_eq!(mnist.test.divided_by(255.0).features, Array2::ones((1, 784)));
            assert_eq!(mnist.test.targets, array![7]);
        }
    }
}

#[test]
fn damaged_images_are_named_with_their_cause() {
    let [sound, ..] = tiny_mnist();
    let compressed = gzip(&sound);
    let mut wrong_checksum = compressed.clone();
    wrong_checksum[compressed.len() - 6] ^= 1;
    for (bytes, cause) in [
        (WEB_PAGE.to_vec(), "HTML"),
        (gzip(WEB_PAGE), "HTML"),
        (Vec::new(), "empty"),
        (b"Not Found".to_vec(), "not an IDX file"),
        (compressed[..compressed.len() / 2].to_vec(), "truncated"),
        (wrong_checksum, "gzip stream is damaged"),
        (gzip(&idx(8, &[60_000, 28, 28], &[0; 784])), "promises 47040000 bytes of data, but only 784 follow"),
        (idx(8, &[u32::MAX, 65_535, 28], &[0; 9]), "only 9 follow"),
        (idx(8, &[u32::MAX; 3], &[]), "impossibly large"),
        (idx(8, &[0, u32::MAX, u32::MAX], &[]), "impossibly large"),
        ([&sound[..], &[0]].concat(), "more data follows"),
        (idx(8, &[3], &[1, 2, 3]), "rank 3"),
        (idx(8, &[3, 1, 2], &[0; 6]), "1×2"),
    ] {
        assert_fails(load_with(0, bytes), &["train-images-idx3-ubyte.gz", cause]);
    }
}

#[test]
fn labels_must_fit_their_images() {
    assert_fails(load_with(3, idx(8, &[2], &[1, 2])), &["t10k-labels", "2 labels for 1 images"]);
    assert_fails(load_with(1, idx(8, &[3], &[1, 10, 2])), &["train-labels", "row 1", "label 10"]);
}

#[test]
fn missing_files_are_named() {
    let result = load(tiny_mnist(), |name| name.replace("t10k-labels", "other"));
    assert_fails(result, &["t10k-labels-idx1-ubyte.gz", "t10k-labels.idx1-ubyte"]);
    assert_fails(Mnist::load(fixture("no-such-folder")), &["no-such-folder"]);
    assert_fails(Mnist::load(fixture("table.npy")), &["table.npy", "name the folder"]);
}

fn one_value<T: Element>(type_code: u8, big_endian: &[u8]) -> Result<T> {
    with_file("one", &idx(type_code, &[1], big_endian), |path| Ok(read_idx::<T, Ix1>(path)?[0]))
}

#[test]
fn every_idx_type_is_read() {
    assert_eq!(one_value::<i8>(0x09, &[0xfe]).unwrap(), -2);
    assert_eq!(one_value::<i16>(0x0b, &(-300i16).to_be_bytes()).unwrap(), -300);
    assert_eq!(one_value::<i64>(0x0c, &70_000i32.to_be_bytes()).unwrap(), 70_000);
    assert_eq!(one_value::<f64>(0x0d, &1.5f32.to_be_bytes()).unwrap(), 1.5);
    assert_eq!(one_value::<f32>(0x0e, &0.1f64.to_be_bytes()).unwrap(), 0.1);
}

#[test]
fn values_that_do_not_fit_are_refused() {
    for value in [0.5, -1.0, 256.0, f64::NAN, f64::INFINITY] {
        assert_fails(
            one_value::<u8>(0x0e, &value.to_be_bytes()),
            &[&format!("element 0 is {value:?}"), "u8"],
        );
    }
    assert_fails(one_value::<f32>(0x0e, &1e300f64.to_be_bytes()), &["1e300", "f32"]);
    assert_fails(one_value::<bool>(0x08, &[2]), &["bool"]);
}

#[test]
fn a_big_endian_fortran_npy_comes_out_row_major() {
    let table: Array2<f64> = read_npy(fixture("table.npy")).unwrap();
    assert_eq!((table.dim(), table.as_slice().unwrap()), ((2, 3), &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0][..]));
    assert_fails(read_npy::<f64, Ix1>(fixture("table.npy")), &["table.npy", "rank 1", "[2, 3]"]);
}

#[test]
fn npy_headers_from_other_writers_are_read() {
    let bytes = npy("{\"shape\": (2L,), \"descr\": \"|u1\", \"fortran_order\": False}\n", &[4, 2]);
    let values: Array1<u8> = with_file("old.npy.gz", &gzip(&bytes), |path| read_npy(path)).unwrap();
    assert_eq!(values, array![4, 2]);
}

#[test]
fn damaged_npy_files_are_named_with_their_cause() {
    let shaped =
        |shape| npy(&format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}"), &[0; 8]);
    for (bytes, cause) in [
        (WEB_PAGE.to_vec(), "HTML"),
        (b"x,y\n1,2\n".to_vec(), "not a .npy file"),
        (b"\x93NUMPY\x09\x00".to_vec(), "version 9.0"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(), "limit of 10000"),
        (shaped("(1000000000, 1000000)"), "only 8 follow"),
        (shaped("(10000000000, 10000000000)"), "impossibly large"),
        (shaped("(-1, 1)"), "describes no plain array"),
    ] {
        assert_fails(with_file("bad.npy", &bytes, |path| read_npy::<f64, Ix2>(path)), &["bad.npy", cause]);
    }
}

#[test]
fn no_damage_panics() {
    let any_idx = |path: &Path| -> Result<ArrayD<u8>> { read_idx(path) };
    let labels = idx(8, &[2, 3], &[1, 2, 3, 4, 5, 6]);
    assert_survives_damage(&labels, any_idx);
    assert_survives_damage(&gzip(&labels), any_idx);
    assert_survives_damage(&fs::read(fixture("table.npy")).unwrap(), |path| read_npy::<i32, IxDyn>(path));
}

#[test]
fn a_long_file_converts_throughout_and_its_faults_are_placed() {
    let numbers: Vec<u64> = (0..70_000).chain([u64::MAX]).collect();
    let data: Vec<u8> = numbers.iter().flat_map(|number| number.to_be_bytes()).collect();
    let file = npy("{'descr':'>u8','fortran_order':False,'shape':(70001,)}", &data);
    let floats = |bytes: &[u8]| with_file("long.npy", bytes, |path| read_npy::<f64, Ix1>(path));
    assert!(floats(&file).unwrap().into_iter().eq(numbers.iter().map(|&number| number as f64)));
    assert_fails(floats(&file[..file.len() - 3]), &["promises 560008 bytes", "only 560005"]);
    assert_fails(
        with_file("long.npy", &file, |path| read_npy::<u16, Ix1>(path)),
        &["element 65536 is 65536"],
    );
}
