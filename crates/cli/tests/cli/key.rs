use std::process::Stdio;
use std::time::Instant;
use std::{fs, thread};

use conduct_signer::{PrivateKey, PublicKey};
use conduct_test_support::{Sandbox, run};
use serde_json::{Value, json};

use crate::{command, conduct, manual};

/// The example key of RFC 8037, as `openssl pkey` writes it.
pub const PEM: &str = "-----BEGIN PRIVATE KEY-----
MC4CAQAwBQYDK2VwBCIEIJ1hsZ3v/VpguoRK9JLsLMREScVpezJpGXA7rAMcrn9g
-----END PRIVATE KEY-----
";
/// Its thumbprint, from appendix A.3.
pub const THUMBPRINT: &str = "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k";

/// Runs `conduct key`, which must succeed, and gives its output.
pub fn key(sandbox: &Sandbox, args: &[&str]) -> String {
    let outcome = conduct(sandbox, &[&["key"], args].concat()).exits(0);
    outcome.stdout.trim_end().to_owned()
}

fn kids(key_set: &str) -> Vec<String> {
    let set: Value = serde_json::from_str(key_set).unwrap();
    let keys = set["keys"].as_array().unwrap().iter();
    keys.map(|key| key["kid"].as_str().unwrap().into())
        .collect()
}

fn listed(sandbox: &Sandbox) -> Vec<Value> {
    serde_json::from_str(&key(sandbox, &["list", "--json"])).unwrap()
}

#[test]
fn a_key_is_made_rotated_and_revoked() {
    let sandbox = Sandbox::new();
    let none = conduct(&sandbox, &["key", "jwks"]).exits(2);
    assert!(none.stderr.contains("conduct key new"));

    let first = key(&sandbox, &["new"]);
    let again = conduct(&sandbox, &["key", "new"]).exits(2);
    assert!(again.stderr.contains("conduct key rotate"));
    let second = key(&sandbox, &["rotate"]);
    let third = key(&sandbox, &["revoke", &second]);
    conduct(&sandbox, &["key", "revoke", "-unknown"]).exits(2);

    let list = key(&sandbox, &["list"]);
    let rows = list.lines().map(|row| row.split_whitespace().take(2));
    let words: Vec<_> = rows.flatten().collect();
    let expected = [&first, "retired", &second, "compromised", &third, "active"];
    assert_eq!(words, expected);
    assert_eq!(kids(&key(&sandbox, &["jwks"])), [first, third]);
}

#[test]
fn retired_within_leaves_out_keys_retired_before_then() {
    let sandbox = Sandbox::new();
    let both = [key(&sandbox, &["new"]), key(&sandbox, &["rotate"])];
    let within = |span| kids(&key(&sandbox, &["jwks", "--retired-within", span]));
    assert_eq!(within("25h"), both);

    let index = sandbox.home("conduct/keys/keyring.json");
    let mut stored: Value = serde_json::from_slice(&fs::read(&index).unwrap()).unwrap();
    let then = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(26);
    stored["keys"][0]["since"] = format!("{then:.3}").into();
    fs::write(index, stored.to_string()).unwrap();
    assert_eq!(within("25h"), both[1..]);
    assert_eq!(within("2d"), both);
    assert_eq!(kids(&key(&sandbox, &["jwks"])), both);
}

#[test]
fn a_team_shares_one_key_set() {
    let (ours, theirs) = (Sandbox::new(), Sandbox::new());
    let file = ours.path(".mnemom/jwks.json");
    let merge = |who| key(who, &["jwks", "--merge", file.to_str().unwrap()]);
    let (our_key, their_key) = (key(&ours, &["new"]), key(&theirs, &["new"]));
    thread::scope(|scope| {
        scope.spawn(|| merge(&ours));
        scope.spawn(|| merge(&theirs));
    });
    assert_eq!(kids(&fs::read_to_string(&file).unwrap()).len(), 2);

    let replacement = key(&ours, &["revoke", &our_key]);
    merge(&ours);
    let merged = fs::read_to_string(&file).unwrap();
    assert_eq!(kids(&merged), [their_key, replacement]);
    assert_eq!(fs::read_dir(ours.path(".mnemom")).unwrap().count(), 1);
}

