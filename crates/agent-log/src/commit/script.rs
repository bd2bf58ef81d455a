//! Which commands of a shell script make git print a new commit.

use std::path::{Path, PathBuf};

use super::shell::{self, Command, Joint};

/// A git command that makes a commit and prints `[<branch> <id>] <subject>`.
#[derive(Debug)]
pub(super) struct Committer {
    /// Where it runs, as far as the script tells.
    pub dir: PathBuf,
    /// The first line of its message, if the script spells that out.
    pub subject: Option<String>,
    /// Whether it repeats a change that was made before, perhaps by someone else.
    pub copies: bool,
    /// Whether the script can only succeed if this command ran and succeeded.
    pub decisive: bool,
}

/// The commands of one script that make commits.
#[derive(Debug, Default)]
pub(super) struct Script {
    pub committers: Vec<Committer>,
    /// How many more were told to print nothing.
    pub quiet: usize,
    /// Whether it runs any program but git.
    pub runs_others: bool,
}

/// Programs and keywords that run the command after them.
const WRAPPERS: [&str; 11] = [
    "command", "do", "else", "env", "exec", "if", "sudo", "then", "time", "timeout", "{",
];
/// Words after which a script's exit status says nothing about one of its commands.
const DIVERSIONS: [&str; 13] = [
    "!", "alias", "case", "exec", "exit", "for", "function", "if", "return", "trap", "until",
    "while", "{",
];
/// Git's own options that take the next word.
const GIT_OPTIONS_WITH_VALUE: [&str; 5] = ["-C", "-c", "--git-dir", "--namespace", "--work-tree"];
/// The options of `git commit` that take the next word.
const OPTIONS_WITH_VALUE: [&str; 9] = [
    "--author",
    "--date",
    "--file",
    "--fixup",
    "--message",
    "--reuse-message",
    "--squash",
    "--template",
    "--trailer",
];
/// Options with which nothing is committed.
const DRY_OPTIONS: [&str; 10] = [
    "--abort",
    "--dry-run",
    "--help",
    "--long",
    "--no-commit",
    "--null",
    "--porcelain",
    "--quit",
    "--short",
    "--skip",
];

impl Script {
    /// Reads a script that starts in `dir`.
    pub fn read(text: &str, dir: &Path) -> Self {
        let commands = shell::commands(text).unwrap_or_default();
        let diverted = |command: &Command| {
            let first = command.words.first();
            first.is_none_or(|word| DIVERSIONS.contains(&word.as_str()))
        };
        // The commands from this one on are joined by `&&` alone, and end the script.
        let last_chain = match commands.split_last() {
            Some((last, before)) if last.joint == Joint::Then && !commands.iter().any(diverted) => {
                match before
                    .iter()
                    .rposition(|command| command.joint != Joint::And)
                {
                    Some(at) if before[at].joint == Joint::Other => at + 2,
                    Some(at) => at + 1,
                    None => 0,
                }
            }
            _ => commands.len(),
        };

        let (mut script, mut dir) = (Self::default(), dir.to_path_buf());
        for (index, command) in commands.iter().enumerate() {
            match unwrapped(&command.words) {
                [cd, .., to] if cd == "cd" || cd == "pushd" => enter(&mut dir, to),
                [program, words @ ..] if is_git(program) => {
                    script.git(words, dir.clone(), command.redirected, index >= last_chain);
                }
                _ => script.runs_others = true,
            }
        }
        script
    }

    fn git(&mut self, mut words: &[String], mut dir: PathBuf, redirected: bool, decisive: bool) {
        let (name, arguments) = loop {
            words = match words {
                [option, value, rest @ ..] if GIT_OPTIONS_WITH_VALUE.contains(&option.as_str()) => {
                    if option == "-C" {
                        enter(&mut dir, value);
                    }
                    rest
                }
                [option, ..] if ["-h", "--help", "-v", "--version"].contains(&option.as_str()) => {
                    return;
                }
                [option, rest @ ..] if option.starts_with('-') => rest,
                [name, arguments @ ..] => break (name.as_str(), arguments),
                [] => return,
            };
        };
        let continues = arguments.iter().any(|word| word == "--continue");
        let copies = match name {
            "commit" | "revert" => false,
            "cherry-pick" => true,
            "merge" | "rebase" if continues => true,
            _ => return,
        };
        let options = Options::read(arguments, name == "commit");
        if options.dry {
            return;
        }
        if options.quiet || redirected {
            self.quiet += 1;
            return;
        }
        self.committers.push(Committer {
            dir,
            subject: options.message.and_then(subject),
            copies: copies || options.amends,
            // These can succeed without making a commit.
            decisive: decisive && !continues && !arguments.iter().any(|word| word == "--ff"),
        });
    }
}

/// Follows a change of folder, unless the result is longer than any real path.
fn enter(dir: &mut PathBuf, to: &str) {
    if dir.as_os_str().len() + to.len() <= 4096 {
        dir.push(to);
    }
}

/// A command without the variables and wrappers before it.
fn unwrapped(words: &[String]) -> &[String] {
    let is_prefix = |word: &&String| {
        let is_duration = word.starts_with(|c: char| c.is_ascii_digit());
        WRAPPERS.contains(&word.as_str()) || word.contains('=') || is_duration
    };
    &words[words.iter().take_while(is_prefix).count()..]
}

fn is_git(program: &str) -> bool {
    matches!(program.rsplit(['/', '\\']).next(), Some("git" | "git.exe"))
}

/// What a committing command's options say.
#[derive(Default)]
struct Options<'a> {
    dry: bool,
    quiet: bool,
    amends: bool,
    message: Option<&'a str>,
}

impl<'a> Options<'a> {
    fn read(arguments: &'a [String], is_commit: bool) -> Self {
        let mut options = Self::default();
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next().filter(|word| *word != "--") {
            let mut message = None;
            if word.starts_with("--") {
                let (name, value) = word
                    .split_once('=')
                    .map_or((word, None), |(n, v)| (n, Some(v)));
                // Git takes any unambiguous start of an option's name.
                let is = |option: &str| option.starts_with(name);
                options.quiet |= is("--quiet");
                options.amends |= is("--amend");
                options.dry |= DRY_OPTIONS.into_iter().any(is);
                if OPTIONS_WITH_VALUE.into_iter().any(is) {
                    message = value.or_else(|| words.next()).filter(|_| is("--message"));
                }
            } else if let Some(letters) = word.strip_prefix('-') {
                let takes_value = letters.find(['m', 'F', 'C', 'c', 't', 'S', 'u', 'X']);
                let (flags, rest) = letters.split_at(takes_value.unwrap_or(letters.len()));
                options.quiet |= flags.contains('q');
                options.dry |= flags.contains(['h', 'z']) || (flags.contains('n') && !is_commit);
                let value = match rest {
                    "m" | "F" | "C" | "c" | "t" | "X" => words.next(),
                    attached => attached.get(1..),
                };
                message = value.filter(|_| is_commit && rest.starts_with('m'));
            }
            options.message = options.message.or(message);
        }
        options
    }
}

/// The first line of a message, which may be a here-document in a substitution.
fn subject(message: &str) -> Option<String> {
    let opening = usize::from(message.starts_with("$(cat <<"));
    let mut lines = message.lines().skip(opening).map(str::trim);
    let first = lines.find(|line| !line.is_empty())?;
    (opening == 1 || !first.contains(['$', '`'])).then(|| first.to_owned())
}
