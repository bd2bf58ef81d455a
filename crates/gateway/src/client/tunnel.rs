//! Reaching an upstream through an HTTPS proxy.

use std::error::Error;

use bytes::Bytes;
use http::header::{HOST, PROXY_AUTHORIZATION};
use http::uri::{Authority, Scheme};
use http::{Request, Uri};
use http_body_util::Empty;
use hyper::client::conn::http1::handshake;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use crate::{Config, StartError};

const HTTPS_PORT: u16 = 443;

/// The proxy for an `https` origin, unless there is none or the origin is excepted.
pub fn proxy_for(origin: &Uri, config: &Config) -> Result<Option<Intercept>, StartError> {
    let excepted = hosts_at(origin.port_u16().unwrap_or(HTTPS_PORT), &config.no_proxy);
    let proxies = Matcher::builder().https(config.https_proxy.trim());
    let proxies = proxies.no(excepted).build_strict();
    match proxies.map_err(|_| StartError::BadProxy)?.intercept(origin) {
        Some(proxy) if proxy.uri().scheme() != Some(&Scheme::HTTP) => Err(StartError::BadProxy),
        proxy => Ok(proxy),
    }
}

/// The entries of `no_proxy` that hold for `port`, as the matcher takes them: with commas between
/// them, and with no ports.
fn hosts_at(port: u16, no_proxy: &str) -> String {
    let entries = no_proxy.split(',').flat_map(str::split_whitespace);
    let hosts = entries.filter_map(|entry| match entry.parse::<Authority>() {
        Ok(it) if it.port_u16().is_some_and(|named| named != port) => None,
        Ok(it) => Some(it.host().trim_matches(['[', ']']).to_owned()),
        // A range, or a bare IPv6 address.
        Err(_) => Some(entry.to_owned()),
    });
    hosts.collect::<Vec<_>>().join(",")
}

/// Makes a connection to `proxy` one to `origin`. hyper-util's tunnel would hide a refusal's status.
pub async fn open(
    tcp: TokioIo<TcpStream>,
    proxy: &Intercept,
    origin: &Uri,
) -> Result<TokioIo<TcpStream>, Box<dyn Error + Send + Sync>> {
    let port = origin.port_u16().unwrap_or(HTTPS_PORT);
    let target = format!("{}:{port}", origin.host().unwrap_or_default());
    let mut request = Request::connect(&target).header(HOST, &target);
    if let Some(credentials) = proxy.basic_auth() {
        request = request.header(PROXY_AUTHORIZATION, credentials);
    }
    let request = request.body(Empty::<Bytes>::new())?;
    let (mut sender, connection) = handshake(tcp).await?;
    let accepted = async {
        let status = sender.send_request(request).await?.status();
        if status.is_success() {
            return Ok::<_, Box<dyn Error + Send + Sync>>(());
        }
        Err(format!("the proxy answered {status}").into())
    };
    let freed = async { Ok(connection.without_shutdown().await) };
    let ((), parts) = tokio::try_join!(accepted, freed)?;
    Ok(parts?.io)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_with_a_port_holds_for_that_port_alone() {
        let no_proxy = "a:443 b:80,\t.c, [::1]:443 ::2 fe80::1 10.0.0.0/8,,*";
        assert_eq!(hosts_at(443, no_proxy), "a,.c,::1,::2,fe80::1,10.0.0.0/8,*");
    }
}
