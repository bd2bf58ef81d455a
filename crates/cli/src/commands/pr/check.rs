//! `conduct pr check`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use conduct_git::Repository;
use conduct_pull_request::gitlab::MergeRequest;
use conduct_pull_request::{BundleFile, Conclusion, PullRequest, default_branch};

use super::actions;
use crate::status::Status;
use crate::{input, output, trust};

#[derive(Debug, clap::Args)]
#[allow(clippy::struct_excessive_bools)]
pub struct Args {
    /// The pull request's number [default: from the CI job, else whichever bundle it adds]
    #[arg(long, value_name = "N", value_parser = super::number)]
    number: Option<u64>,
    /// The branch that it goes into [default: from the CI job, else the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Its last commit [default: from the CI job, else HEAD]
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
    /// Fail when a commit that names a coding agent as author or co-author is not bound
    #[arg(long)]
    require_agent_commits: bool,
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

/// What is to be checked.
struct CheckTarget {
    number: Option<u64>,
    base: String,
    head: String,
    is_queued: bool,
}

impl Args {
    /// The options, and for the rest what the CI job says.
    fn subject(&self, repository: &Repository) -> Result<CheckTarget> {
        // The job's commits are not those of some other pull request named on the command line.
        let is_meant = |number| self.number.is_none_or(|given| given == number);
        let pull = actions::event()?.filter(|pull| is_meant(pull.number));
        let group = actions::merge_group()?.filter(|_| self.number.is_none());
        let request = MergeRequest::from_variables(actions::variable);
        let request = request.filter(|request| is_meant(request.number));

        let is_queued = group.is_some() && self.head.is_none();
        let (number, base, head) = if let Some(pull) = pull {
            let newer = pull.newer_base(repository)?.map(|base| base.to_string());
            let base = newer.unwrap_or(pull.base.sha);
            (Some(pull.number), Some(base), Some(pull.head.sha))
        } else if let Some(group) = group {
            (None, Some(group.base_sha), Some(group.head_sha))
        } else if let Some(request) = request {
            (
                Some(request.number),
                request.base(repository)?,
                request.head,
            )
        } else {
            (None, default_branch(repository)?, None)
        };
        let needed = "cannot tell which branch this goes into; name it with --base";
        Ok(CheckTarget {
            number: self.number.or(number),
            base: self.base.clone().or(base).context(needed)?,
            head: self.head.clone().or(head).unwrap_or_else(|| "HEAD".into()),
            is_queued,
        })
    }
}

pub fn run(args: &Args, repository: &Repository) -> Result<Status> {
    let subject = args.subject(repository)?;
    let reading = super::spinner("reading commits");
    let pull_request = PullRequest::load(repository, subject.number, &subject.base, &subject.head)?;
    let bundles = match &args.bundle {
        Some(path) => {
            let text = input::read_text(path, input::MAX_BYTES)?;
            vec![BundleFile::uncommitted(path.display().to_string(), text)]
        }
        None if subject.is_queued => pull_request.added_bundles()?,
        None => Vec::from_iter(pull_request.committed_bundle()?),
    };
    let keys = match &args.jwks {
        Some(path) => Some(trust::read(path, input::MAX_BYTES)?),
        None => pull_request.trusted_keys()?,
    };
    let check = if subject.is_queued {
        pull_request.check_queued(&bundles, keys.as_ref())
    } else {
        pull_request.check(bundles.first(), keys.as_ref())
    };
    let check = (check.failing_closed(args.fail_closed))
        .requiring_agent_commits(args.require_agent_commits)?
        .with_cautions()?;
    drop(reading);

    if args.json {
        output::print_json(&check.to_json())?;
    } else {
        output::print(&check)?;
    }

    if args.github {
        let post = check.post(&args.check_name);
        actions::summarize(&post.summary)?;
        if let Some(github) = actions::client()? {
            actions::note_forbidden(github.post_record(&post, subject.number)?, &post);
        }
    }
    Ok(match check.conclusion() {
        Conclusion::Success | Conclusion::Neutral => Status::Success,
        Conclusion::Failure => Status::Negative,
    })
}
