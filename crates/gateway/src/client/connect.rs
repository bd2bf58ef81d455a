//! Opening a connection to an upstream: directly or through a proxy, and over TLS or not.

use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::Uri;
use http::uri::Scheme;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::proxy::matcher::Intercept;
use rustls::crypto::ring;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::Verifier;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tower_service::Service;

use super::tunnel;
use crate::failure::{Failure, with_causes};
use crate::{Config, StartError, Upstream};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Keeps address translators from forgetting a connection on which a model is thinking.
const TCP_KEEPALIVE: Duration = Duration::from_mins(1);

/// A connection, with or without TLS.
pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {
    fn tcp(&self) -> &TcpStream;
}

impl Socket for TcpStream {
    fn tcp(&self) -> &TcpStream {
        self
    }
}

impl Socket for TlsStream<TcpStream> {
    fn tcp(&self) -> &TcpStream {
        self.get_ref().0
    }
}

/// A new connection.
pub struct Connected {
    pub socket: Box<dyn Socket>,
    /// The shortest step of connecting that waited for the server.
    pub round_trip: Duration,
}

/// Connects to one upstream.
pub struct Connector {
    origin: Uri,
    /// What messages call it.
    name: String,
    tls: Option<TlsConnector>,
    proxy: Option<Intercept>,
}

impl Connector {
    /// One for each of the upstreams, in their order.
    pub fn for_each(config: &Config) -> Result<Vec<Self>, StartError> {
        let extra_roots = config.extra_roots.as_deref().map(certificates);
        let extra_roots = extra_roots.transpose()?.unwrap_or_default();
        let is_https = |upstream: &Upstream| upstream.origin().scheme() == Some(&Scheme::HTTPS);
        let needs_tls = config.upstreams.iter().any(is_https);
        let tls = needs_tls.then(|| tls(extra_roots)).transpose();
        let tls = tls.map_err(|error| StartError::Tls(error.to_string()))?;

        let connectors = config.upstreams.iter().map(|upstream| {
            let origin = upstream.origin();
            let proxy = is_https(upstream).then(|| tunnel::proxy_for(&origin, config));
            let proxy = proxy.transpose()?.flatten();
            let mut name = upstream.server();
            if proxy.is_some() {
                name += " through the HTTPS proxy";
            }
            let tls = tls.clone().filter(|_| is_https(upstream));
            Ok(Self {
                origin,
                name,
                tls,
                proxy,
            })
        });
        connectors.collect()
    }

    pub async fn connect(&self) -> Result<Connected, Failure> {
        let connected = timeout(CONNECT_TIMEOUT, self.try_connect()).await;
        let connected = connected.unwrap_or_else(|_| Err("the connection timed out".into()));
        connected.map_err(|cause| {
            Failure::ProviderUnreachable(format!("{}: {}", self.name, with_causes(&*cause)))
        })
    }

    async fn try_connect(&self) -> Result<Connected, Box<dyn Error + Send + Sync>> {
        let mut direct = HttpConnector::new();
        direct.enforce_http(false);
        direct.set_nodelay(true);
        direct.set_keepalive(Some(TCP_KEEPALIVE));
        let start = Instant::now();
        // This service never has to be waited for.
        let tcp = match &self.proxy {
            None => direct.call(self.origin.clone()).await?,
            Some(proxy) => {
                let tcp = direct.call(proxy.uri().clone()).await?;
                tunnel::open(tcp, proxy, &self.origin).await?
            }
        };
        let (tcp, round_trip) = (tcp.into_inner(), start.elapsed());
        let Some(tls) = &self.tls else {
            let socket = Box::new(tcp);
            return Ok(Connected { socket, round_trip });
        };
        let host = self.origin.host().unwrap_or_default();
        let host = ServerName::try_from(host.trim_matches(['[', ']']).to_owned())?;
        let start = Instant::now();
        Ok(Connected {
            socket: Box::new(tls.connect(host, tcp).await?),
            round_trip: round_trip.min(start.elapsed()),
        })
    }
}

impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Trusts the platform's authorities or, where it has none, as in a bare container, Mozilla's.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds four times as fast"
)]
fn tls(extra_roots: Vec<CertificateDer<'static>>) -> Result<TlsConnector, rustls::Error> {
    let crypto = Arc::new(ring::default_provider());
    let builder = ClientConfig::builder_with_provider(crypto.clone());
    let builder = builder.with_safe_default_protocol_versions()?;
    let builder = if let Ok(mut platform) = Verifier::new(crypto.clone()) {
        if !extra_roots.is_empty() {
            platform = Verifier::new_with_extra_roots(extra_roots, crypto)?;
        }
        let builder = builder.dangerous();
        builder.with_custom_certificate_verifier(Arc::new(platform))
    } else {
        let mut roots: RootCertStore = webpki_roots::TLS_SERVER_ROOTS.iter().cloned().collect();
        roots.add_parsable_certificates(extra_roots);
        builder.with_root_certificates(roots)
    };
    Ok(Arc::new(builder.with_no_client_auth()).into())
}

fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>, StartError> {
    let all = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>();
    let all = all.unwrap_or_default();
    match RootCertStore::empty().add_parsable_certificates(all.iter().cloned()) {
        (1.., 0) => Ok(all),
        _ => Err(StartError::BadRoots),
    }
}
