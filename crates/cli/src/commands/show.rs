//! `conduct show`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use conduct_render::{Style, problems, records, verdict};

use crate::status::Status;
use crate::trust::TrustArgs;
use crate::{input, mistaken, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A bundle or statement, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    trust: TrustArgs,
    /// Print Markdown
    #[arg(long)]
    markdown: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let trust = args.trust.load()?;
    output::note(&trust.origin);
    let style = if args.markdown {
        Style::Markdown
    } else {
        Style::Text
    };
    input::with_text(&args.file, args.trust.max_bytes, |text| {
        let report = trust.verifier.verify(text);
        let report = report.map_err(|error| mistaken::file(error, text));
        let report = report.with_context(|| format!("cannot check {}", input::name(&args.file)))?;
        if let Some(verified) = report.verified() {
            output::print(records(verified, style))?;
            return Ok(Status::Success);
        }
        output::print(format_args!(
            "This does not verify, so nothing in it is shown.\n\n{}\n{}\n",
            problems(&report, style),
            verdict(&report)
        ))?;
        Ok(Status::Negative)
    })
}
