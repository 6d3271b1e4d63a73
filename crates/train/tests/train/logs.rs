use std::fs;
use std::path::Path;

use gradflow_train::{CsvLog, Data, Fit, TensorBoard};

use crate::support::{Outcome, assert_fails, fixture, level, scripted};

/// The events in a folder, in order, without their clock times and the record that begins each file.
pub fn records_in(folder: &Path) -> Outcome<Vec<Vec<u8>>> {
    let mut files: Vec<_> = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect();
    files.retain(|path| path.to_string_lossy().contains("tfevents"));
    files.sort();
    let mut records = Vec::new();
    for file in files {
        records.extend(records_of(&fs::read(file)?).into_iter().skip(1));
    }
    Ok(records)
}

fn records_of(mut file: &[u8]) -> Vec<Vec<u8>> {
    const CLOCK_FIELD: usize = 9;
    let crc = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);
    let mut take_checked = |count: usize| {
        let (bytes, stated) = (file.split_off(..count)?, file.split_off(..4)?);
        assert_eq!(stated, crc.checksum(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes());
        Some(bytes)
    };
    let next = || {
        let length = u64::from_le_bytes(take_checked(8)?.try_into().ok()?);
        Some(take_checked(length as usize)?[CLOCK_FIELD..].to_vec())
    };
    std::iter::from_fn(next).collect()
}

#[test]
fn events_are_the_bytes_that_tensorboard_s_own_writer_gives() -> Outcome {
    let (folder, data) = (tempfile::tempdir()?, Data::new([0], [8]));
    let logged =
        |epochs| Fit::epochs(epochs).callback(TensorBoard::new(folder.path().join("run")).histograms());
    level(0.1)?.fit(data.clone(), logged(5))?;
    // A fresh run leaves nothing of the earlier, longer one.
    level(0.25)?.fit(data, logged(3))?;
    assert_eq!(
        records_in(&folder.path().join("run"))?,
        records_of(&fs::read(fixture("tensorboard.events"))?)
    );
    Ok(())
}

#[test]
fn a_csv_log_has_a_line_for_each_epoch_and_no_formulas() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("logs/run.csv");
    let settings = Fit::epochs(3).callback(scripted("=a,\"b\"", &[0.1, f64::NAN, 1e-7]));
    level(0.25)?.fit(Data::new([0], [8]), settings.callback(CsvLog::new(&path)))?;
    let expected = "epoch,loss,\"'=a,\"\"b\"\"\"\n1,64.0,0.1\n2,16.0,\n3,4.0,1e-7\n";
    assert_eq!(fs::read_to_string(&path)?, expected);

    let failing = level(0.25)?.fit(Data::new([0], [f64::NAN]), Fit::epochs(3).callback(CsvLog::new(&path)));
    assert_fails(failing, "not finite");
    assert_eq!(fs::read_to_string(&path)?, expected);

    let under_a_file = Fit::epochs(3).callback(CsvLog::new(path.join("log.csv")));
    assert_fails(level(0.25)?.fit(Data::new([0], [8]), under_a_file), "run.csv");
    Ok(())
}
