//! The versions of a `package-lock.json` of 1,000 packages.

use std::fmt::Write as _;

use conduct_substrate::LockfileHash;
use serde_json::json;

pub const PACKAGES: usize = 1000;

/// Each version upgrades ten packages.
pub fn versions() -> impl Iterator<Item = String> {
    let mut entries: Vec<_> = (0..PACKAGES).map(|package| entry(package, 0)).collect();
    (0..).map(move |version| {
        for package in (version % 100..PACKAGES).step_by(100) {
            entries[package] = entry(package, version / 100 + 1);
        }
        let packages = entries.join(",\n");
        format!("{{\n  \"lockfileVersion\": 3,\n  \"packages\": {{\n{packages}\n  }}\n}}\n")
    })
}

fn entry(package: usize, minor: usize) -> String {
    let (name, version) = (format!("package-{package}"), format!("1.{minor}.0"));
    let integrity = LockfileHash::of(format!("{name}@{version}")).to_string();
    let entry = json!({
        "version": version,
        "resolved": format!("https://registry.example/{name}/-/{name}-{version}.tgz"),
        "integrity": format!("sha512-{integrity}{}==", &integrity[..22]),
        "license": "MIT",
        "dependencies": {format!("package-{}", package / 2): "^1.0.0"},
        "engines": {"node": ">=18"},
    });
    let mut text = String::new();
    for line in format!("\"node_modules/{name}\": {entry:#}").lines() {
        writeln!(text, "    {line}").unwrap();
    }
    text.trim_end().to_owned()
}
