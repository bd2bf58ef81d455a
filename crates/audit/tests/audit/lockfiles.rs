use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use conduct_audit::Ecosystem;
use conduct_audit::lockfile::{Error, Lockfile, LockfileFormat};
use conduct_test_support::{seeded, test_data};
use proptest::prelude::*;

use crate::{listing, table};

const JAVASCRIPT: &str = "@types/ms@0.7.34 debug@2.6.9 is-number@7.0.0 js-tokens@4.0.0 \
    loose-envify@1.4.0 ms@2.0.0 ms@2.1.1 ms@2.1.3 react@18.3.1 use-sync-external-store@1.2.2";
const GIT: &str = "git-dep git-dep@1.4.0";

/// Each sample, and what it names. Yarn also knows a tarball by the name that the project gave it.
const SAMPLES: [(&str, &[&str]); 15] = [
    ("npm-v1/package-lock.json", &[JAVASCRIPT, "git-dep"]),
    ("npm-v2/package-lock.json", &[JAVASCRIPT, GIT]),
    ("npm-v3/package-lock.json", &[JAVASCRIPT, GIT]),
    ("pnpm-v5/pnpm-lock.yaml", &[JAVASCRIPT]),
    ("pnpm-v6/pnpm-lock.yaml", &[JAVASCRIPT, GIT]),
    ("pnpm-v9/pnpm-lock.yaml", &[JAVASCRIPT, GIT]),
    ("yarn-classic/yarn.lock", &[JAVASCRIPT, GIT, "by-url@7.0.0"]),
    ("yarn-berry/yarn.lock", &[JAVASCRIPT, "by-url@7.0.0"]),
    ("bun/bun.lock", &[JAVASCRIPT, "git-dep"]),
    ("uv/uv.lock", &["six@1.16.0", GIT]),
    ("uv/pylock.toml", &["six@1.16.0", GIT]),
    ("uv/requirements.txt", &["six@1.16.0 git-dep"]),
    ("poetry/poetry.lock", &["six@1.16.0", GIT]),
    (
        "pipenv/Pipfile.lock",
        &["six@1.16.0 git-dep idna@3.7 iniconfig@2.0.0 setuptools@84.2.1 zope-event@6.0"],
    ),
    ("cargo/Cargo.lock", &["itoa@1.0.11 lazy_static@1.4.0", GIT]),
];

fn sample(name: &str) -> (LockfileFormat, String) {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let text = fs::read_to_string(fixtures.join(name)).unwrap();
    (LockfileFormat::of(Path::new(name)).unwrap(), text)
}

#[test]
fn each_sample_gives_its_packages_however_it_is_saved_or_named() {
    for (name, expected) in SAMPLES {
        let mut expected: Vec<_> = expected.iter().flat_map(|e| e.split(' ')).collect();
        expected.sort_unstable();
        let (format, text) = sample(name);
        let variants = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace("\n\n", "\n"),
            format!("\n\n{text}\n\n"),
            text.trim_end().to_owned(),
            text,
        ];
        for text in variants {
            let (named, unnamed) = (Lockfile::parse(format, &text), Lockfile::parse_any(&text));
            let (named, unnamed) = (named.expect(name), unnamed.expect(name));
            assert_eq!(listing(&named), expected, "{name}");
            assert_eq!(listing(&unnamed), expected, "{name}");
            assert_eq!(named.ecosystem, unnamed.ecosystem, "{name}");
        }
    }
}

#[test]
#[ignore = "needs the test data"]
fn real_lockfiles_give_what_their_own_tools_list() {
    let mut expected = BTreeMap::<_, Vec<_>>::new();
    for row in table("lockfiles/expected.tsv") {
        let key = (row[0].clone(), Ecosystem::named(&row[1]).unwrap());
        let packages = expected.entry(key).or_default();
        packages.push(format!("{}@{}", row[2], row[3]));
    }
    assert!(expected.len() > 10);
    for ((name, ecosystem), mut packages) in expected {
        let path = test_data(&format!("lockfiles/{name}"));
        let text = fs::read_to_string(&path).unwrap();
        let lockfile = Lockfile::parse(LockfileFormat::of(&path).unwrap(), &text).unwrap();
        packages.sort();
        assert_eq!(listing(&lockfile), packages, "{name}");
        assert_eq!(lockfile.ecosystem, ecosystem);
    }
}

