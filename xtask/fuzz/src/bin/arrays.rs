//! IDX, `.npy`, `.npz` and pickles. An input's first byte chooses the reader and the element type.
#![no_main]

use std::io::Read;
use std::path::Path;

use gradflow_datasets::ndarray::ArrayD;
use gradflow_datasets::{Element, Npz, PickledMnist, read_idx, read_npy};
use gradflow_fuzz::{Outcome, accepted, file_of, fixture, sow};

const IDX: u8 = 0;
const NPY: u8 = 1;
const NPZ: u8 = 2;
const PICKLE: u8 = 3;
const READERS: u8 = 4;

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    let Some((&choice, bytes)) = input.split_first() else { return };
    let reads = [read::<u8>, read::<f32>, read::<f64>, read::<i64>, read::<u16>, read::<bool>];
    reads[usize::from(choice / READERS) % reads.len()](choice % READERS, file_of(bytes));
});

fn read<T: Element>(reader: u8, path: &Path) {
    let check = |result: gradflow_datasets::Result<ArrayD<T>>| {
        assert!(accepted(result).is_none_or(|array| array.is_standard_layout()));
    };
    match reader {
        IDX => check(read_idx(path)),
        NPY => check(read_npy(path)),
        NPZ => {
            let Some(mut file) = accepted(Npz::open(path)) else { return };
            file.names().iter().for_each(|name| check(file.read(name)));
        }
        _ => _ = accepted(PickledMnist::load(path)),
    }
}

fn seeds() -> Outcome<Vec<Vec<u8>>> {
    let mut files = vec![(NPY, fixture("datasets", "table.npy")?), (NPZ, fixture("datasets", "dtypes.npz")?)];
    for (code, size) in [(0x08, 1), (0x09, 1), (0x0b, 2), (0x0c, 4), (0x0d, 4), (0x0e, 8)] {
        files.push((IDX, [vec![0, 0, code, 2, 0, 0, 0, 2, 0, 0, 0, 3], vec![1; 6 * size]].concat()));
    }
    for protocol in 2..=5 {
        let (packed, mut plain) =
            (fixture("datasets", &format!("mnist-protocol-{protocol}.pkl.gz"))?, vec![]);
        flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut plain)?;
        files.extend([(PICKLE, packed), (PICKLE, plain)]);
    }
    // With no rows, every byte is structure.
    let array = |shape: &[u8]| {
        let start = b"cnumpy.core.multiarray\n_reconstruct\n)R(K\x01(";
        [&start[..], shape, b"tcnumpy\ndtype\nU\x02f4\x85R(K\x03U\x01<tb\x89U\0tb"].concat()
    };
    let arrays = [array(b"K\0M\x10\x03"), array(b"K\0")].concat();
    files.push((PICKLE, [b"\x80\x02", &arrays[..], b"\x86q\x01h\x01h\x01\x87."].concat()));
    Ok(files.into_iter().map(|(reader, file)| [vec![reader], file].concat()).collect())
}
