//! What a gateway is started with.

use std::io;
use std::net::SocketAddr;

use conduct_events::Prices;
use conduct_keyring::Keyring;
use conduct_ledger::Location;

use crate::limits::MAX_TIMEOUT;
use crate::{AccessKey, Provider, Timeouts, Upstream};

/// A gateway's settings.
#[derive(Debug)]
pub struct Config {
    /// Where to listen. Beyond loopback it needs `behind_tls`.
    pub listen: SocketAddr,
    /// Says that TLS ends in front of the gateway. It needs a `proxy_key`.
    pub behind_tls: bool,
    /// Opens the read routes and the event route.
    pub api_key: AccessKey,
    /// Opens the proxy routes and nothing else. Without one they are open.
    pub proxy_key: Option<AccessKey>,
    /// Where calls go. A provider that is not here is not served.
    pub upstreams: Vec<Upstream>,
    /// Certificate authorities to trust for upstreams, as PEM, besides the platform's.
    pub extra_roots: Option<String>,
    /// The `http://` proxy through which `https` upstreams are reached, as `HTTPS_PROXY` has it.
    /// Empty for none.
    pub https_proxy: String,
    /// The hosts that are reached without it, as `NO_PROXY` has them.
    pub no_proxy: String,
    /// The bytes that open connections and requests may hold together, such as
    /// [`DEFAULT_MEMORY`](crate::DEFAULT_MEMORY).
    pub memory: usize,
    /// How long to wait for clients and providers.
    pub timeouts: Timeouts,
    /// Where the ledger is.
    pub ledger: Location,
    /// What calls are priced by.
    pub prices: Prices,
    /// Signs bundles, and gives the key set.
    pub keyring: Keyring,
    /// Takes one line for each problem that the operator should know of. No line holds a header,
    /// path, query or body.
    pub log: fn(&str),
}

/// Why a gateway does not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// Keys and prompts would cross a network in the clear.
    #[error("{0} is beyond loopback, and the gateway does not speak TLS")]
    NeedsTls(SocketAddr),
    /// Anyone could make calls and fill the ledger.
    #[error("a gateway that other machines can reach needs a proxy key")]
    NeedsProxyKey,
    /// Every agent could read the ledger and post events.
    #[error("the proxy key must differ from the API key")]
    SameKeys,
    /// It is not clear where this provider's calls should go.
    #[error("{} has more than one upstream", .0.name())]
    RepeatedUpstream(Provider),
    /// One of the `timeouts` is too long.
    #[error("a timeout is at most {}h", MAX_TIMEOUT.as_secs() / 3600)]
    LongTimeout,
    /// `extra_roots` has no certificate, or one that cannot be used.
    #[error("the certificate authorities are not PEM certificates")]
    BadRoots,
    /// `https_proxy` cannot be used. Going around it might not be allowed.
    #[error(
        "the proxy for HTTPS must be written http://HOST:PORT or http://USER:PASSWORD@HOST:PORT"
    )]
    BadProxy,
    /// The TLS library refused its settings.
    #[error("cannot set up TLS: {0}")]
    Tls(String),
    /// The address is taken, or is not this machine's.
    #[error("cannot listen on {0}")]
    Listen(SocketAddr, #[source] io::Error),
    /// The ledger cannot be opened.
    #[error(transparent)]
    Ledger(#[from] conduct_ledger::Error),
    /// The system gave no thread to write the ledger on.
    #[error("cannot start a thread")]
    Thread(#[source] io::Error),
}

impl Config {
    pub(crate) fn check(&self) -> Result<(), StartError> {
        if !self.behind_tls && !self.listen.ip().to_canonical().is_loopback() {
            return Err(StartError::NeedsTls(self.listen));
        }
        match &self.proxy_key {
            None if self.behind_tls => return Err(StartError::NeedsProxyKey),
            Some(key) if *key == self.api_key => return Err(StartError::SameKeys),
            _ => {}
        }
        if self.timeouts.client.max(self.timeouts.provider) > MAX_TIMEOUT {
            return Err(StartError::LongTimeout);
        }
        let is_repeated = |provider: &Provider| {
            self.upstreams
                .iter()
                .filter(|upstream| upstream.provider() == *provider)
                .count()
                > 1
        };
        let repeated = Provider::ALL.into_iter().find(is_repeated);
        repeated.map_or(Ok(()), |provider| {
            Err(StartError::RepeatedUpstream(provider))
        })
    }
}
