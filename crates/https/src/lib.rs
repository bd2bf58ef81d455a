#![doc = include_str!("../README.md")]

use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

/// A client that gives each request `timeout` in all.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds four times as fast"
)]
pub fn client(proxy: Option<Proxy>, timeout: Duration) -> Agent {
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(RootCerts::PlatformVerifier);
    Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(proxy)
        .timeout_global(Some(timeout))
        .user_agent(concat!("conduct/", env!("CARGO_PKG_VERSION")))
        .build()
        .new_agent()
}
