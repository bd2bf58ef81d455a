//! Options and keys.

use std::fs;

use conduct_test_support::loopback::{Call, Provider, Serve};
use conduct_test_support::{Sandbox, run};
use serde_json::json;

use super::{checkpoints, command, messages, start, with_stored_key};

#[test]
fn the_first_start_makes_a_private_api_key_and_later_ones_keep_it() {
    let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
    let file = sandbox.home("conduct/api-key");
    let first = start(&sandbox, &provider);
    let key = fs::read_to_string(&file).unwrap();
    assert!(key.len() > 64 && first.log().contains(file.to_str().unwrap()));
    assert!(!first.log().contains(key.trim()));
    #[cfg(unix)]
    for private in [&file, &sandbox.home("conduct")] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(private.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    drop(first);

    // As an editor on Windows would save it.
    fs::write(&file, format!("\u{feff}{}\r\n", key.trim())).unwrap();
    let second = start(&sandbox, &provider);
    Call::get("/metrics")
        .header("x-mnemom-api-key", key.trim())
        .send(second.address)
        .text(200);
}

#[test]
fn keys_come_from_the_environment() {
    let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
    let keys = [("CONDUCT_API_KEY", "api"), ("CONDUCT_PROXY_KEY", "proxy")];
    let gateway = Serve::start(command(&sandbox, &provider).arg("--behind-tls").envs(keys));
    let status = |call: Call, key| {
        call.header("x-mnemom-api-key", key)
            .send(gateway.address)
            .status
    };
    assert_eq!(
        ["api", "proxy"].map(|key| status(Call::get("/metrics"), key)),
        [200, 401]
    );
    assert_eq!(
        ["api", "proxy"].map(|key| status(messages(false), key)),
        [401, 200]
    );
    assert!(!sandbox.home("conduct/api-key").exists());
}

#[test]
fn what_cannot_be_served_safely_is_refused_with_its_cause() {
    let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
    let taken = provider.url().replace("http://", "--listen=");
    let with_password = provider
        .url()
        .replace("http://", "--upstream=openai=http://me:CANARY@");
    let repeated = format!("--upstream=openai={}", provider.url());
    sandbox.write("not.pem", "text");
    let same_keys = [("CONDUCT_API_KEY", "same"), ("CONDUCT_PROXY_KEY", "same")];
    for (arg, variables, cause) in [
        ("--listen=0.0.0.0:0", &[][..], "--behind-tls"),
        ("--behind-tls", &[], "set CONDUCT_PROXY_KEY"),
        ("--behind-tls", &same_keys, "must differ"),
        (
            "--behind-tls",
            &[("CONDUCT_PROXY_KEY", "")],
            "CONDUCT_PROXY_KEY is set, but",
        ),
        ("--listen=8787", &[], "HOST:PORT"),
        (&taken, &[], "cannot listen on"),
        (&with_password, &[], "no user name"),
        (&repeated, &[], "more than one upstream"),
        ("--upstream-ca=not.pem", &[], "not PEM certificates"),
        ("--provider-timeout=0s", &[], "above zero"),
        ("--provider-timeout=721h", &[], "at most 720h"),
        ("--client-timeout=31d", &[], "at most 720h"),
    ] {
        let outcome = run(command(&sandbox, &provider)
            .arg(arg)
            .envs(variables.iter().copied()))
        .exits(2);
        assert!(
            outcome.stderr.contains(cause) && !outcome.stderr.contains("CANARY"),
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn the_provider_timeout_can_be_set() {
    let (sandbox, provider) = (Sandbox::new(), Provider::start(|_, out| out.stall()));
    let gateway = Serve::start(command(&sandbox, &provider).arg("--provider-timeout=200ms"));
    messages(false).send(gateway.address).text(504);
    assert!(
        gateway
            .log()
            .contains("the provider sent nothing for 200ms")
    );
    assert_eq!(checkpoints(&sandbox, &gateway).len(), 1);
}

#[test]
fn a_price_file_prices_a_model_of_one_s_own() {
    let (sandbox, provider) = (Sandbox::new(), Provider::of_models());
    let model = json!({"id": "mine", "match": {"equals": "mine"}, "prices": {"input_mtok": 10, "output_mtok": 100}});
    let prices =
        json!([{"id": "openai", "name": "OpenAI", "api_pattern": "localhost", "models": [model]}]);
    sandbox.write("prices.json", prices.to_string());
    let gateway = Serve::start(command(&sandbox, &provider).arg("--prices=prices.json"));
    let call = Call::post("/openai/v1/responses", &json!({"model": "mine"}));
    call.header("x-mnemom-conversation-id", "c")
        .send(gateway.address)
        .text(200);

    let bundle = with_stored_key(&sandbox, Call::get("/v1/conversations/c/bundle"));
    let bundle = bundle.send(gateway.address).json(200);
    assert_eq!(bundle["statements"][0]["cost"]["model_cost_mmu"], "330");
}
