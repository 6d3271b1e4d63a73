//! Checkpoints and weight files. An input is the JSON header, a zero byte and the data; it gets a right
//! length and checksum.
#![no_main]

use std::fs;
use std::path::Path;

use gradflow_fuzz::{Outcome, accepted, file_of, fixture, sow};
use gradflow_graph::{Graph, shape};
use gradflow_nn::{Apply, Dense, Dropout};
use gradflow_optim::Adam;
use gradflow_train::{Checkpoint, Data, EarlyStopping, Fit, Task, Trainer, WeightFile};

const CHECKSUM_KEY: &[u8] = b"\"gradflow_crc32\":\"";

libfuzzer_sys::fuzz_target!(init: sow(seeds), |input: &[u8]| {
    let path = file_of(&framed(input));
    let Some(weights) = accepted(WeightFile::read(path)) else { return };
    let (weights, mut trainer) = (weights.allow_missing().allow_unused(), trainer().expect("a sound network"));
    accepted(weights.load_into(&mut trainer.session));
    for name in weights.names().take(4) {
        let turned = weights.clone().transpose(name).rename(name, "dense/weights");
        accepted(turned.load_into(&mut trainer.session));
    }
    if accepted(Checkpoint::read(path)).is_some() && accepted(fit(trainer, 2, path)).is_some() {
        Checkpoint::read(path).expect("a resumed run leaves a sound checkpoint");
    }
});

fn framed(input: &[u8]) -> Vec<u8> {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    let (header, data) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let mut file = [&(header.len() as u64).to_le_bytes(), header, data].concat();
    let key = file.windows(CHECKSUM_KEY.len()).position(|window| window == CHECKSUM_KEY);
    if let Some(start) = key.map(|key| key + CHECKSUM_KEY.len()).filter(|start| start + 8 <= file.len()) {
        file[start..start + 8].fill(b'0');
        let digits = format!("{:08x}", crc32fast::hash(&file));
        file[start..start + 8].copy_from_slice(digits.as_bytes());
    }
    file
}

fn trainer() -> Outcome<Trainer> {
    let graph = Graph::new();
    let x = graph.placeholder::<f32>("x", shape![_, 2]);
    Ok(Task::regression(x, x.apply(Dropout::rate(0.2)).apply(Dense::new(1))).minimize(Adam::new(0.1))?)
}

fn fit(mut trainer: Trainer, epochs: usize, path: &Path) -> Outcome {
    let settings = Fit::epochs(epochs).callback(EarlyStopping::patience(2)).checkpoint(path).quiet();
    trainer.fit(Data::new([[0, 1], [1, 1]], [[1], [2]]), settings.allow_changed_settings())?;
    Ok(())
}

fn seeds() -> Outcome<Vec<Vec<u8>>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run.safetensors");
    fit(trainer()?, 1, &path)?;
    let mut files = vec![fs::read(path)?];
    for name in ["checkpoint-1", "dtypes", "linear", "from-the-future"] {
        files.push(fixture("train", &format!("{name}.safetensors"))?);
    }
    let unframed = |file: &Vec<u8>| {
        let (length, rest) = file.split_first_chunk()?;
        let (header, data) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        Some([header, &[0], data].concat())
    };
    Ok(files.iter().map(unframed).collect::<Option<_>>().ok_or("a fixture is cut short")?)
}
