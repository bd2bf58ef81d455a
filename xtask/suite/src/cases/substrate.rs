//! Requests in, fingerprints out; and ids read back.

use crate::authoring::{Area, Draft, Value, json};
use crate::{Outcome, Profile, Request};

const PROVIDER: &str = "openai";
const MODEL: &str = "gpt-5";
const HASH: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
const HASH_HEADER: &str = "X-Mnemom-Lockfile-Hash";
const SDK_HEADER: &str = "X-Mnemom-Sdk-Version";
const NODE: (&str, &str) = ("User-Agent", "OpenAI/JS 6.1.0");
const NODE_SDK: Option<&str> = Some("openai-node@6.1.0");

/// A model, an SDK and a lockfile hash.
type Parts<'a> = (&'a str, Option<&'a str>, Option<&'a str>);

pub fn add(area: &mut Area) {
    models(area);
    hashes(area);
    sdk_headers(area);
    user_agents(area);
    packages(area);
    readings(area);
    for (_, case) in &mut area.drafts {
        case.profile(Profile::Substrate);
    }
}

fn fingerprint((model, sdk, hash): Parts<'_>) -> Value {
    let slots = [PROVIDER, model, sdk.unwrap_or(""), hash.unwrap_or("")];
    json!({
        "provider": PROVIDER, "model": model, "sdk_version": sdk, "lockfile_hash": hash,
        "substrate_id": slots.join(":").trim_end_matches(':'),
    })
}

impl Draft {
    fn calls(&mut self, model: &str, headers: &[(&str, &str)]) -> &mut Self {
        let owned = |&(name, value): &(&str, &str)| (name.into(), value.into());
        self.asks(Request::Fingerprint {
            provider: PROVIDER.into(),
            model: model.into(),
            headers: headers.iter().map(owned).collect(),
        })
    }

    fn ran_on(&mut self, parts: Parts<'_>) {
        self.expects(Outcome::Valid, json!({"fingerprint": fingerprint(parts)}));
    }
}

fn models(area: &mut Area) {
    let with_hash = format!("m::{HASH}");
    #[rustfmt::skip]
    let models = [
        ("colons", "ft:gpt-4o-mini:org::id", "ft:gpt-4o-mini:org::id"),
        ("punctuation", "@cf/a_b.c+d=e~f[1m]@2025", "@cf/a_b.c+d=e~f[1m]@2025"),
        ("outside-its-shape", "\u{a0}my mod\u{e8}le\u{1f600}\n", "my_mod_le_"),
        ("too-long", &"m".repeat(257), &"m".repeat(256)),
        ("ends-in-a-colon", "a:b:", "a_b_"),
        ("holds-a-listed-sdk", "m:openai-node@5:x", "m_openai-node@5_x"),
        ("holds-a-hash", &with_hash, &with_hash.replace(':', "_")),
    ];
    for (name, named, kept) in models {
        let description = "A model is shaped, and cannot pass for another part.";
        area.case(
            &format!("model-{name}"),
            "SUBSTRATE-MODEL SUBSTRATE-ID",
            description,
        )
        .calls(named, &[])
        .ran_on((kept, None, None));
    }
    area.case(
        "model-blank",
        "SUBSTRATE-MODEL",
        "A blank text is no model.",
    )
    .calls(" ", &[])
    .expects(Outcome::Invalid, json!({}));
}

