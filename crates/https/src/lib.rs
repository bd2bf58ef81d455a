#![doc = include_str!("../README.md")]

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ureq::http::StatusCode;
pub use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

/// What is sent to this URL could be read or changed on the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the URL must be https, or http to this machine")]
pub struct Insecure;

/// Why a file was not fetched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The URL is not one to fetch from.
    #[error(transparent)]
    Insecure(#[from] Insecure),
    /// The server pointed elsewhere.
    #[error("the server answered {0}, and redirects are not followed")]
    Redirected(StatusCode),
    /// The server answered with something other than the file.
    #[error("the server answered {0}")]
    Refused(StatusCode),
    /// The file is larger than the caller allows.
    #[error("it is larger than the limit of {0} bytes")]
    TooLarge(u64),
    /// No whole answer came.
    #[error(transparent)]
    Transport(#[from] ureq::Error),
}

/// A client for the server at `url`, which gives each request `timeout` in all.
///
/// It goes through the proxy that the environment names, unless the server is on this machine.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds four times as fast"
)]
pub fn client(url: &Uri, timeout: Duration) -> Result<Agent, Insecure> {
    let proxy = match url.scheme_str() {
        Some("http" | "https") if is_loopback(url) => None,
        Some("https") => Proxy::try_from_env(),
        _ => return Err(Insecure),
    };
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(RootCerts::PlatformVerifier);
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(proxy)
        .timeout_global(Some(timeout))
        .user_agent(concat!("conduct/", env!("CARGO_PKG_VERSION")));
    Ok(config.build().new_agent())
}

/// The file at `url`.
///
/// ```no_run
/// let url = "https://keys.example/jwks.json".parse()?;
/// let bytes = conduct_https::get(&url, std::time::Duration::from_secs(15), 1 << 20)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn get(url: &Uri, timeout: Duration, max_bytes: u64) -> Result<Vec<u8>, Error> {
    let response = client(url, timeout)?.get(url).call()?;
    match response.status() {
        StatusCode::OK => {}
        status if status.is_redirection() => return Err(Error::Redirected(status)),
        status => return Err(Error::Refused(status)),
    }
    // A body that reaches ureq's limit is refused, even if it ends there.
    let body = response.into_body().into_with_config();
    match body.limit(max_bytes.saturating_add(1)).read_to_vec() {
        Err(ureq::Error::BodyExceedsLimit(_)) => Err(Error::TooLarge(max_bytes)),
        bytes => Ok(bytes?),
    }
}

/// `url` as a message may show it: without a user, a password or a query.
pub fn without_secrets(url: &Uri) -> String {
    let authority = url.authority().map_or("", |authority| authority.as_str());
    let host = authority.rsplit('@').next().unwrap_or_default();
    let scheme = url.scheme().map(|scheme| format!("{scheme}://"));
    format!("{}{host}{}", scheme.unwrap_or_default(), url.path())
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_for_this_machine_only() {
        let allowed = |url: &str| client(&url.parse().unwrap(), Duration::ZERO).is_ok();
        for url in [
            "https://keys.example/",
            "http://127.0.0.1:1/",
            "http://[::1]/",
            "http://LocalHost/",
        ] {
            assert!(allowed(url), "{url}");
        }
        for url in [
            "http://keys.example/",
            "http://localhost.example/",
            "http://127.0.0.1@keys.example/",
            "ftp://localhost/",
            "/jwks.json",
        ] {
            assert!(!allowed(url), "{url}");
        }
    }

    #[test]
    fn passwords_and_queries_are_not_shown() {
        let url = "https://user:secret@keys.example:8443/jwks.json?token=secret";
        let shown = without_secrets(&url.parse().unwrap());
        assert_eq!(shown, "https://keys.example:8443/jwks.json");
    }
}
