//! Runs that are killed, or that run out of disk, in a process of their own.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use gradflow_datasets::RandomState;
use gradflow_train::{Checkpoint, CsvLog, TensorBoard, after_epoch};

use crate::logs::records_in;
use crate::support::{Outcome, Stateful, moons};

const FOLDER: &str = "GRADFLOW_TEST_FOLDER";
const CHILD: [&str; 4] = ["--exact", "crashes::child", "--ignored", "--nocapture"];
const WIDTH: usize = 1024;
const KILLS: usize = 20;
/// A child waits for its input to close before it does more, so no kill can come too late.
const EPOCHS_A_LIFE: usize = 3;
const EPOCHS: usize = KILLS * EPOCHS_A_LIFE + 1;

fn train(folder: &Path, mut before_checkpoint: impl FnMut()) -> Outcome {
    let mut run = Stateful::new(WIDTH)?;
    let logs = run.settings(EPOCHS, EPOCHS).callback(CsvLog::new(folder.join("log.csv")));
    let settings = logs.callback(TensorBoard::new(folder.join("events"))).callback(after_epoch(|_| {
        before_checkpoint();
        Ok(())
    }));
    run.trainer.fit(&moons(), settings.checkpoint(folder.join("run.safetensors")))?;
    Ok(run.trainer.model()?.save(folder.join("model.gradflow"))?)
}

#[test]
#[ignore = "the other tests here run it as their child"]
fn child() -> Outcome {
    let (Some(folder), mut epochs) = (env::var_os(FOLDER), 0) else { return Ok(()) };
    train(folder.as_ref(), || {
        epochs += 1;
        if epochs == EPOCHS_A_LIFE {
            _ = io::read_to_string(io::stdin());
        }
        println!("writing");
    })
}

#[test]
fn a_run_killed_at_random_moments_ends_with_the_bits_of_an_unbroken_one() -> Outcome {
    let (broken, unbroken, mut random) = (tempfile::tempdir()?, tempfile::tempdir()?, RandomState::new(0));
    let checkpoint = |folder: &Path| Checkpoint::read(folder.join("run.safetensors"));
    let mut command = Command::new(env::current_exe()?);
    command.args(CHILD).env(FOLDER, broken.path()).stdin(Stdio::piped()).stdout(Stdio::piped());

    let mut reached = 0;
    for _ in 0..KILLS {
        let mut child = command.spawn()?;
        let mut lines = BufReader::new(child.stdout.take().ok_or("no output")?).lines().map_while(Result::ok);
        // The second checkpoint of this life is about to be written. The pause is from 0.03 to 3 ms.
        let is_writing = lines.by_ref().filter(|line| line.ends_with("writing")).nth(1).is_some();
        thread::sleep(Duration::from_secs_f64(30e-6 * 100f64.powf(random.next_uniform())));
        child.kill()?;
        assert!(!child.wait()?.success() && is_writing);

        let epochs = checkpoint(broken.path())?.history.epochs();
        assert!(epochs > reached, "the child did not resume from epoch {reached}");
        reached = epochs;
    }
    assert!(command.stdin(Stdio::null()).output()?.status.success());

    train(unbroken.path(), || ())?;
    let (ours, expected) = (checkpoint(broken.path())?, checkpoint(unbroken.path())?);
    assert!(ours.snapshot == expected.snapshot && ours.history == expected.history);
    for file in ["model.gradflow", "log.csv"] {
        assert!(fs::read(broken.path().join(file))? == fs::read(unbroken.path().join(file))?, "{file}");
    }
    assert!(records_in(&broken.path().join("events"))? == records_in(&unbroken.path().join("events"))?);
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_earlier_checkpoint_and_model_whole() -> Outcome {
    let folder = tempfile::tempdir()?;
    // A limit on the size of files fails a write partway, as a full disk does. The logs stay under it.
    let fails_to_replace = |file: &str| -> Outcome {
        let (path, script) = (folder.path().join(file), r#"trap '' XFSZ; ulimit -f 24; exec "$0" "$@""#);
        let earlier = fs::read(&path)?;
        let mut command = Command::new("sh");
        let output = command.args(["-c", script]).arg(env::current_exe()?).args(CHILD);
        let errors = String::from_utf8(output.env(FOLDER, folder.path()).output()?.stderr)?;
        assert!(errors.contains(file) && errors.contains("File too large"), "{errors}");
        assert!(fs::read(&path)? == earlier);
        let mut names = fs::read_dir(folder.path())?.flatten().map(|entry| entry.file_name());
        assert!(!names.any(|name| name.to_string_lossy().starts_with(".tmp")));
        Ok(())
    };

    let mut run = Stateful::new(WIDTH)?;
    let settings = run.settings(1, EPOCHS).callback(TensorBoard::new(folder.path().join("events")));
    run.trainer.fit(&moons(), settings.checkpoint(folder.path().join("run.safetensors")))?;
    fails_to_replace("run.safetensors")?;

    train(folder.path(), || ())?;
    fails_to_replace("model.gradflow")
}