#[test]
fn a_file_that_is_empty_conflicted_or_something_else_is_refused() {
    for (name, _) in SAMPLES {
        let (format, text) = sample(name);
        let (head, tail) = text.split_at(text[..text.len() / 2].rfind('\n').unwrap() + 1);
        let conflicted = format!("{head}<<<<<<< HEAD\n=======\n>>>>>>> main\n{tail}");
        let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n";
        for bad in ["", " \n", "{}", "not a lockfile\n", pointer, &conflicted] {
            let is_whole = Lockfile::parse(format, bad).is_ok_and(|it| it.opaque_line.is_none());
            assert!(!is_whole, "{name} read {bad}");
        }
    }
    assert_eq!(
        Lockfile::parse_any("a\nb\n").unwrap_err(),
        Error::UnknownFormat
    );
}

#[test]
fn an_indented_file_is_read_whole_or_refused() {
    for (name, _) in SAMPLES {
        let (format, text) = sample(name);
        if let Ok(indented) = Lockfile::parse(format, &format!("\n{text}").replace('\n', "\n  ")) {
            let plain = Lockfile::parse(format, &text).unwrap();
            assert_eq!(listing(&indented), listing(&plain), "{name}");
        }
    }
}

#[test]
fn other_versions_of_a_format_are_refused() {
    for (name, old, new) in [
        ("npm-v3/package-lock.json", "Version\": 3", "Version\": 5"),
        ("bun/bun.lock", "Version\": 2", "Version\": 4"),
        ("pnpm-v9/pnpm-lock.yaml", "'9.0'", "'10.0'"),
        ("uv/uv.lock", "version = 1\n", "version = 2\n"),
        ("uv/pylock.toml", "\"1.0\"", "\"2.0\""),
        ("pipenv/Pipfile.lock", "spec\": 6", "spec\": 7"),
        ("cargo/Cargo.lock", "version = 4\n", "version = 5\n"),
    ] {
        let (format, text) = sample(name);
        let error = Lockfile::parse(format, &text.replace(old, new)).unwrap_err();
        assert_eq!(error, Error::UnsupportedVersion, "{name}");
    }
}

#[test]
fn a_pnpm_file_that_is_cut_short_is_refused() {
    for (name, cut_at) in [
        ("pnpm-v9", "  ms@2.1.3:"),
        ("pnpm-v6", "packages:"),
        ("pnpm-v5", "packages:"),
    ] {
        let (format, text) = sample(&format!("{name}/pnpm-lock.yaml"));
        let (head, _) = text.split_once(cut_at).unwrap();
        assert_eq!(Lockfile::parse(format, head).unwrap_err(), Error::Malformed);
    }
}

#[test]
fn an_entry_of_pnpm_5_that_has_no_name_is_reported() {
    let (format, text) = sample("pnpm-v5/pnpm-lock.yaml");
    let line = text
        .lines()
        .position(|it| it.starts_with("  git.example"))
        .unwrap()
        + 1;
    assert_eq!(
        Lockfile::parse(format, &text).unwrap().opaque_line,
        Some(line)
    );
    let named = text.replace(
        "type: git}",
        "type: git}\n    name: git-dep\n    version: 1.4.0",
    );
    let named = Lockfile::parse(format, &named).unwrap();
    assert_eq!(named.opaque_line, None);
    assert!(listing(&named).contains(&"git-dep@1.4.0".to_owned()));
}

#[test]
#[ignore = "needs the test data"]
fn version_4_of_npms_lockfile_is_read() {
    let text = fs::read_to_string(test_data("cases/package-lock.v4.json")).unwrap();
    let found = listing(&Lockfile::parse(LockfileFormat::Npm, &text).unwrap());
    assert!(found.contains(&"chalk@4.1.2".to_owned()), "{found:?}");
}

