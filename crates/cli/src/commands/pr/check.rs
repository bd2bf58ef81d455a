//! `conduct pr check`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use conduct_git::Repository;
use conduct_pull_request::{Bundle, Conclusion, PullRequest};

use super::actions;
use crate::status::Status;
use crate::{input, output, trust};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The pull request's number [default: from the Actions event]
    #[arg(long, value_name = "N", value_parser = super::number)]
    number: Option<u64>,
    /// The branch that it goes into [default: from the Actions event]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Its last commit [default: from the Actions event, else HEAD]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// Check this bundle in place of the committed one
    #[arg(long, value_name = "FILE")]
    bundle: Option<PathBuf>,
    /// Trust these keys in place of .mnemom/jwks.json on the base branch
    #[arg(long, value_name = "FILE")]
    jwks: Option<PathBuf>,
    /// Fail when there is no bundle, no key set, or a bundle for another head
    #[arg(long)]
    fail_closed: bool,
    /// Post the check and the comment with `GITHUB_TOKEN`, and write the job summary
    #[arg(long)]
    github: bool,
    /// The name of the posted check
    #[arg(long, value_name = "NAME", default_value = "Conduct record")]
    check_name: String,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, repository: &Repository) -> Result<Status> {
    let event = actions::event()?;
    // The event's commits are not those of some other pull request named on the command line.
    let event = event.filter(|event| args.number.is_none_or(|number| number == event.number));
    let event = event.as_ref();
    let needed = |flag| format!("{flag} is needed outside a pull request's workflow");
    let number = args.number.or(event.map(|event| event.number));
    let number = number.with_context(|| needed("--number"))?;
    let base = if let Some(base) = &args.base {
        base.clone()
    } else {
        let event = event.with_context(|| needed("--base"))?;
        let newer = event.newer_base(repository)?;
        newer.map_or_else(|| event.base.sha.clone(), |base| base.to_string())
    };
    let head = args.head.as_ref().or(event.map(|event| &event.head.sha));
    let reading = super::spinner("reading commits");
    let pull_request = PullRequest::load(repository, number, &base, head.map_or("HEAD", |it| it))?;
    drop(reading);

    let bundle = match &args.bundle {
        Some(path) => {
            let text = input::read_text(path, input::MAX_BYTES)?;
            Some(Bundle::uncommitted(path.display().to_string(), text))
        }
        None => pull_request.committed_bundle()?,
    };
    let keys = match &args.jwks {
        Some(path) => Some(trust::read(path, input::MAX_BYTES)?),
        None => pull_request.trusted_keys()?,
    };
    let check = pull_request.check(bundle.as_ref(), keys.as_ref());
    let check = check.failing_closed(args.fail_closed);
    if args.json {
        output::print_json(&check.to_json())?;
    } else {
        output::print(&check)?;
    }

    if args.github {
        let post = check.post(&args.check_name);
        actions::summarize(&post.summary)?;
        if let Some(github) = actions::client()? {
            actions::note_forbidden(github.post_record(&post, number)?, &post);
        }
    }
    Ok(match check.conclusion() {
        Conclusion::Success | Conclusion::Neutral => Status::Success,
        Conclusion::Failure => Status::Negative,
    })
}
