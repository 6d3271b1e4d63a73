//! Which crate may use which.

use std::process::Command;

use serde_json::Value;

/// Each crate may use these, and whatever they may use.
const EDGES: &[(&str, &[&str])] = &[
    ("tensor", &[]),
    ("kernels", &[]),
    ("datasets", &[]),
    ("plot", &[]),
    ("graph", &["tensor"]),
    ("autograd", &["graph"]),
    ("runtime", &["graph", "kernels"]),
    ("nn", &["graph"]),
    ("optim", &["autograd"]),
    ("train", &["runtime", "nn", "optim", "datasets", "plot"]),
    ("onnx", &["runtime"]),
    ("tabular", &["train", "onnx"]),
    ("gradflow", &["tabular"]),
    ("cli", &["gradflow"]),
];

fn may_use(user: &str, used: &str) -> bool {
    let (_, direct) = EDGES.iter().find(|(name, _)| *name == user).expect("every crate has a row in EDGES");
    direct.iter().any(|&next| next == used || may_use(next, used))
}

fn short_name(package: &Value) -> &str {
    package["name"].as_str().unwrap().trim_start_matches("gradflow-")
}

#[test]
fn crates_use_only_those_below_them() {
    let metadata = Command::new(env!("CARGO"))
        .args(["metadata", "--format-version=1", "--no-deps", "--offline"])
        .output()
        .unwrap();
    assert!(metadata.status.success(), "{}", String::from_utf8_lossy(&metadata.stderr));
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();

    let mut edges = Vec::new();
    for package in
        metadata["packages"].as_array().unwrap().iter().filter(|package| package["publish"].is_null())
    {
        let dependencies = package["dependencies"].as_array().unwrap().iter();
        let own = dependencies.filter(|used| used["kind"].is_null() && used["path"].is_string());
        edges.extend(own.map(|used| (short_name(package), short_name(used))));
    }
    assert!(edges.contains(&("runtime", "kernels")), "the metadata was misread: {edges:?}");
    edges.retain(|(user, used)| !may_use(user, used));
    assert_eq!(edges, []);
}