fn hashes(area: &mut Area) {
    #[rustfmt::skip]
    let files: [(&str, &[u8], &str); 5] = [
        ("empty", b"", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"),
        ("lf", b"a==1\n", "a6ad7b420d04165d634b3e8829a00abc06edfed297b979f6995efecf809df957"),
        ("crlf", b"a==1\r\n", "703065e3096485c042d4bf7314f6151fd16d43711d587c047931807abdb62832"),
        ("byte-order-mark", b"\xef\xbb\xbfa==1\n", "d0230e3fce4e6c15e2a6cf5fd47f620d8e5988a05166f6ba6207e47c4204e545"),
        ("not-text", b"\xff\0", "ea5dbf9596d187e9500f23e9a680109475341cf4e81f7e043f7d97152c10772f"),
    ];
    for (name, bytes, hash) in files {
        let input = "lockfile".to_owned();
        area.case(
            &format!("lockfile-{name}"),
            "SUBSTRATE-HASH",
            "Every byte is hashed as it is.",
        )
        .file(&input, bytes)
        .asks(Request::HashLockfile { input })
        .expects(Outcome::Valid, json!({"lockfile_hash": hash}));
    }

    let (rules, untidy) = (
        "SUBSTRATE-HASH-HEADER SUBSTRATE-ID",
        format!(" {}\t", HASH.to_uppercase()),
    );
    area.case(
        "hash-alone",
        rules,
        "A hash is stored in lower case, after an empty slot.",
    )
    .calls(MODEL, &[(HASH_HEADER, &untidy)])
    .ran_on((MODEL, None, Some(HASH)));
    area.case("hash-and-sdk", rules, "All four parts are known.")
        .calls(MODEL, &[NODE, (&HASH_HEADER.to_lowercase(), HASH)])
        .ran_on((MODEL, NODE_SDK, Some(HASH)));
    area.case(
        "hash-not-inferred",
        rules,
        "No other header can fill the hash's slot.",
    )
    .calls(MODEL, &[(SDK_HEADER, &format!("a@1:{HASH}"))])
    .ran_on((MODEL, Some(&format!("a@1_{HASH}")), None));

    let refusal = json!({"status": 400, "error": "invalid-lockfile-hash"});
    for (name, values) in [
        ("empty", &[""][..]),
        ("short", &[&HASH[1..]]),
        ("long", &[&format!("{HASH}0")]),
        ("not-hex", &[&HASH.replace('f', "g")]),
        ("prefixed", &[&format!("0x{}", &HASH[2..])]),
        ("repeated", &[HASH, HASH]),
    ] {
        let headers: Vec<_> = values.iter().map(|value| (HASH_HEADER, *value)).collect();
        area.case(
            &format!("hash-{name}"),
            "SUBSTRATE-HASH-INVALID",
            "The header is not one hash.",
        )
        .calls(MODEL, &headers)
        .expects(Outcome::Invalid, refusal.clone());
    }
}

fn sdk_headers(area: &mut Area) {
    let header = (
        "SUBSTRATE-SDK-HEADER SUBSTRATE-ID",
        "The first header is shaped, and wins unless blank.",
    );
    let rewrite = (
        "SUBSTRATE-SDK-REWRITE",
        "Only a slash before a version is rewritten.",
    );
    let long = "s".repeat(127);
    #[rustfmt::skip]
    let values = [
        (header, "wins", "mine@1.0", "mine@1.0"),
        (header, "blank", " ", "openai-node@6.1.0"),
        (header, "free-form", " my caf\u{e9}: (beta) ", "my caf__ (beta)"),
        (header, "too-long", &format!("{long}ss"), &format!("{long}s")),
        (header, "cut-at-a-space", &format!("{long} s"), &long),
        (rewrite, "slash", "mine/1.0", "mine@1.0"),
        (rewrite, "last-slash", "example.com/mine/v2", "example.com/mine@v2"),
        (rewrite, "scope-and-version", "@anthropic-ai/sdk/0.65.0", "@anthropic-ai/sdk@0.65.0"),
        (rewrite, "scope-alone", "@anthropic-ai/sdk", "@anthropic-ai/sdk"),
        (rewrite, "has-a-version", "example.com/mine@v2", "example.com/mine@v2"),
        (rewrite, "nothing-before", "/1.0", "/1.0"),
        (rewrite, "nothing-after", "mine/", "mine/"),
    ];
    for ((rules, description), name, value, sdk) in values {
        area.case(&format!("sdk-{name}"), rules, description)
            .calls(
                MODEL,
                &[NODE, (SDK_HEADER, value), (SDK_HEADER, "second@2")],
            )
            .ran_on((MODEL, Some(sdk), None));
    }
}

fn user_agents(area: &mut Area) {
    #[rustfmt::skip]
    let agents = [
        ("anthropic-python", "AsyncAnthropicBedrock/Python 0.9.1", Some("anthropic-sdk-python@0.9.1")),
        ("anthropic-js", "Anthropic/JS 1.0.0-beta.2", Some("@anthropic-ai/sdk@1.0.0-beta.2")),
        ("openai-python", "AsyncAzureOpenAI/Python 2.1.0", Some("openai-python@2.1.0")),
        ("openai-js", NODE.1, NODE_SDK),
        ("google-genai", "google-genai-sdk/1.2.0 gl-python/3.13.1", Some("google-genai-python@1.2.0")),
        ("google-vertex", "google-genai-sdk/1.2.0+vertex-genai-modules/1.9.0 gl-python/3.13.1", Some("google-cloud-aiplatform@1.9.0")),
        ("listed-name", "anthropic-sdk-typescript/0.3.0", Some("anthropic-sdk-typescript@0.3.0")),
        ("listed-name-with-scope", "@anthropic-ai/sdk/0.3.0", Some("@anthropic-ai/sdk@0.3.0")),
        ("first-match", "mine/1 OpenAI/JS 6.1.0 openai-python/2", NODE_SDK),
        ("google-for-node", "google-genai-sdk/1.2.0 gl-node/v22.1.0", None),
        ("unlisted", "curl/8.5.0", None),
        ("part-of-a-word", "not-openai-node/6.1.0", None),
        ("other-case", "openai/js 6.1.0", None),
        ("no-version", "OpenAI/JS latest", None),
    ];
    for (name, agent, sdk) in agents {
        let description = "Only a listed SDK with a version is recognized.";
        area.case(
            &format!("agent-{name}"),
            "SUBSTRATE-USER-AGENT",
            description,
        )
        .calls(MODEL, &[("User-Agent", agent)])
        .ran_on((MODEL, sdk, None));
    }
}

fn packages(area: &mut Area) {
    for (sdk, package) in [
        ("anthropic-sdk-python", Some(("PyPI", "anthropic"))),
        (
            "anthropic-sdk-typescript",
            Some(("npm", "@anthropic-ai/sdk")),
        ),
        ("@anthropic-ai/sdk", Some(("npm", "@anthropic-ai/sdk"))),
        ("openai-python", Some(("PyPI", "openai"))),
        ("openai-node", Some(("npm", "openai"))),
        ("google-genai-python", Some(("PyPI", "google-genai"))),
        (
            "google-cloud-aiplatform",
            Some(("PyPI", "google-cloud-aiplatform")),
        ),
        ("@scope/unlisted", Some(("npm", "@scope/unlisted"))),
        ("openai", None),
    ] {
        let name = format!("package-{}", sdk.replace('@', "").replace('/', "-"));
        let package = package.map(|(registry, name)| json!({"registry": registry, "name": name}));
        area.case(
            &name,
            "SUBSTRATE-PACKAGE",
            "A listed or scoped name has a known package.",
        )
        .calls(MODEL, &[(SDK_HEADER, &format!("{sdk}@1.0"))])
        .expects(Outcome::Valid, json!({"package": package}));
    }
}

fn readings(area: &mut Area) {
    let (hash, upper) = (Some(HASH), HASH.to_uppercase());
    let (with_sdk, with_hash) = (format!("m:a@1:{HASH}"), format!("m:{HASH}"));
    #[rustfmt::skip]
    let ids: [(&str, &str, &[Parts<'_>]); 11] = [
        ("model", "openai:m", &[("m", None, None)]),
        ("listed-sdk", "openai:m:8b:openai-node@6.1.0", &[("m:8b", NODE_SDK, None)]),
        ("hash", &format!("openai:m:8b::{HASH}"), &[("m:8b", None, hash)]),
        ("all-parts", &format!("openai:m:openai-node@6.1.0:{HASH}"), &[("m", NODE_SDK, hash)]),
        ("sdk-that-no-model-could-end-in", "openai:m:my sdk", &[("m", Some("my sdk"), None)]),
        ("colon-in-model", "openai:m:8b", &[("m:8b", None, None), ("m", Some("8b"), None)]),
        ("hash-without-its-slot", &format!("openai:{with_hash}"), &[(&with_hash, None, None), ("m", hash, None)]),
        ("unlisted-sdk-and-hash", &format!("openai:{with_sdk}"), &[(&with_sdk, None, None), ("m:a@1", hash, None), ("m", Some("a@1"), hash)]),
        ("upper-case-hash", &format!("openai:m:openai-node@6.1.0:{upper}"), &[]),
        ("no-model", "openai", &[]),
        ("empty-last-slot", "openai:m:", &[]),
    ];
    for (name, id, readings) in ids {
        let (outcome, description) = match readings {
            [] => (Outcome::Invalid, "No fingerprint has this id."),
            [_] => (Outcome::Valid, "One fingerprint has this id."),
            _ => (Outcome::Invalid, "Several fingerprints have this id."),
        };
        let readings: Vec<_> = readings.iter().copied().map(fingerprint).collect();
        area.case(&format!("parse-{name}"), "SUBSTRATE-PARSE", description)
            .asks(Request::ParseSubstrateId { id: id.into() })
            .expects(outcome, json!({"readings": readings}));
    }
}
