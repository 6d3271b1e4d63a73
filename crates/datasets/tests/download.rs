//! The downloader, against a server on loopback.

mod common;

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use common::{MNIST_FILES, WEB_PAGE, assert_fails, gzip, tiny_mnist};
use gradflow_datasets::ndarray::array;
use gradflow_datasets::{Download, Progress};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

const MAX_BYTES: usize = 100_000;

/// A server on which each top folder is a mirror with a fault of its own, and an empty cache.
struct Setup {
    address: String,
    requests: Arc<Mutex<Vec<String>>>,
    cache: TempDir,
}

impl Setup {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let log = Arc::clone(&log);
                thread::spawn(move || serve(stream, &log));
            }
        });
        Self { address, requests, cache: tempfile::tempdir().unwrap() }
    }

    fn local(&self, download: Download, mirrors: &[&str]) -> Download {
        let urls = mirrors.iter().map(|mirror| format!("{}/{mirror}/", self.address));
        download
            .mirrors(urls)
            .cache_dir(self.cache.path())
            .max_bytes(MAX_BYTES as u64)
            .progress(Progress::Hidden)
    }

    fn tiny(&self, mirrors: &[&str]) -> Download {
        let hex = |bytes| Sha256::digest(bytes).iter().map(|byte| format!("{byte:02X}")).collect::<String>();
        let checksums = tiny_mnist().map(hex);
        self.local(Download::new("tiny", checksums.each_ref().map(String::as_str)), mirrors)
    }

    /// The mirrors asked since the last call.
    fn asked(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    fn cached(&self, set: &str) -> usize {
        fs::read_dir(self.cache.path().join(set)).unwrap().count()
    }
}

fn serve(mut stream: TcpStream, log: &Mutex<Vec<String>>) -> std::io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let (mirror, file) = request[0].split(' ').nth(1).unwrap()[1..].split_once('/').unwrap();
    log.lock().unwrap().push(mirror.to_owned());
    let index = MNIST_FILES.iter().position(|name| file == format!("{name}.gz")).unwrap();
    let plain = &tiny_mnist()[index];

    let announce = |len: usize| format!("HTTP/1.1 200 OK\r\nContent-Length: {len}\r\n\r\n").into_bytes();
    let whole = |body: &[u8]| [&announce(body.len()), body].concat();
    let no_length = b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n";
    stream.write_all(&match mirror {
        "good" => whole(&gzip(plain)),
        "plain" => [no_length, &plain[..]].concat(),
        "missing" => b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n".to_vec(),
        "page" => whole(WEB_PAGE),
        "other" => whole(&gzip(b"other data")),
        "short" => whole(&gzip(plain)[..30]),
        "cut" | "stalls" => [announce(1000), vec![0; 10]].concat(),
        "huge" => announce(1 << 30),
        "bomb" => whole(&gzip(&vec![0; 10 * MAX_BYTES])),
        "endless" | "drips" => no_length.to_vec(),
        _ => Vec::new(),
    })?;
    match mirror {
        "silent" | "stalls" => stream.read(&mut [0]).map(drop),
        "endless" => loop {
            stream.write_all(&[0; 4096])?;
        },
        "drips" => loop {
            stream.write_all(&[0])?;
            thread::sleep(Duration::from_millis(10));
        },
        _ => Ok(()),
    }
}

#[test]
fn files_are_fetched_once_and_again_when_damaged() {
    let setup = Setup::new();
    let download = setup.tiny(&["good"]).stall_timeout(Duration::MAX).file_timeout(Duration::MAX);
    let mnist = download.load().unwrap();
    assert_eq!((&mnist.train.targets, &mnist.test.targets), (&array![5, 0, 9], &array![7]));
    assert_eq!((setup.asked().len(), setup.cached("tiny")), (4, 4));

    let folder = download.fetch().unwrap();
    assert_eq!(folder, setup.cache.path().join("tiny"));
    assert_eq!(setup.asked().len(), 0);

    fs::write(folder.join("t10k-images-idx3-ubyte.gz"), WEB_PAGE).unwrap();
    assert_eq!(download.load().unwrap(), mnist);
    assert_eq!((setup.asked().len(), setup.cached("tiny")), (1, 4));
}

#[test]
fn the_mirror_that_works_is_kept() {
    let setup = Setup::new();
    setup.tiny(&["missing", "page", "plain"]).progress(Progress::Bar).load().unwrap();
    assert_eq!(setup.asked(), ["missing", "page", "plain", "plain", "plain", "plain"]);
}

#[test]
fn nothing_bad_is_cached() {
    let setup = Setup::new();
    for (mirror, cause) in [
        ("missing", "404"),
        ("page", "HTML"),
        ("other", "SHA-256"),
        ("short", "truncated"),
        ("cut", "disconnected"),
        ("huge", "limit of 100000"),
        ("bomb", "limit of 100000"),
        ("endless", "limit of 100000"),
    ] {
        let url = format!("{}/{mirror}/train-images-idx3-ubyte.gz", setup.address);
        assert_fails(setup.tiny(&[mirror]).fetch(), &[&url, cause]);
        assert_eq!(setup.cached("tiny"), 0);
    }
    assert_fails(setup.tiny(&["missing", "page"]).fetch(), &["404", "HTML"]);
}

#[test]
fn slow_mirrors_time_out() {
    let (setup, brief) = (Setup::new(), Duration::from_millis(100));
    assert_fails(setup.tiny(&["silent"]).stall_timeout(brief).fetch(), &["timeout"]);
    assert_fails(setup.tiny(&["stalls"]).stall_timeout(brief).fetch(), &["timeout"]);
    assert_fails(setup.tiny(&["drips"]).file_timeout(brief).fetch(), &["timeout"]);
    assert_eq!(setup.cached("tiny"), 0);
}

#[test]
fn each_published_set_has_its_own_folder_and_checksums() {
    let setup = Setup::new();
    assert_fails(setup.local(Download::mnist(), &["good"]).fetch(), &["should be ba891046"]);
    assert_fails(setup.local(Download::fashion_mnist(), &["good"]).fetch(), &["should be c59f468a"]);
    assert_eq!((setup.cached("mnist"), setup.cached("fashion-mnist")), (0, 0));
}

#[test]
fn simultaneous_downloads_share_a_cache() {
    let setup = Setup::new();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(setup.tiny(&["good"]).load().unwrap().test.targets, array![7]));
        }
    });
    assert_eq!(setup.cached("tiny"), 4);
}

#[test]
fn bad_settings_fail_before_any_request() {
    let setup = Setup::new();
    assert_fails(setup.tiny(&[]).fetch(), &["mirrors"]);
    assert_fails(setup.local(Download::new("a/b", [""; 4]), &["good"]).fetch(), &["plain folder name"]);
    fs::write(setup.cache.path().join("tiny"), "a file in the way").unwrap();
    assert_fails(setup.tiny(&["good"]).fetch(), &["tiny: "]);
    assert_eq!(setup.asked().len(), 0);
}
