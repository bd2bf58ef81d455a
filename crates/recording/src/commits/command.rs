//! What a command's words suggest.
//!
//! This never shows that a commit was made: git does. It only tells which of the commands that were
//! running at the time could have made it.

use crate::shell::{after_program, is_quoting, words};

/// Git's options that come before the subcommand and take the next word.
const WITH_A_VALUE: [&str; 5] = ["-C", "-c", "--git-dir", "--work-tree", "--namespace"];
/// Programs that print what something else wrote.
const READERS: [&str; 9] = [
    "cat", "echo", "grep", "head", "less", "printf", "rg", "sed", "tail",
];

/// A way to make a commit that has changes of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Commit,
    Amend,
    Revert,
    /// Going on after a conflict.
    Continue,
}

/// How well a command fits a commit, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// The message came from somewhere else.
    Unspelled,
    /// The command has part of the subject.
    Similar,
    /// The command has the subject.
    Spelled,
    /// The log has the commit's id.
    Named,
}

#[derive(Debug)]
struct Invocation<'a> {
    verb: Verb,
    /// The command from the start of the message on.
    message: Option<&'a str>,
    has_heredoc: bool,
    is_a_fixup: bool,
}

#[derive(Debug, Default)]
pub(super) struct Hints<'a> {
    text: &'a str,
    invocations: Vec<Invocation<'a>>,
    /// Whether it brings in other commits' changes without committing them.
    pub copies: bool,
    /// Whether it resets and throws the changes away.
    pub discards: bool,
}

