//! `conduct serve`.

use std::env;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use conduct_gateway::{
    AccessKey, Config, DEFAULT_MEMORY, Gateway, Provider, StartError, Timeouts, Upstream,
};
use tokio::runtime::Runtime;
use tokio::sync::oneshot;

use crate::status::Status;
use crate::{clock, home, input, keys, ledger, output};

const API_KEY: &str = "CONDUCT_API_KEY";
const API_KEY_FILE: &str = "api-key";
const PROXY_KEY: &str = "CONDUCT_PROXY_KEY";
/// Clients wait while another writer has the ledger. Their calls are stored later if this runs out.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Keys:
  CONDUCT_API_KEY    Opens the read routes and the event route [default: made on first start]
  CONDUCT_PROXY_KEY  If set, every call to a provider needs it. It opens nothing else")]
pub struct Args {
    /// Where to listen. Port 0 takes any free port.
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8787", value_parser = address)]
    listen: SocketAddr,

    /// Send the calls for anthropic, openai or gemini here, in place of its public API. The call's
    /// path is added to the URL, which may end in /v1 or not.
    #[arg(long, value_name = "PROVIDER=URL")]
    upstream: Vec<String>,

    /// Also trust these certificate authorities (PEM) for upstreams.
    #[arg(long, value_name = "FILE")]
    upstream_ca: Option<PathBuf>,

    /// Prices that come before the installed and the built-in ones, in the format of genai-prices.
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,

    /// Say that TLS ends in front of the gateway, which may then listen beyond loopback. It needs
    /// a proxy key.
    #[arg(long)]
    behind_tls: bool,

    /// The memory that open connections and requests may hold together. Past it, the largest get 503
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(16..))]
    #[arg(default_value_t = u32::try_from(DEFAULT_MEMORY >> 20).unwrap_or(u32::MAX))]
    memory: u32,

    /// How long a provider may stay silent, such as 90s or 2h [default: 1h]
    #[arg(long, value_name = "DURATION", value_parser = clock::positive_duration)]
    provider_timeout: Option<Duration>,

    /// How long a client may stay silent while it is not waiting for a provider [default: 2m]
    #[arg(long, value_name = "DURATION", value_parser = clock::positive_duration)]
    client_timeout: Option<Duration>,
}

pub fn run(args: &Args) -> Result<Status> {
    // This makes the ledger, and applies the organization's id.
    ledger::open()?;
    let config = args.config()?;
    // An open call takes two sockets, and a usual soft limit is 256 or 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        output::note(format_args!(
            "cannot raise the limit of open files: {error}"
        ));
    }
    Runtime::new()?.block_on(serve(config))?;
    Ok(Status::Success)
}

async fn serve(config: Config) -> Result<()> {
    let upstreams = config.upstreams.clone();
    let gateway = Gateway::bind(config).map_err(with_advice)?;
    keys::signer_or_create()?;
    let mut next_signal = stop_signals()?;
    for upstream in upstreams {
        output::note(format_args!("upstream {upstream}"));
    }
    output::print(format_args!("listening on http://{}\n", gateway.address()))?;

    let (stop, stopped) = oneshot::channel();
    let second_signal = async {
        next_signal().await;
        output::note("waiting for open calls to finish; a second signal cuts them off");
        let _ = stop.send(());
        next_signal().await;
    };
    tokio::select! {
        () = gateway.serve(async { stopped.await.unwrap_or_default() }) => {}
        () = second_signal => {}
    }
    Ok(())
}

impl Args {
    fn config(&self) -> Result<Config> {
        // Parsed here, because clap would repeat a URL that has a password in it.
        let upstreams = self.upstream.iter().map(|text| text.parse());
        let mut upstreams: Vec<Upstream> =
            upstreams.collect::<Result<_, _>>().context("--upstream")?;
        for provider in Provider::ALL {
            if !upstreams
                .iter()
                .any(|upstream| upstream.provider() == provider)
            {
                upstreams.push(provider.public_upstream());
            }
        }
        let read = |path| input::read_text(path, input::MAX_BYTES);
        let usual = Timeouts::default();
        Ok(Config {
            listen: self.listen,
            behind_tls: self.behind_tls,
            upstreams,
            extra_roots: self.upstream_ca.as_deref().map(read).transpose()?,
            https_proxy: variable(["HTTPS_PROXY", "https_proxy"]),
            no_proxy: variable(["NO_PROXY", "no_proxy"]),
            memory: usize::try_from(u64::from(self.memory) << 20)?,
            timeouts: Timeouts {
                client: self.client_timeout.unwrap_or(usual.client),
                provider: self.provider_timeout.unwrap_or(usual.provider),
            },
            proxy_key: key_from(PROXY_KEY)?,
            api_key: key_from(API_KEY)?.map_or_else(stored_api_key, Ok)?,
            ledger: ledger::location()?.with_lock_timeout(LOCK_TIMEOUT),
            prices: crate::prices::load(self.prices.as_deref())?,
            keyring: keys::keyring()?,
            log: |line| output::note(line),
        })
    }
}

fn address(text: &str) -> Result<SocketAddr> {
    let mut addresses = text.to_socket_addrs().context("write HOST:PORT")?;
    addresses.next().context("the host has no address")
}

/// The first of these spellings of a variable that is set to something.
fn variable(names: [&str; 2]) -> String {
    let mut values = names.into_iter().filter_map(|name| env::var(name).ok());
    values.find(|value| !value.is_empty()).unwrap_or_default()
}

fn key_from(variable: &str) -> Result<Option<AccessKey>> {
    let key = env::var_os(variable).map(|key| key.to_string_lossy().parse());
    key.transpose()
        .with_context(|| format!("{variable} is set, but not to a key"))
}

fn stored_api_key() -> Result<AccessKey> {
    let dir = home::dir()?;
    let path = dir.join(API_KEY_FILE);
    if !path.exists() {
        home::write_once(&dir, API_KEY_FILE, &AccessKey::generate()?)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let key = input::read_text(&path, input::MAX_BYTES)?.parse();
    output::note(format_args!("the API key is in {}", path.display()));
    key.with_context(|| format!("{} does not hold a key", path.display()))
}

/// Starts to listen for SIGTERM and Ctrl-C, and gives a way to wait for the next.
#[cfg(unix)]
fn stop_signals() -> Result<impl AsyncFnMut() -> Option<()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move || {
        tokio::select! {
            signal = terminate.recv() => signal,
            signal = interrupt.recv() => signal,
        }
    })
}

#[cfg(windows)]
fn stop_signals() -> Result<impl AsyncFnMut() -> Option<()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || interrupt.recv().await)
}

fn with_advice(error: StartError) -> anyhow::Error {
    match error {
        StartError::NeedsTls(_) => {
            anyhow!("{error}; end TLS in front of it, pass --behind-tls and set {PROXY_KEY}")
        }
        StartError::NeedsProxyKey => anyhow!("{error}; set {PROXY_KEY}"),
        StartError::BadRoots => anyhow!("--upstream-ca: {error}"),
        StartError::BadProxy => anyhow!("HTTPS_PROXY: {error}"),
        other => other.into(),
    }
}
