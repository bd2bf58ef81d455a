//! Which commits name a coding agent as their author or co-author.

use conduct_git::{Commit, Error, ObjectId};

use crate::PullRequest;
use crate::location::is_bundle_path;
use crate::range::ids;

const ADDRESSES: [&str; 14] = [
    "aider@aider.chat",
    "amp@ampcode.com",
    "claude@anthropic.com",
    "codex@openai.com",
    "copilot@github.com",
    "crush@charm.land",
    "cursoragent@cursor.com",
    "gemini-cli@google.com",
    "noreply@aider.chat",
    "noreply@anthropic.com",
    "noreply@openai.com",
    "noreply@opencode.ai",
    "openhands@all-hands.dev",
    "qwen-coder@alibabacloud.com",
];

/// Names and GitHub accounts that are no person's. `Claude` alone may be one.
const NAMES: [&str; 20] = [
    "chatgpt-codex-connector[bot]",
    "claude code",
    "claude[bot]",
    "codex",
    "copilot",
    "copilot-swe-agent[bot]",
    "cursor agent",
    "cursor[bot]",
    "devin-ai-integration[bot]",
    "factory-droid[bot]",
    "gemini cli",
    "gemini-cli",
    "gemini-cli[bot]",
    "gemini-code-assist[bot]",
    "github copilot",
    "google-labs-jules[bot]",
    "openai codex",
    "opencode",
    "opencode-agent[bot]",
    "openhands",
];

/// Those of `commits` that name one. A commit with no work in it is left out: nothing can bind it.
pub(super) fn commits_naming_one(
    pull_request: &PullRequest<'_>,
    commits: &[&Commit],
) -> Result<Vec<ObjectId>, Error> {
    let authors = (pull_request.repository).authors(&ids(commits.iter().copied()))?;
    let has_work = |commit: &&Commit| {
        let paths = pull_request.changes(&commit.id);
        paths.is_none_or(|paths| !paths.iter().all(|path| is_bundle_path(path)))
    };
    let names_one = |commit: &&Commit| {
        let author = authors.get(&commit.id).map(String::as_str);
        co_authors(&commit.message).chain(author).any(is_agent)
    };
    let commits = commits.iter().copied();
    Ok(ids(commits.filter(has_work).filter(names_one)))
}

/// From any line, since a squash leaves trailers in the middle of a message, or indents them.
fn co_authors(message: &str) -> impl Iterator<Item = &str> {
    let fields = message.lines().filter_map(|line| line.split_once(':'));
    let is_co_author = |name: &str| name.trim().eq_ignore_ascii_case("co-authored-by");
    fields.filter_map(move |(name, value)| is_co_author(name).then_some(value))
}

/// `identity` is `Name <address>`.
fn is_agent(identity: &str) -> bool {
    let identity = identity.to_ascii_lowercase();
    let (name, address) = identity.split_once('<').unwrap_or((&identity, ""));
    let (name, address) = (name.trim(), address.split('>').next().unwrap_or("").trim());
    // GitHub writes these as `ID+account@users.noreply.github.com`.
    let account = address.strip_suffix("@users.noreply.github.com");
    let account = account.and_then(|local| local.rsplit('+').next());
    ADDRESSES.contains(&address)
        || NAMES.contains(&name)
        || account.is_some_and(|account| NAMES.contains(&account))
        || name.ends_with("(aider)")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agents_are_told_from_people_and_other_bots() {
        for agent in [
            " Claude Opus 4.5 (1M context) <NoReply@Anthropic.com>",
            "Codex <noreply@openai.com>",
            "An agent <198982749+Copilot@users.noreply.github.com>",
            "Test (aider) <test@example.com>",
            "Gemini CLI",
        ] {
            assert!(is_agent(agent), "{agent}");
        }
        for other in [
            "Claude <claude@example.fr>",
            "Test <test@anthropic.com>",
            "Test <noreply@anthropic.com.example>",
            "dependabot[bot] <49699333+dependabot[bot]@users.noreply.github.com>",
            "Test <1+copilot-fan@users.noreply.github.com>",
        ] {
            assert!(!is_agent(other), "{other}");
        }
    }

    #[test]
    fn only_trailers_name_co_authors() {
        let message = "Mention Co-authored-by: a\n\n    CO-AUTHORED-BY: b\r\nReviewed-by: c";
        assert_eq!(co_authors(message).collect::<Vec<_>>(), [" b"]);
    }
}