impl<'a> Hints<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let mut hints = Self {
            text,
            ..Self::default()
        };
        for rest in after_program(text, "git") {
            hints.read_git(rest);
        }
        hints
    }

    fn read_git(&mut self, rest: &'a str) {
        let mut words = words(rest);
        let subcommand = loop {
            match words.next() {
                Some((option, _)) if WITH_A_VALUE.contains(&option) => drop(words.next()),
                Some((option, _)) if option.starts_with('-') => {}
                Some((word, _)) => break word,
                None => return,
            }
        };
        let args: Vec<_> = words.collect();
        let has = |option| args.iter().any(|(word, _)| *word == option);
        let defers = has("--no-commit") || has("-n");
        self.copies |= matches!(subcommand, "merge" | "pull") && has("--squash");
        self.copies |= subcommand == "cherry-pick" && defers;
        self.discards |= subcommand == "reset" && (has("--hard") || has("--keep"));
        let verb = match subcommand {
            "commit" if has("--dry-run") || has("--help") || has("-h") => return,
            "commit" if has("--amend") => Verb::Amend,
            "commit" | "ci" => Verb::Commit,
            "revert" if !defers => Verb::Revert,
            "rebase" | "cherry-pick" | "merge" if has("--continue") => Verb::Continue,
            _ => return,
        };
        let message = args.iter().find_map(|(_, onward)| message(onward));
        let first_line = rest.lines().next().unwrap_or_default();
        let folds =
            |(word, _): &(&str, _)| word.starts_with("--fixup") || word.starts_with("--squash");
        self.invocations.push(Invocation {
            verb,
            message: message.filter(|_| verb != Verb::Revert),
            is_a_fixup: args.iter().any(folds),
            has_heredoc: first_line.contains("<<"),
        });
    }

    pub(super) fn may_commit(&self) -> bool {
        !self.invocations.is_empty()
    }

    /// How many commits it can make.
    pub(super) fn capacity(&self, fit: Fit) -> usize {
        let loops = ["do", "xargs", "foreach", "ForEach-Object"];
        if fit > Fit::Unspelled && loops.iter().any(|word| self.runs(word)) {
            return usize::MAX;
        }
        self.invocations.len()
    }

    /// Whether it may go on after its tool has returned.
    pub(super) fn is_detached(&self) -> bool {
        let is_lone = |(at, _)| {
            let (before, after): (&str, &str) = self.text.split_at(at);
            // One in a message is followed by other words.
            let next = after[1..].trim_start_matches([' ', '\r']);
            let followers = ["\n", ")", ";", "'", "\"", "disown", "echo ", "sleep "];
            !before.ends_with('&')
                && (next.is_empty() || followers.iter().any(|it| next.starts_with(it)))
        };
        self.text.match_indices('&').any(is_lone) || self.runs("setsid") || self.runs("Start-Job")
    }

    /// Whether a commit's id in its output may be someone else's.
    pub(super) fn may_quote(&self) -> bool {
        let prints = |program: &str, rest: &str| {
            let before = self.text[..self.text.len() - rest.len()].trim_end_matches(program);
            let args: Vec<_> = words(rest).map(|(word, _)| word).collect();
            let writes_a_file =
                |arg: &&str| arg.starts_with('>') || (program == "sed" && arg.starts_with("-i"));
            let has_own_text = matches!(program, "echo" | "printf")
                && !args.iter().any(|it| it.contains(['[', '$']));
            !(before.trim_end().ends_with('|') || has_own_text || args.iter().any(writes_a_file))
        };
        (READERS.iter())
            .any(|program| after_program(self.text, program).any(|it| prints(program, it)))
    }

    /// Whether it may copy a commit, for when no reflog says so.
    pub(super) fn may_rewrite(&self) -> bool {
        let words = ["--amend", "cherry-pick", "rebase", "reset", "git am"];
        self.copies || words.iter().any(|word| self.text.contains(word))
    }

    /// How well it fits a commit with this subject that was made in one of these ways.
    pub(super) fn fit(&self, verbs: &[Verb], subject: &str) -> Option<Fit> {
        let subject = subject.trim();
        let has_lines = ["<<", "@'", "@\""].iter().any(|it| self.text.contains(it));
        // Codex logs a command that is still running as a string in JavaScript.
        let lines = || self.text.lines().flat_map(|line| line.split("\\n"));
        let is_subject = |line: &str| {
            let [line, subject] =
                [line.trim(), subject].map(|it| it.chars().filter(|&it| it != '\\'));
            line.eq(subject)
        };
        let is_a_line = || has_lines && lines().any(is_subject);
        let fit = |invocation: &Invocation| match invocation.message {
            _ if invocation.is_a_fixup => {
                let openings = ["fixup! ", "squash! ", "amend! "];
                openings
                    .iter()
                    .any(|it| subject.starts_with(it))
                    .then_some(Fit::Similar)
            }
            Some(message) if spells(message, subject) => Some(Fit::Spelled),
            _ if is_a_line() => Some(Fit::Spelled),
            _ if invocation.has_heredoc => None,
            Some(message) => resembles(message, subject),
            None => Some(Fit::Unspelled),
        };
        let invocations = self.invocations.iter();
        let invocations = invocations.filter(|it| verbs.contains(&it.verb));
        invocations.filter_map(fit).max()
    }

    fn runs(&self, program: &str) -> bool {
        after_program(self.text, program).next().is_some()
    }
}

/// If `text` starts with the option that gives a message, the text from that message on.
fn message(text: &str) -> Option<&str> {
    let short = || {
        let flags = text.strip_prefix('-')?;
        let flags = flags.trim_start_matches(['a', 'e', 'i', 'n', 'o', 'q', 's', 'v']);
        flags.strip_prefix('m')
    };
    let message = text.strip_prefix("--message").or_else(short)?;
    Some(message.trim_start_matches(['=', ' ', '\t']))
}

/// Whether a message's first line is `subject`, however it is quoted.
fn spells(message: &str, subject: &str) -> bool {
    let message = message.strip_prefix('$').unwrap_or(message);
    let mut rest = message.trim_start_matches(|it| is_quoting(it) || it == '\n');
    for letter in subject.chars().filter(|&it| !is_quoting(it)) {
        match rest.trim_start_matches(is_quoting).strip_prefix(letter) {
            Some(next) => rest = next,
            None => return false,
        }
    }
    if message.starts_with(is_quoting) {
        let rest = rest.trim_start_matches([' ', '\r']);
        rest.starts_with(is_quoting) || rest.starts_with('\n')
    } else {
        let ends = |it: char| it.is_whitespace() || is_quoting(it) || ";&|)>".contains(it);
        rest.chars().next().is_none_or(ends)
    }
}