#[test]
fn a_file_that_would_fill_memory_is_refused_at_its_limit() {
    for (format, text, limit) in [
        (
            LockfileFormat::Uv,
            format!("a = [{}]", "{},".repeat(100_001)),
            "100000 tables",
        ),
        (
            LockfileFormat::Cargo,
            format!("{}a = 1", "a.".repeat(100_001)),
            "100000 tables",
        ),
        (
            LockfileFormat::Pnpm,
            format!("a: [{}]", "1,".repeat(500_000)),
            "500000 inline",
        ),
        (LockfileFormat::Pnpm, "- ".repeat(100), "64 levels"),
        (
            LockfileFormat::Requirements,
            "a\n".repeat(300_002),
            "300000 entries",
        ),
        (
            LockfileFormat::Yarn,
            format!("{}a@1:\n", "a@1, ".repeat(300_000)),
            "300000 ranges",
        ),
        (
            LockfileFormat::Bun,
            format!("[{}]", "0,".repeat(1_000_001)),
            "1000000 items",
        ),
    ] {
        let error = Lockfile::parse(format, &text).unwrap_err().to_string();
        assert!(error.contains(limit), "{format:?}: {error}");
    }
}

#[test]
fn what_pnpm_bundles_is_named_without_a_version() {
    let text =
        "lockfileVersion: '6.0'\npackages:\n  /a@1.0.0:\n    bundledDependencies:\n    - b\n";
    assert_eq!(
        listing(&Lockfile::parse(LockfileFormat::Pnpm, text).unwrap()),
        ["a@1.0.0", "b"]
    );
    let all = Lockfile::parse(LockfileFormat::Pnpm, &text.replace("\n    - b", " true")).unwrap();
    assert_eq!(all.opaque_line, Some(4));
}

#[test]
fn the_tarball_that_an_entry_downloads_counts_whatever_the_entry_says() {
    let text = r#"{"lockfileVersion": 3, "packages": {"node_modules/a/node_modules/@s/b": {
        "version": "1.0.0", "resolved": "https://registry.example/npm/@s/b/-/@s/b-1.0.1.tgz"}}}"#;
    let found = listing(&Lockfile::parse(LockfileFormat::Npm, text).unwrap());
    assert_eq!(found, ["@s/b@1.0.0", "@s/b@1.0.1"]);
}

#[test]
fn formats_are_known_by_their_usual_names() {
    for (name, format) in [
        ("a/npm-shrinkwrap.json", Some(LockfileFormat::Npm)),
        ("pylock.dev.toml", Some(LockfileFormat::Pylock)),
        ("dev-requirements.txt", Some(LockfileFormat::Requirements)),
        ("requirements/base.txt", Some(LockfileFormat::Requirements)),
        (
            "requirements/py311/prod.txt",
            Some(LockfileFormat::Requirements),
        ),
        ("requirements.pip", Some(LockfileFormat::Requirements)),
        ("constraints.txt", Some(LockfileFormat::Requirements)),
        ("train.py.lock", Some(LockfileFormat::Uv)),
        ("pnpm-lock.topic.yaml", Some(LockfileFormat::Pnpm)),
        ("package.json", None),
        ("notes.txt", None),
    ] {
        assert_eq!(LockfileFormat::of(Path::new(name)), format, "{name}");
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn damage_never_panics(index in 0..SAMPLES.len(), at: prop::sample::Index, junk in "[ -~\né]{0,4}") {
        let (format, text) = sample(SAMPLES[index].0);
        let (head, tail) = text.split_at(at.index(text.len()));
        for damaged in [format!("{head}{junk}"), format!("{head}{junk}{tail}")] {
            if let Err(Error::Line(line)) = Lockfile::parse(format, &damaged) {
                prop_assert!(line <= damaged.lines().count() + 1);
            }
        }
    }
}
