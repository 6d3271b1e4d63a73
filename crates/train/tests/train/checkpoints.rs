use std::fs;
use std::path::Path;

use gradflow_train::{Checkpoint, Data, EarlyStopping, Fit, History, Trainer, after_epoch};

use crate::support::{Outcome, Stateful, assert_fails, fixture, level, moons, read};

fn fit_level(mut trainer: Trainer, targets: [i32; 2], settings: Fit<'_>, path: &Path) -> Outcome<History> {
    Ok(trainer.fit(Data::new([0, 0], targets), settings.checkpoint(path))?)
}

/// To add a format's fixture, copy the file that `Stateful::new(4)` writes with `settings(3, 9)`.
#[test]
fn a_checkpoint_of_format_1_resumes() -> Outcome {
    let folder = tempfile::tempdir()?;
    let (path, data) = (folder.path().join("run.safetensors"), moons());
    fs::copy(fixture("checkpoint-1.safetensors"), &path)?;
    let saved = Checkpoint::read(&path)?;
    assert_eq!((saved.history.epochs(), saved.snapshot.seed), (3, 3));
    assert_eq!(Vec::from_iter(saved.snapshot.draws.values()), [&15]);

    let (mut resumed, mut straight) = (Stateful::new(4)?, Stateful::new(4)?);
    let settings = resumed.settings(5, 9).checkpoint(&path).allow_changed_settings();
    let history = resumed.trainer.fit(&data, settings)?;
    assert_eq!(history.loss()[..3], *saved.history.loss());
    // The file may come from a CPU that rounds differently.
    let expected = straight.trainer.fit(&data, straight.settings(5, 9))?;
    assert!((history.loss()[4] - expected.loss()[4]).abs() < 1e-4, "{history} is not {expected}");
    Ok(())
}

#[test]
fn another_run_s_checkpoint_is_refused_and_kept() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("new/folder/run.safetensors");
    fit_level(level(0.1)?, [1, 2], Fit::epochs(3), &path)?;
    let (bytes, more) = (fs::read(&path)?, || Fit::epochs(5));

    let mut reseeded = level(0.1)?;
    reseeded.session.reset(1);
    let cases = [
        (level(0.2)?, [1, 2], more(), "model, loss and optimizer: "),
        (level(0.1)?, [1, 3], more(), "training data: "),
        (level(0.1)?, [1, 2], more().batch_size(1), "batch size: 32 then, 1 now"),
        (level(0.1)?, [1, 2], more().in_order(), "order of rows"),
        (level(0.1)?, [1, 2], more().class_weights([1, 2, 3]), "training data: "),
        (level(0.1)?, [1, 2], more().validation(Data::new([0], [0])), "validation data: none then"),
        (level(0.1)?, [1, 2], more().callback(EarlyStopping::patience(1)), "callbacks: none then"),
        (level(0.1)?, [1, 2], Fit::epochs(2), "at epoch 3, past the 2 asked for"),
        (reseeded, [1, 2], more(), "seed: 0 then, 1 now"),
        (Stateful::new(4)?.trainer, [1, 2], more().allow_changed_settings(), "of another model"),
    ];
    for (trainer, targets, settings, words) in cases {
        assert_fails(fit_level(trainer, targets, settings, &path), words);
        assert_eq!(fs::read(&path)?, bytes);
    }

    let mut faster = level(0.5)?;
    let history = faster.fit(Data::new([0], [7]), more().checkpoint(&path).allow_changed_settings())?;
    assert_eq!((history.epochs(), history.loss()[0], read(&mut faster, "level")?), (5, 2.5, 7.0));
    Ok(())
}

#[test]
fn checkpoints_come_at_their_interval_and_at_the_end() -> Outcome {
    let (folder, mut seen) = (tempfile::tempdir()?, Vec::new());
    let path = folder.path().join("run.safetensors");
    let saved_epoch = || Checkpoint::read(&path).map_or(0, |saved| saved.history.epochs());
    let look = after_epoch(|_| {
        seen.push(saved_epoch());
        Ok(())
    });
    fit_level(level(0.1)?, [1, 2], Fit::epochs(7).checkpoint_every(3).callback(look), &path)?;
    assert_eq!((seen, saved_epoch()), (vec![0, 0, 0, 3, 3, 3, 6], 7));
    Ok(())
}

#[test]
fn a_damaged_newer_or_foreign_file_is_refused_and_kept() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run.safetensors");
    fit_level(level(0.1)?, [1, 2], Fit::epochs(2), &path)?;
    let bytes = fs::read(&path)?;
    let refused = |contents: &[u8], words: &str| -> Outcome {
        fs::write(&path, contents)?;
        assert_fails(fit_level(level(0.1)?, [1, 2], Fit::epochs(3), &path), words);
        assert_eq!(fs::read(&path)?, contents);
        Ok(())
    };
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        refused(&changed, "damaged")?;
        refused(&bytes[..at], "cut short")?;
    }
    refused(&fs::read(fixture("linear.safetensors"))?, "not a gradflow checkpoint")?;
    refused(&fs::read(fixture("from-the-future.safetensors"))?, "format 1000")
}
