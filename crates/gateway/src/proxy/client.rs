//! Connections to the providers.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use http::{Request, Response};
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client as Pool;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::crypto::ring;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio::time::timeout;

use crate::body::Body;
use crate::failure::{Failure, with_causes};
use crate::limits::MAX_HEAD_BYTES;
use crate::{StartError, Upstream};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Short, so that a connection is seldom reused just as the provider closes it.
const POOL_IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// Keeps address translators from forgetting a connection on which a model is thinking.
const TCP_KEEPALIVE: Duration = Duration::from_mins(1);

/// Sends each request once, to the address in it: it knows no redirect and no proxy setting.
#[derive(Debug)]
pub struct Client {
    pool: Pool<HttpsConnector<HttpConnector>, Body>,
    patience: Duration,
}

impl Client {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds four times as fast"
    )]
    pub fn new(extra_roots_pem: Option<&str>, patience: Duration) -> Result<Self, StartError> {
        let tls = ClientConfig::builder_with_provider(Arc::new(ring::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| StartError::Tls(error.to_string()))?
            .with_root_certificates(roots(extra_roots_pem)?)
            .with_no_client_auth();
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        tcp.set_keepalive(Some(TCP_KEEPALIVE));
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(tls)
            .https_or_http()
            .enable_http1()
            .wrap_connector(tcp);
        let pool = Pool::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(POOL_IDLE_TIMEOUT)
            .http1_max_buf_size(MAX_HEAD_BYTES)
            .build(connector);
        Ok(Self { pool, patience })
    }

    pub async fn send(
        &self,
        upstream: &Upstream,
        request: Request<Body>,
    ) -> Result<Response<Incoming>, Failure> {
        let sent = timeout(self.patience, self.pool.request(request)).await;
        sent.map_err(|_| Failure::ProviderSilent(self.patience))?
            .map_err(|error| {
                let cause = error.source().unwrap_or(&error);
                if error.is_connect() {
                    let (server, cause) = (upstream.server(), with_causes(cause));
                    return Failure::ProviderUnreachable(format!("{server}: {cause}"));
                }
                // An upload that is passed on can fail on the client's side.
                let ours = cause
                    .source()
                    .and_then(|cause| cause.downcast_ref::<Failure>());
                ours.cloned()
                    .unwrap_or_else(|| Failure::ProviderFailed(with_causes(cause)))
            })
    }
}

fn roots(extra_pem: Option<&str>) -> Result<RootCertStore, StartError> {
    let mut roots: RootCertStore = webpki_roots::TLS_SERVER_ROOTS.iter().cloned().collect();
    if let Some(pem) = extra_pem {
        let certificates =
            CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>();
        let (added, ignored) = roots.add_parsable_certificates(certificates.unwrap_or_default());
        if added == 0 || ignored > 0 {
            return Err(StartError::BadRoots);
        }
    }
    Ok(roots)
}
