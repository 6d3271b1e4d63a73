use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

type Echo = Box<dyn FnMut(&str) -> io::Result<()>>;

/// The folder for a run's figures, and its `log.txt`. Print to it with `writeln!`.
pub struct Output {
    folder: PathBuf,
    log: File,
    files: Vec<String>,
    echo: Echo,
}

impl Output {
    /// Creates `folder`. Whatever is printed goes to the log and then to `echo`.
    pub fn new(folder: &Path, echo: impl FnMut(&str) -> io::Result<()> + 'static) -> io::Result<Self> {
        let log = fs::create_dir_all(folder).and_then(|()| File::create(folder.join("log.txt"))).map_err(
            |cause| io::Error::new(cause.kind(), format!("cannot write in {}: {cause}", folder.display())),
        )?;
        Ok(Self { folder: folder.into(), log, files: Vec::new(), echo: Box::new(echo) })
    }

    /// The folder `target/examples/NAME`, with the log shown on the terminal too.
    pub fn terminal(name: &str) -> io::Result<Self> {
        let examples = Path::new(env!("CARGO_MANIFEST_DIR"));
        let folder = examples.with_file_name("target").join("examples").join(name);
        eprintln!("Writing to {}", folder.display());
        Self::new(&folder, |text| io::stdout().write_all(text.as_bytes()))
    }

    /// Where to save the file of this name.
    pub fn file(&mut self, name: impl Into<String>) -> PathBuf {
        let name = name.into();
        let path = self.folder.join(&name);
        self.files.push(name);
        path
    }

    /// The names given to [`file`](Self::file), in order.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    /// What `write!` and `writeln!` call.
    pub fn write_fmt(&mut self, text: fmt::Arguments<'_>) -> io::Result<()> {
        let text = text.to_string();
        self.log.write_all(text.as_bytes())?;
        (self.echo)(&text)
    }
}