#[test]
fn merging_leaves_a_file_alone_when_it_is_current_or_no_key_set() {
    let sandbox = Sandbox::new();
    key(&sandbox, &["new"]);
    let current = key(&sandbox, &["jwks"]).replace('\n', "\r\n");
    for (text, code) in [(current.as_str(), 0), (r#"{"name":"app"}"#, 2), ("{", 2)] {
        let file = sandbox.write("set.json", text);
        conduct(&sandbox, &["key", "jwks", "--merge", "set.json"]).exits(code);
        assert_eq!(fs::read_to_string(file).unwrap(), text);
    }
}

#[test]
fn import_reads_a_key_as_powershell_saves_it_and_prints_no_secret() {
    let sandbox = Sandbox::new();
    let text = format!("\u{feff}{}", PEM.replace('\n', "\r\n"));
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write("key.pem", utf16);

    let imported = conduct(&sandbox, &["key", "import", "key.pem"]).exits(0);
    assert_eq!(imported.last_line(), THUMBPRINT);
    let shown = [
        imported.stderr,
        key(&sandbox, &["list", "--json"]),
        key(&sandbox, &["jwks"]),
    ];
    assert!(
        !shown
            .concat()
            .contains("nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A")
    );
}

#[test]
fn import_says_why_a_file_is_no_private_key() {
    let sandbox = Sandbox::new();
    let public = json!({ "kty": "OKP", "crv": "Ed25519", "x": "AA" });
    sandbox.write("public.json", public.to_string());
    let refused = conduct(&sandbox, &["key", "import", "public.json"]).exits(2);
    assert!(refused.stderr.contains("public.json: it is a public key"));
    assert!(!sandbox.home("conduct").exists());
}

#[test]
fn the_variable_supplies_a_key_and_an_empty_one_is_refused() {
    let sandbox = Sandbox::new();
    let jwks = |value| {
        let mut jwks = command(&sandbox);
        run(jwks.args(["key", "jwks"]).env("CONDUCT_SIGNING_KEY", value))
    };
    assert_eq!(kids(&jwks(PEM).exits(0).stdout), [THUMBPRINT]);
    assert!(!sandbox.home("conduct").exists());
    assert!(jwks("").exits(2).stderr.contains("it is empty"));
}

#[test]
fn a_kill_in_mid_rotation_loses_no_key() {
    let sandbox = Sandbox::new();
    let started = Instant::now();
    let mut announced = vec![key(&sandbox, &["new"])];
    let whole_run = started.elapsed();

    for step in 0..40 {
        let mut rotate = command(&sandbox);
        rotate.args(["key", "rotate"]).stderr(Stdio::null());
        let mut child = rotate.stdout(Stdio::piped()).spawn().unwrap();
        thread::sleep(whole_run * step / 32);
        child.kill().unwrap();
        let printed = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
        announced.extend(printed.lines().map(String::from));
    }
    announced.push(key(&sandbox, &["rotate"]));

    let rows = listed(&sandbox);
    let held = rows.iter().map(|row| {
        let text = fs::read_to_string(row["file"].as_str().unwrap()).unwrap();
        PrivateKey::parse(&text).unwrap().public_key().clone()
    });
    let held = kids(&PublicKey::jwks(&held.collect::<Vec<_>>()));
    assert_eq!(held, kids(&key(&sandbox, &["jwks"])));
    assert!(announced.iter().all(|kid| held.contains(kid)));
}

#[test]
#[ignore = "needs OpenSSL"]
fn the_manual_runs() {
    let sandbox = Sandbox::new();
    let script = manual::blocks("docs/keys.md", "sh").concat();
    run(&mut manual::shell(&sandbox, &script)).exits(0);

    let keys = listed(&sandbox);
    let states: Vec<_> = keys.iter().map(|key| &key["state"]).collect();
    assert_eq!(states, ["retired", "compromised", "retired", "active"]);
    let published = kids(&fs::read_to_string(sandbox.path(".mnemom/jwks.json")).unwrap());
    assert_eq!(published.len(), 4, "three of ours, and the one for CI");
    assert!(published.iter().all(|kid| keys[1]["kid"] != *kid));
}

#[test]
fn an_id_that_looks_like_an_option_can_be_revoked() {
    for kid in ["--6IM5l0", "-h6IM5l0", "-V6IM5l0"] {
        let sandbox = Sandbox::new();
        sandbox.write("key.pem", PEM);
        assert_eq!(key(&sandbox, &["import", "key.pem", "--kid", kid]), kid);
        key(&sandbox, &["revoke", kid]);
        assert_eq!(listed(&sandbox)[0]["state"], "compromised");
    }
}
