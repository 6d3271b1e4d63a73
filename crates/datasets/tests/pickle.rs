//! Small pickles of the form of `mnist.pkl.gz`.

mod common;

use common::{WEB_PAGE, assert_fails, assert_survives_damage, fixture, gzip, with_file};
use gradflow_datasets::ndarray::{Array1, Array2, array};
use gradflow_datasets::{PickledMnist, Result};

fn load(bytes: &[u8]) -> Result<PickledMnist> {
    with_file("mnist.pkl.gz", &gzip(bytes), |path| PickledMnist::load(path))
}

/// The opcodes with which Python 2 wrote an array.
fn python2_array(code: &str, shape: &[u16], data: &[u8]) -> Vec<u8> {
    let lengths: Vec<u8> = shape.iter().flat_map(|len| [b'M', *len as u8, (len >> 8) as u8]).collect();
    let parts: [&[u8]; 8] = [
        b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\0\x85U\x01b\x87R(K\x01(",
        &lengths,
        b"tcnumpy\ndtype\nU\x02",
        code.as_bytes(),
        b"K\0K\x01\x87R(K\x03U\x01<NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\0tb\x89T",
        &(data.len() as u32).to_le_bytes(),
        data,
        b"tb",
    ];
    parts.concat()
}

/// One pair, remembered and used for all three parts.
fn python2_pickle(images: &[u8], labels: &[u8]) -> Vec<u8> {
    [b"\x80\x02", images, labels, b"\x86q\x01h\x01h\x01\x87."].concat()
}

#[test]
fn python2_pickles_load() {
    let images = python2_array("f4", &[1, 784], &0.5f32.to_le_bytes().repeat(784));
    let mnist = load(&python2_pickle(&images, &python2_array("i8", &[1], &7i64.to_le_bytes()))).unwrap();
    for part in [mnist.train, mnist.validation, mnist.test] {
        assert_eq!((part.features, part.targets), (Array2::from_elem((1, 784), 0.5), array![7]));
    }
}

#[test]
fn python3_pickles_load() {
    for protocol in 2..=5 {
        let mnist = PickledMnist::load(fixture(&format!("mnist-protocol-{protocol}.pkl.gz"))).unwrap();
        for (part, rows) in [(mnist.train, 3), (mnist.validation, 2), (mnist.test, 1)] {
            let pixel = |(row, column)| ((row * 784 + column) % 256) as f32 / 256.0;
            assert_eq!(part.features, Array2::from_shape_fn((rows, 784), pixel));
            assert_eq!(part.targets, Array1::from_iter(rows as u8..2 * rows as u8));
        }
    }
}

#[test]
fn other_pickles_are_refused() {
    let label = python2_array("u1", &[1], &[7]);
    let endless = [&b"\x80\x02N"[..], &[0x85; 20_000]].concat();
    for (bytes, cause) in [
        (&b"\x80\x02cbuiltins\nprint\n)R."[..], "\"builtins.print\", but only NumPy arrays"),
        (b"\x80\x04\x8c\x08builtins\x8c\x05print\x93)R.", "\"builtins.print\""),
        (b"\x80\x02}.", "opcode 0x7d"),
        (b"\x80\x02K\x01.", "three (images, labels) pairs"),
        (b"\x80\x02]q\0(h\0h\0h\0e.", "three (images, labels) pairs"),
        (b"\x80\x04\x8e\xff\xff\xff\xff\xff\xff\xff\x7fabc", "only 3 follow"),
        (b"(lp0\n.", "protocol"),
        (WEB_PAGE, "HTML"),
        (&endless, "opcodes"),
        (&python2_pickle(b"N", &label), "not a NumPy array"),
        (&python2_pickle(&python2_array("f4", &[9, 784], &[0; 4]), &label), "promises 28224 bytes"),
        (&python2_pickle(&python2_array("f4", &[1, 1], &[0; 4]), &label), "not 784"),
        (&python2_pickle(&python2_array("O8", &[1, 784], &[]), &label), "\"<O8\""),
    ] {
        assert_fails(load(bytes), &["mnist.pkl.gz", cause]);
    }
}

#[test]
fn no_damage_panics() {
    let empty = python2_pickle(&python2_array("f4", &[0, 784], &[]), &python2_array("i8", &[0], &[]));
    assert_survives_damage(&empty, |path| PickledMnist::load(path));
}
