//! `conduct pr outcome`.

use anyhow::{Context, Result, ensure};
use conduct_git::Repository;
use conduct_pull_request::HistoryError;
use conduct_pull_request::github::{Client, Pull};
use conduct_pull_request::outcome::{Merge, Outcome};
use jiff::{SignedDuration, Timestamp};

use super::actions;
use crate::clock;
use crate::output;
use crate::status::Status;

/// How long `--recent` keeps a merge after its window, since a scheduled run can be dropped.
const GRACE: SignedDuration = SignedDuration::from_hours(3 * 24);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The merge commit, the squashed commit, or the last of a rebase [default: from the Actions event]
    #[arg(long, value_name = "REV")]
    merge: Option<String>,
    /// The branch to search for a revert [default: the pull request's base if known, else HEAD]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// For how long after the merge a revert counts
    #[arg(long, value_name = "DURATION", default_value = "7d", value_parser = window)]
    window: SignedDuration,
    /// Post the check and update the comment with `GITHUB_TOKEN`, and write the job summary
    #[arg(long)]
    github: bool,
    /// Do so for every pull request whose window is open or closed in the last three days
    #[arg(long, requires = "github", conflicts_with = "merge")]
    recent: bool,
    /// The name of the posted check
    #[arg(long, value_name = "NAME", default_value = "Conduct outcome")]
    check_name: String,
}

fn window(text: &str) -> Result<SignedDuration> {
    let window = SignedDuration::try_from(clock::duration(text)?)?;
    ensure!(window.as_secs() > 0, "it must be a second or longer");
    Ok(window)
}

pub fn run(args: &Args, repository: &Repository) -> Result<Status> {
    let github = if args.github {
        actions::client()?
    } else {
        None
    };
    if args.recent {
        return recent(args, repository, &github.context("--recent needs a token")?);
    }
    let event = actions::event()?;
    let merged = event.as_ref().filter(|event| event.merged_at.is_some());
    let merged_as = merged.and_then(|event| event.merge_commit_sha.as_ref());
    let revision = args.merge.as_ref().or(merged_as);
    let revision =
        revision.context("--merge is needed outside a merged pull request's workflow")?;
    let merge = Merge::load(repository, revision)?;

    let mut pull = event.filter(|event| event.was_merged_as(merge.commit()));
    if let (None, Some(github)) = (&pull, &github) {
        pull = github.pull_merged_as(merge.commit())?;
    }
    let outcome = find(args, merge, pull.as_ref(), github.as_ref())?;
    output::print(format_args!("{outcome}\n"))?;
    if args.base.is_none() {
        let branch = &outcome.branch;
        output::note(format_args!(
            "took {branch} as the branch that it went into; --base names another"
        ));
    }
    if args.github {
        publish(args, &outcome, github.as_ref())?;
    }
    Ok(Status::Success)
}

fn recent(args: &Args, repository: &Repository, github: &Client) -> Result<Status> {
    let since = Timestamp::now().checked_sub(args.window.saturating_add(GRACE));
    for pull in github.pulls_merged_since(since.unwrap_or(Timestamp::MIN))? {
        let revision = pull.merge_commit_sha.as_deref().unwrap_or_default();
        let merge = Merge::load(repository, revision).map_err(anyhow::Error::from);
        match merge.and_then(|merge| find(args, merge, Some(&pull), Some(github))) {
            Ok(outcome) => {
                output::print(format_args!("#{}: {outcome}\n", pull.number))?;
                publish(args, &outcome, Some(github))?;
                github.pause_between_posts();
            }
            // Its base branch was deleted or rewritten since.
            Err(error) if error.downcast_ref().is_some_and(HistoryError::is_absence) => {
                output::note(format_args!("#{} is skipped: {error}", pull.number));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(Status::Success)
}

fn find(
    args: &Args,
    mut merge: Merge<'_>,
    pull: Option<&Pull>,
    github: Option<&Client>,
) -> Result<Outcome> {
    let _searching = super::spinner("looking for a revert");
    if let Some(pull) = pull {
        merge.learn_from(pull, github)?;
    }
    Ok(merge.outcome(args.base.as_deref(), args.window, Timestamp::now())?)
}

fn publish(args: &Args, outcome: &Outcome, github: Option<&Client>) -> Result<()> {
    let post = outcome.post(&args.check_name);
    actions::summarize(&post.summary)?;
    if let Some(github) = github {
        actions::note_forbidden(github.post_outcome(&post, outcome.number)?, &post);
    }
    Ok(())
}
