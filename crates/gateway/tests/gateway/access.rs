//! Which key opens what.

use conduct_gateway::{AccessKey, Config, StartError};
use conduct_test_support::loopback::{Call, Provider};

use crate::harness::{API_KEY, Served, assert_error, messages};

const PROXY_KEY: &str = "proxy-key-of-the-tests";

fn exposed(config: &mut Config) {
    config.behind_tls = true;
    config.proxy_key = Some(PROXY_KEY.parse().unwrap());
}

#[test]
fn only_health_and_the_key_set_are_open() {
    let served = Served::with(Provider::of_models(), exposed).unwrap();
    for open in ["/health", "/v1/.well-known/jwks.json"] {
        served.send(&Call::get(open)).json(200);
    }
    for call in [
        Call::get("/v1/agents/default/checkpoints"),
        Call::get("/v1/conversations/a/bundle"),
        Call::get("/metrics"),
        Call::get("/openapi.json"),
        Call::new("POST", "/v1/events", ""),
    ] {
        assert_error(served.send(&call), 401, "invalid-api-key");
        for wrong in [
            "",
            PROXY_KEY,
            &API_KEY[1..],
            &format!("{API_KEY}x"),
            &API_KEY.to_uppercase(),
        ] {
            assert_eq!(
                served
                    .send(&call.clone().header("x-mnemom-api-key", wrong))
                    .status,
                401
            );
            assert_eq!(
                served
                    .send(
                        &call
                            .clone()
                            .header("authorization", &format!("Bearer {wrong}"))
                    )
                    .status,
                401
            );
        }
        assert_ne!(
            served
                .send(
                    &call
                        .clone()
                        .header("authorization", &format!("bearer {API_KEY}"))
                )
                .status,
            401
        );
        assert_ne!(served.with_key(call).status, 401);
    }
}

#[test]
fn the_proxy_key_alone_opens_the_proxy() {
    let served = Served::with(Provider::of_models(), exposed).unwrap();
    for call in [messages(false), Call::get("/openai/v1/models")] {
        assert_error(served.send(&call), 401, "invalid-api-key");
        assert_error(served.with_key(call.clone()), 401, "invalid-api-key");
        // That header goes on to the provider, so it is no place for our key.
        let as_bearer = call
            .clone()
            .header("authorization", &format!("Bearer {PROXY_KEY}"));
        assert_error(served.send(&as_bearer), 401, "invalid-api-key");
        served
            .send(&call.header("x-mnemom-api-key", PROXY_KEY))
            .text(200);
    }
    assert_eq!(served.provider.requests().len(), 2);
}

#[test]
fn a_web_page_cannot_use_a_proxy_that_has_no_key() {
    let served = Served::new(Provider::of_models());
    let from_page = messages(false).header("origin", "https://site.example");
    assert_error(served.send(&from_page), 403, "from-web-page");
    assert!(served.provider.requests().is_empty());
}

#[test]
fn an_unsafe_configuration_does_not_start() {
    let error =
        |adjust: fn(&mut Config)| Served::with(Provider::of_models(), adjust).err().unwrap();
    assert!(matches!(
        error(|config| config.listen = "0.0.0.0:0".parse().unwrap()),
        StartError::NeedsTls(_)
    ));
    assert!(matches!(
        error(|config| config.listen = "[::]:0".parse().unwrap()),
        StartError::NeedsTls(_)
    ));
    assert!(matches!(
        error(|config| config.behind_tls = true),
        StartError::NeedsProxyKey
    ));
    assert!(matches!(
        error(|config| config.proxy_key = Some(config.api_key.clone())),
        StartError::SameKeys
    ));
    assert!(matches!(
        error(|config| config.upstreams.push(config.upstreams[0].clone())),
        StartError::RepeatedUpstream(_)
    ));
    assert!(matches!(
        error(|config| config.extra_roots = Some(String::new())),
        StartError::BadRoots
    ));
}

#[test]
fn a_key_is_never_blank_and_never_shown() {
    for text in ["", " \r\n", "two words", "é"] {
        assert!(text.parse::<AccessKey>().is_err(), "{text:?}");
    }
    let key: AccessKey = " secret\r\n".parse().unwrap();
    assert_eq!(key, "secret".parse().unwrap());
    assert_eq!(format!("{key:?}"), "AccessKey { .. }");
}
