//! From a shell command and its output to a commit that the conversation made.
//!
//! Any program can print a line that reads like git's `[main 70f2781] subject`, so such a line is
//! only a claim. It needs a git command in the same script that prints one, and then one of two
//! proofs: no other command can have printed it, or the commit was made while the script ran.
//! Where the script did not run, another commit may start with the same digits, so there the first
//! proof also needs the same subject.

mod confirm;
mod script;
mod shell;

use std::path::{Path, PathBuf};

use conduct_events::{CheckpointId, Conversation, EventId};
use conduct_record_model::Digest;
pub use confirm::complete_commits;
pub(crate) use confirm::confirm;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::script::Script;
use crate::Reading;

/// With fewer digits, some other repository may well have a commit that starts the same.
const DISTINCT_DIGITS: usize = 7;

/// Each printed line is compared with this many of a script's folders and subjects at most.
const MAX_COMPARED: usize = 32;

/// A commit that a log shows being made, and that no repository has confirmed yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommitClaim {
    id: String,
    conversation: String,
    /// The checkpoint of the call that ran the command, where a log can repeat another's calls.
    call: Option<String>,
    /// When the script started and ended, in Unix milliseconds.
    ran: (i64, i64),
    /// Whether only a git command that made it can have printed it.
    proven: bool,
    /// Whether its diff may be someone else's, as after a cherry-pick or an amend.
    copied: bool,
    /// Where the script may have made it. Paths are content, so they are never stored.
    #[serde(skip)]
    dirs: Vec<PathBuf>,
    /// A hash of the subject that was printed. That could be guessed, so it is not stored either.
    #[serde(skip)]
    subject: Option<Digest>,
}

impl CommitClaim {
    /// The commit's id as git printed it, usually abbreviated.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What two claims share if they are one line read twice.
    pub(crate) fn key(&self) -> (String, (i64, i64)) {
        (self.id.clone(), self.ran)
    }

    /// Whether the script was running in this Unix second, which is all that a commit records.
    fn ran_in(&self, second: i64) -> bool {
        let (started, ended) = self.ran;
        (started.div_euclid(1000)..=ended.div_euclid(1000)).contains(&second)
    }

    pub(crate) fn call(&self) -> Option<EventId> {
        Some(self.call.as_ref()?.parse::<CheckpointId>().ok()?.into())
    }
}

/// A script that may commit, and has started.
pub(crate) struct Run {
    script: Script,
    dir: PathBuf,
    conversation: Conversation,
    call: Option<EventId>,
    started: Timestamp,
}

impl Run {
    /// A quick test that spares reading most commands. `text` may still be escaped.
    pub fn may_commit(text: &str) -> bool {
        text.contains("git")
    }

    /// `None` if no command of `script` commits.
    pub fn start(
        script: &str,
        dir: &Path,
        conversation: &Conversation,
        call: Option<EventId>,
        started: Timestamp,
    ) -> Option<Self> {
        let script = Script::read(script, dir);
        let commits = !script.committers.is_empty() || script.quiet > 0;
        commits.then(|| Self {
            script,
            dir: dir.into(),
            conversation: conversation.clone(),
            call,
            started,
        })
    }

    /// Adds the claims that the script's output makes.
    pub fn finish(&self, output: &str, succeeded: bool, ended: Timestamp, reading: &mut Reading) {
        reading.skipped.quiet_commits += self.script.quiet;
        let committers = &self.script.committers;
        if committers.is_empty() {
            return;
        }
        let mut printed: Vec<_> = output.lines().filter_map(summary).collect();
        // Each committer that succeeded printed a line, which may leave none for anything else.
        let all_succeeded = succeeded && committers.iter().all(|committer| committer.decisive);
        let accounts_for = |printed: &[_]| all_succeeded && printed.len() == committers.len();
        let subjects = committers
            .iter()
            .map(|committer| committer.subject.as_deref());
        if (self.script.runs_others || !accounts_for(&printed))
            && committers.len() <= MAX_COMPARED
            && let Some(subjects) = subjects.collect::<Option<Vec<_>>>()
        {
            // A hook may have added to the subject.
            printed.retain(|(_, subject)| subjects.iter().any(|own| subject.contains(own)));
        }
        let proven = accounts_for(&printed);

        let copied = committers.iter().any(|committer| committer.copies);
        let mut dirs = vec![self.dir.clone()];
        dirs.extend(committers.iter().map(|committer| committer.dir.clone()));
        dirs.dedup();
        dirs.truncate(MAX_COMPARED);
        reading
            .claims
            .extend(printed.into_iter().map(|(id, subject)| CommitClaim {
                id: id.to_owned(),
                conversation: self.conversation.as_str().to_owned(),
                call: self.call.map(|call| CheckpointId::from(call).to_string()),
                ran: (self.started.as_millisecond(), ended.as_millisecond()),
                proven: proven && id.len() >= DISTINCT_DIGITS,
                copied,
                dirs: dirs.clone(),
                subject: Some(Digest::of(subject.trim())),
            }));
    }
}

/// The id and subject in `[<branch> <id>] <subject>`. In place of the branch git may print
/// `detached HEAD`, and after it `(root-commit)`, both in the user's language.
fn summary(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix('[')?;
    let (label, subject) = line
        .split_once("] ")
        .or_else(|| Some((line.strip_suffix(']')?, "")))?;
    let (_, id) = label.rsplit_once(' ')?;
    let is_hex = id
        .bytes()
        .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    (is_hex && (4..=64).contains(&id.len())).then_some((id, subject))
}
