//! `conduct prices`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use conduct_events::Unpriced;
use conduct_events::prices::{PriceOrigin, PriceTable, Quote, QuotedRate};
use conduct_https::Uri;
use conduct_render::escape;
use conduct_substrate::{Model, Provider};
use jiff::Timestamp;

use crate::status::Status;
use crate::{clock, home, input, output, prices};

const FEED: &str = "https://genai-prices.pydantic.dev/v1/prices";
const FETCH_TIMEOUT: Duration = Duration::from_mins(1);

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Install a newer price table, which every command and a running gateway then use
    Update {
        /// A file or a URL with prices in the format of genai-prices, or - for standard input
        #[arg(value_name = "FILE|URL", env = "CONDUCT_PRICE_FEED", default_value = FEED)]
        #[arg(hide_env_values = true)]
        from: PathBuf,
    },
    /// Print a model's price and where it is from. The status is 1 if it has none
    Show(Show),
}

#[derive(Debug, clap::Args)]
struct Show {
    /// The model, as an agent or a request names it
    model: Model,
    /// Whose API serves it, if not its maker's
    #[arg(long)]
    provider: Option<Provider>,
    /// The price at this date or time, in place of today's
    #[arg(long, value_name = "TIME", value_parser = clock::since)]
    at: Option<Timestamp>,
    /// Prices that come before the installed and the built-in ones
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Status> {
    match &args.command {
        Command::Update { from } => update(from),
        Command::Show(args) => show(args),
    }
}

fn update(from: &Path) -> Result<Status> {
    let table = match from.to_str().filter(|text| text.contains("://")) {
        Some(url) => fetch(&url.trim().parse().context("that is not a URL")?)?,
        None => prices::read(from)?,
    };
    let (models, source) = (table.models(), table.source());
    ensure!(models > 0, "{source} lists no model; nothing was changed");
    let (folder, path) = (home::dir()?, prices::installed_path()?);
    home::create(&folder)
        .and_then(|()| table.install(&path))
        .with_context(|| format!("cannot write {}", path.display()))?;
    let (noun, path) = (if models == 1 { "model" } else { "models" }, path.display());
    let done = format!("installed the prices of {models} {noun} from {source} in {path}");
    output::print(format_args!("{}\n", escape::message(&done)))?;
    Ok(Status::Success)
}

fn fetch(url: &Uri) -> Result<PriceTable> {
    let source = conduct_https::without_secrets(url);
    let cannot_fetch = || format!("cannot fetch {source}");
    let bytes = conduct_https::get(url, FETCH_TIMEOUT, PriceTable::MAX_BYTES as u64);
    let bytes = bytes.with_context(cannot_fetch)?;
    prices::parse(&input::decode(&bytes).with_context(cannot_fetch)?, &source)
}

fn show(args: &Show) -> Result<Status> {
    let (model, at) = (&args.model, args.at.unwrap_or_else(Timestamp::now));
    let prices = prices::load(args.prices.as_deref())?;
    if let Some(quote) = prices.quote(args.provider.as_ref(), model, at) {
        output::print(describe(&quote)?)?;
        return Ok(Status::Success);
    }
    let unpriced = Unpriced {
        model: model.clone(),
    };
    output::note(if unpriced.is_expected() {
        format!("{unpriced}, since its maker lists none; its calls are left out of the cost")
    } else {
        format!(
            "{unpriced}; run `conduct prices update` for a newer table, or `conduct record \
             --without-price` to leave its calls out of the cost"
        )
    });
    Ok(Status::Negative)
}

fn describe(quote: &Quote) -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    let mut section = |heading: String, rates: &[QuotedRate]| {
        writeln!(text, "{}", escape::message(&heading))?;
        let mut rates = rates.iter();
        rates.try_for_each(|rate| writeln!(text, "  {:<18}{rate}", rate.label))
    };
    section(
        format!("{} at {}", quote.model, quote.provider),
        &quote.rates,
    )?;
    for (name, rates) in &quote.variants {
        section(format!("{name}:"), rates)?;
    }
    let (source, date) = (&quote.source, quote.date);
    let origin = match quote.origin {
        PriceOrigin::BuiltIn => format!("the built-in table, from {source} of {date}"),
        PriceOrigin::Installed => format!("the table installed on {date}, from {source}"),
        PriceOrigin::Supplied => source.clone(),
    };
    section(format!("source: {origin}"), &[])?;
    Ok(text)
}