/// A variable may fill in the end of a message, and a hook may add a ticket's number to it.
fn resembles(message: &str, subject: &str) -> Option<Fit> {
    let is_quoted = message.starts_with(is_quoting);
    let text = message.trim_start_matches(['"', '\'', '\\']);
    let ends = |it: char| is_quoting(it) || "$\n".contains(it) || (!is_quoted && it == ' ');
    let (stem, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
    if rest.starts_with(['$', '`']) && !message.starts_with('\'') {
        let fit = if stem.is_empty() {
            Fit::Unspelled
        } else {
            Fit::Similar
        };
        return subject.starts_with(stem).then_some(fit);
    }
    let (before, after) = subject.split_once(stem).filter(|_| !stem.is_empty())?;
    let is_a_tag = |tag: &str| tag.is_empty() || tag.contains([':', '[', '#', '-']);
    let is_one_word = |tag: &str| !tag.trim().contains(' ');
    let tags = [before, after];
    (tags.iter().all(|tag| is_a_tag(tag) && is_one_word(tag))).then_some(Fit::Similar)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(command: &str, subject: &str) -> Option<Fit> {
        Hints::of(command).fit(&[Verb::Commit], subject)
    }

    #[test]
    fn a_subject_is_found_however_it_is_quoted() {
        for command in [
            r#"git commit -qam "Don't stop" | tail -1"#,
            r"git commit --message='Don'\''t stop'",
            r#"sh -c "git commit -m \"Don't stop\"""#,
            "git -C 'my repo' -c a=b commit \\\n  -m \"Don't stop\n\nWhy.\"",
            "git commit -m \"$(cat <<'EOF'\nDon't stop\n\nWhy.\nEOF\n)\"",
            "/usr/bin/git commit -F - <<EOF\nDon't stop\nEOF",
            r#"await tools.exec_command({"cmd":"git commit -F - <<'EOF'\nDon't stop\nEOF"})"#,
            r#"& "C:\Git\git.exe" commit -m "Don't stop""#,
            "git.exe commit -m @'\r\nDon't stop\r\n'@",
        ] {
            assert_eq!(fit(command, "Don't stop"), Some(Fit::Spelled), "{command}");
            assert_eq!(fit(command, "Stop"), None, "{command}");
        }
        assert_eq!(fit("(git commit -m fix)", "fix"), Some(Fit::Spelled));
    }

    #[test]
    fn a_message_from_elsewhere_fits_less_well() {
        let similar = Some(Fit::Similar);
        assert_eq!(fit(r#"git commit -m "Step $i""#, "Step 2"), similar);
        assert_eq!(fit("git commit -m 'Fix it'", "[AB-1] Fix it"), similar);
        for command in ["git commit -F msg", r#"git commit -m "$MESSAGE""#] {
            assert_eq!(fit(command, "Anything"), Some(Fit::Unspelled));
        }
    }

    #[test]
    fn only_an_ampersand_that_ends_a_command_detaches_it() {
        for (command, is_detached) in [
            ("(sleep 9; git commit -m x) >/dev/null 2>&1 &", true),
            ("git commit -m x & disown", true),
            ("git add . &&\ngit commit -m 'Search & replace' 2>&1", false),
        ] {
            assert_eq!(Hints::of(command).is_detached(), is_detached, "{command}");
        }
    }

    #[test]
    fn other_commands_and_other_messages_do_not_fit() {
        for command in [
            "git log --grep commit",
            "pre-commit run --all-files",
            "grep 'git commit' README.md",
            "git commit --dry-run",
            "git commit --amend --no-edit",
            "git commit -m 'fix the parser'",
            "git commit -m fixed",
            "git commit -m fi",
        ] {
            assert_eq!(fit(command, "fix"), None, "{command}");
        }
    }
}
