//! Files that are cut short, changed, too new or badly written.

use gradflow_runtime::{FormatError, Model, ModelError};

use crate::every_op::FORMAT_1;
use crate::{Outcome, assert_fails, network};

const HEADER_BYTES: usize = 20;

fn small_file() -> Outcome<Vec<u8>> {
    let mut model = network([2, 2, 2, 2])?;
    model.attach("classes", "no\nyes");
    Ok(model.to_bytes())
}

/// Loads the bytes, and checks that this takes memory in proportion to them.
fn load(bytes: &[u8]) -> Result<(), FormatError> {
    let mut outcome = Ok(());
    let used = allocation_counter::measure(|| outcome = Model::from_bytes(bytes).map(drop));
    assert!(used.bytes_max <= 100 * bytes.len() as u64 + 10_000, "{used:?} for {} bytes", bytes.len());
    outcome.map_err(|error| match error {
        ModelError::Format { cause, .. } => cause,
        other => panic!("not a fault of the file: {other}"),
    })
}

/// The file with its length and checksum made right, as a faulty writer would leave it.
fn repaired(mut bytes: Vec<u8>) -> Vec<u8> {
    let (length, end) = (bytes.len() as u64, bytes.len() - 4);
    bytes[HEADER_BYTES - 8..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
    let checksum = crc32fast::hash(&bytes[..end]);
    bytes[end..].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

#[test]
fn a_file_of_any_other_length_is_refused() -> Outcome {
    let bytes = small_file()?;
    for found in 0..bytes.len() {
        assert_eq!(load(&bytes[..found]), Err(FormatError::CutShort { found }));
    }
    assert_eq!(
        load(&[&bytes[..], &[0]].concat()),
        Err(FormatError::TooLong { expected: bytes.len() as u64 })
    );
    Ok(())
}

#[test]
fn any_change_to_one_byte_is_refused() -> Outcome {
    let mut bytes = small_file()?;
    for at in 0..bytes.len() {
        for flipped in 1..=u8::MAX {
            bytes[at] ^= flipped;
            let cause = load(&bytes).unwrap_err();
            assert!(at < HEADER_BYTES || cause == FormatError::Checksum, "byte {at}: {cause}");
            bytes[at] ^= flipped;
        }
    }
    Ok(load(&bytes)?)
}

#[test]
fn what_a_newer_gradflow_wrote_asks_for_an_upgrade() -> Outcome {
    let mut newer = small_file()?;
    newer[8] += 1;
    assert_fails(Model::from_bytes(&repaired(newer)), &["newer format 2", "up to format 1", "upgrade"]);

    let mut new_op = small_file()?;
    let at = new_op.array_windows().position(|name| name == b"matmul").ok_or("no matmul")?;
    new_op[at..at + 6].copy_from_slice(b"conv9d");
    assert_fails(Model::from_bytes(&repaired(new_op)), &["the op \"conv9d\"", "upgrade"]);
    Ok(())
}

#[test]
fn errors_name_the_file() -> Outcome {
    let (folder, bytes) = (tempfile::tempdir()?, small_file()?);
    let path = folder.path().join("best.gradflow");
    assert_fails(Model::load(&path), &["cannot read", "best.gradflow"]);
    for (contents, cause) in [
        (&b"age,height\n31,170\n52,181\n"[..], "not a gradflow model"),
        (&[], "cut short after 0 bytes"),
        (&bytes[..100], "cut short after 100 bytes"),
        (&bytes.repeat(2), "goes on past"),
    ] {
        std::fs::write(&path, contents)?;
        assert_fails(Model::load(&path), &["best.gradflow", cause]);
    }
    Ok(())
}

#[test]
fn a_bad_body_under_a_right_checksum_never_panics_or_takes_much_memory() {
    let extremes = [u64::MAX, i64::MAX as u64, i64::MIN as u64, 1 << 32];
    let (mut loaded, mut refused) = (0, 0);
    for at in HEADER_BYTES..FORMAT_1.len() - 4 {
        let (before, after) = FORMAT_1.split_at(at);
        let extreme = extremes[at % extremes.len()].to_le_bytes();
        let with = |replacement: &[u8]| {
            [before, replacement, &after[replacement.len().min(after.len() - 4)..]].concat()
        };
        for bytes in [with(&[after[0] ^ 1]), with(&[after[0].wrapping_sub(2)]), with(&extreme)] {
            match load(&repaired(bytes)) {
                Ok(()) => loaded += 1,
                Err(FormatError::Malformed(_) | FormatError::Unknown { .. }) => refused += 1,
                Err(other) => panic!("byte {at} did not reach the parser: {other}"),
            }
        }
        assert!(matches!(load(&repaired([before, &[0; 4]].concat())), Err(FormatError::Malformed(_))));
    }
    assert!(loaded > 1000 && refused > 1000, "{loaded} loaded and {refused} were refused");
}

#[test]
fn ranks_cannot_grow_without_bound() {
    let number = |value: u64| value.to_le_bytes().to_vec();
    let text = |text: &str| [number(text.len() as u64), text.into()].concat();
    let unknown_matrix = [vec![1], number(2), vec![0, 0]].concat();
    let mut body = vec![number(1), text("x"), text("i64"), unknown_matrix, number(100)];
    for value in 0..100 {
        body.extend([
            text("gather"),
            number(0),
            text("slices"),
            number(2),
            number(value),
            number(value),
            vec![0],
        ]);
    }
    let bytes = repaired([&FORMAT_1[..HEADER_BYTES], &body.concat(), &[0; 4]].concat());
    assert_fails(load(&bytes), &["value 6: 65 dimensions are past the limit of 64"]);
}
