//! Whether work in a folder that is gone was done in a clone that has since been moved.

use std::fs;
use std::path::Path;

use conduct_agent_log::{Work, WorkKind};
use conduct_git::{Reflog, Repository};
use jiff::{SignedDuration, Timestamp};

use super::lines::{self, LineCounts};
use super::makers::GitCommand;

/// How far a file's time may be from the times that a log gives its edit.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(1);

/// A move keeps the reflog and the times of files. So either a command spelled out a commit that was
/// made while it ran, or a file has an edit's lines and was last written by it.
pub(crate) fn was_done_here(repository: &Repository, reflogs: &[Reflog], work: &[Work]) -> bool {
    let entries = || reflogs.iter().flat_map(|reflog| &reflog.entries);
    work.iter().any(|work| match GitCommand::of(work) {
        Some(command) => entries().any(|it| command.spelled_out(it.commit.subject(), it.at)),
        None => repository
            .work_tree()
            .is_some_and(|top| last_wrote_in(top, work)),
    })
}

fn last_wrote_in(top: &Path, work: &Work) -> bool {
    let (WorkKind::Edit { path, added, .. }, Some(ended)) = (&work.kind, work.ended) else {
        return false;
    };
    let is_its_file = |former_top: &Path| {
        let file = top.join(path.strip_prefix(former_top).ok()?);
        let facts = file.metadata().ok().filter(fs::Metadata::is_file)?;
        let written = Timestamp::try_from(facts.modified().ok()?).ok()?;
        let is_meanwhile = work.started.duration_since(written) <= CLOCK_SLACK
            && written.duration_since(ended) <= CLOCK_SLACK;
        let contents = is_meanwhile.then(|| fs::read(file).ok())??;
        let mut present: LineCounts = lines::split(&contents).collect();
        let added = lines::from_log(added);
        let says_something = added.iter().any(|line| lines::weight(line) > 0);
        Some(says_something && added.iter().all(|line| present.take(line)))
    };
    let folders = work.folder.iter().flat_map(|folder| folder.ancestors());
    let mut gone = folders.take_while(|folder| !folder.exists());
    gone.any(|folder| is_its_file(folder) == Some(true))
}
