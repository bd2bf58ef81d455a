//! `conduct substrate`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use conduct_substrate::{Fingerprint, LockfileHash, Model, ParseIdError, Provider, Sdk};

use crate::status::Status;
use crate::{input, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Print the substrate id that a gateway would record for a request
    Id(IdArgs),
    /// Print a lockfile's hash, for the X-Mnemom-Lockfile-Hash header
    Hash {
        /// The lockfile, or - for standard input. Its bytes are hashed as they are
        file: PathBuf,
    },
    /// Print a substrate id's parts as JSON. If it has several readings, print each and exit 3
    Parse {
        /// The substrate id
        id: String,
    },
}

#[derive(Debug, clap::Args)]
struct IdArgs {
    /// Who serves the call, such as anthropic
    #[arg(long)]
    provider: Provider,
    /// The model that the request names
    #[arg(long)]
    model: Model,
    /// The request's User-Agent, from which a listed SDK is recognized
    #[arg(long, value_name = "UA")]
    user_agent: Option<String>,
    /// The X-Mnemom-Sdk-Version value, such as my-agent@1.4.0. It wins over --user-agent
    #[arg(long, value_name = "SDK")]
    sdk_version: Option<String>,
    /// Add this lockfile's hash
    #[arg(long, value_name = "FILE")]
    lockfile: Option<PathBuf>,
    /// Add this hash of a lockfile
    #[arg(long, value_name = "HASH", conflicts_with = "lockfile")]
    lockfile_hash: Option<LockfileHash>,
    /// Print the four parts and the id as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    match &args.command {
        Command::Id(args) => id(args)?,
        Command::Hash { file } => output::print(format_args!("{}\n", hash(file)?))?,
        Command::Parse { id } => return parse(id),
    }
    Ok(Status::Success)
}

fn id(args: &IdArgs) -> Result<()> {
    let of_file = args.lockfile.as_deref().map(hash).transpose()?;
    let fingerprint = Fingerprint {
        provider: args.provider.clone(),
        model: args.model.clone(),
        sdk: Sdk::from_request(args.sdk_version.as_deref(), args.user_agent.as_deref()),
        lockfile_hash: of_file.or(args.lockfile_hash),
    };
    if args.json {
        return output::print_json(&fingerprint);
    }
    // Every part is printable ASCII.
    output::print(format_args!("{fingerprint}\n"))
}

fn hash(file: &Path) -> Result<LockfileHash> {
    Ok(LockfileHash::of(input::bytes_to_hash(file)?))
}

fn parse(id: &str) -> Result<Status> {
    match id.trim().parse::<Fingerprint>() {
        Ok(fingerprint) => output::print_json(&fingerprint).map(|()| Status::Success),
        Err(ref error @ ParseIdError::Ambiguous(ref readings)) => {
            readings.iter().try_for_each(output::print_json)?;
            output::note(error);
            Ok(Status::Unknown)
        }
        Err(error) => Err(error.into()),
    }
}
