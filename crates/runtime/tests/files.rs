//! Atomic writes.

use std::fs;
use std::path::Path;

use gradflow_runtime::write_atomically;

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_reader_sees_only_whole_files() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("model");
    write_atomically(&path, &[0; 100_000])?;
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| (1..20).try_for_each(|fill| write_atomically(&path, &[fill; 100_000])));
        while !writer.is_finished() {
            let seen = fs::read(&path).unwrap();
            assert!(seen == [seen[0]; 100_000]);
        }
        writer.join().unwrap()
    })?;
    assert_eq!((fs::read(&path)?[0], entries(folder.path())), (19, 1));
    Ok(())
}

#[test]
fn an_error_names_the_path_and_leaves_nothing_behind() -> Outcome {
    let folder = tempfile::tempdir()?;
    for path in [folder.path().join("missing/model"), folder.path().join("model/"), folder.path().into()] {
        let message = write_atomically(&path, b"new").unwrap_err().to_string();
        assert!(message.starts_with(&format!("cannot write {}: ", path.display())), "{message}");
    }
    assert_eq!(entries(folder.path()), 0);
    Ok(())
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn permissions_are_the_usual_ones_or_the_earlier_file_s() -> Outcome {
        let folder = tempfile::tempdir()?;
        let (plain, path) = (folder.path().join("plain"), folder.path().join("model"));
        fs::write(&plain, b"")?;
        write_atomically(&path, b"first")?;
        assert_eq!(mode(&path), mode(&plain));

        fs::set_permissions(&path, PermissionsExt::from_mode(0o660))?;
        write_atomically(&path, b"second")?;
        assert_eq!(mode(&path), 0o660);

        fs::set_permissions(&path, PermissionsExt::from_mode(0o444))?;
        assert!(write_atomically(&path, b"third").unwrap_err().to_string().contains("read-only"));
        assert_eq!(fs::read(&path)?, b"second");
        Ok(())
    }

    #[test]
    fn links_stay_and_their_target_is_written() -> Outcome {
        let folder = tempfile::tempdir()?;
        let at = |name| folder.path().join(name);
        fs::create_dir(at("runs"))?;
        symlink("runs/best", at("latest"))?;
        symlink("seventh", at("runs/best"))?;
        for contents in ["to a target that is missing", "to one that exists"] {
            write_atomically(at("latest"), contents.as_bytes())?;
            assert_eq!(fs::read_to_string(at("runs/seventh"))?, contents);
            assert!(at("latest").is_symlink() && at("runs/best").is_symlink());
        }
        symlink("loop", at("loop"))?;
        assert!(write_atomically(at("loop"), b"").is_err());
        Ok(())
    }
}
