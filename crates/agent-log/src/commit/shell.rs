//! Splitting a shell script into commands and words, so that text in quotes, comments and
//! here-documents is never taken for a command. Nothing is expanded.

use std::mem;

/// What follows a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Joint {
    /// `&&`
    And,
    /// `;`, a line feed, or the end of the script.
    #[default]
    Then,
    /// `||`, `|`, `&` or a parenthesis.
    Other,
}

/// One simple command.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Command {
    /// Its words, without their quotes. A substitution stays as it was written.
    pub words: Vec<String>,
    /// Whether its standard output goes to a file.
    pub redirected: bool,
    pub joint: Joint,
}

/// Substitutions inside one another are followed this deep.
const MAX_DEPTH: usize = 32;

/// The commands of `script`, or `None` if a quote or a substitution is left open.
pub(super) fn commands(script: &str) -> Option<Vec<Command>> {
    Scanner { rest: script }.commands(0)
}

struct Scanner<'a> {
    rest: &'a str,
}

impl Scanner<'_> {
    fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn eat_any(&mut self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.eat(prefix))
    }

    fn next_char(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn skip_blanks(&mut self) {
        while self.eat_any(&[" ", "\t", "\r", "\\\n"]) {}
    }

    /// Reads to the end of the script or, at a `depth` above 0, of the substitution.
    fn commands(&mut self, depth: usize) -> Option<Vec<Command>> {
        let (mut commands, mut command) = (Vec::new(), Command::default());
        let (mut here_documents, mut parentheses) = (Vec::new(), 0_usize);
        loop {
            self.skip_blanks();
            let closed = depth > 0 && parentheses == 0 && self.eat(")");
            if closed || self.rest.is_empty() {
                commands.extend((!command.words.is_empty()).then_some(command));
                return (closed || depth == 0).then_some(commands);
            }
            if self.eat("#") {
                self.rest = self.rest.trim_start_matches(|c| c != '\n');
            } else if self.eat_any(&["2>&", "2>>", "2>", "1>&", ">&", "<<<"]) {
                self.word(depth)?;
            } else if self.eat_any(&["<<-", "<<"]) {
                here_documents.push(self.word(depth)?);
            } else if self.eat_any(&["&>>", "&>", "1>>", "1>", ">>", ">|", ">"]) {
                command.redirected = true;
                self.word(depth)?;
            } else if self.eat("<") {
                self.word(depth)?;
            } else if let Some(joint) = self.joint(&mut here_documents, &mut parentheses) {
                // A line feed after `&&` or `|` joins nothing.
                if joint != Joint::Then || !command.words.is_empty() {
                    command.joint = joint;
                    commands.push(mem::take(&mut command));
                }
            } else {
                command.words.push(self.word(depth)?);
            }
        }
    }

    fn joint(&mut self, here_documents: &mut Vec<String>, open: &mut usize) -> Option<Joint> {
        if self.eat("\n") {
            for end in here_documents.drain(..) {
                self.skip_here_document(&end);
            }
            Some(Joint::Then)
        } else if self.eat(";") {
            Some(Joint::Then)
        } else if self.eat("&&") {
            Some(Joint::And)
        } else if self.eat("(") {
            *open += 1;
            Some(Joint::Other)
        } else if self.eat(")") {
            *open = open.saturating_sub(1);
            Some(Joint::Other)
        } else {
            self.eat_any(&["||", "|", "&"]).then_some(Joint::Other)
        }
    }

    fn skip_here_document(&mut self, end: &str) {
        while !self.rest.is_empty() {
            let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
            self.rest = rest;
            if line.trim_start_matches('\t').trim_end_matches('\r') == end {
                break;
            }
        }
    }

    fn word(&mut self, depth: usize) -> Option<String> {
        const ENDS: [char; 11] = [' ', '\t', '\r', '\n', ';', '&', '|', '(', ')', '<', '>'];
        self.skip_blanks();
        let (mut word, mut quoted) = (String::new(), false);
        while quoted || !(self.rest.is_empty() || self.rest.starts_with(ENDS)) {
            let start = self.rest;
            match self.next_char()? {
                '"' => quoted = !quoted,
                '\'' if !quoted => word += self.through('\'')?,
                '\\' => match self.next_char()? {
                    '\n' => {}
                    escaped if quoted && !"\"\\$`".contains(escaped) => {
                        word.extend(['\\', escaped]);
                    }
                    escaped => word.push(escaped),
                },
                '`' => word.extend(["`", self.through('`')?, "`"]),
                // In `$'…'` a backslash can hide a quote. Such scripts are rare, and left unread.
                '$' if !quoted && self.eat("'") => {
                    word += self.through('\'').filter(|text| !text.ends_with('\\'))?;
                }
                '$' if self.eat("(") => {
                    (depth < MAX_DEPTH).then(|| self.commands(depth + 1))??;
                    word += &start[..start.len() - self.rest.len()];
                }
                other => word.push(other),
            }
        }
        Some(word)
    }

    /// The text before the next `end`, which is consumed too.
    fn through(&mut self, end: char) -> Option<&str> {
        let (text, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(script: &str) -> Vec<Vec<String>> {
        let commands = commands(script).unwrap();
        commands.into_iter().map(|command| command.words).collect()
    }

    #[test]
    fn quotes_comments_and_here_documents_hold_no_commands() {
        assert_eq!(
            words(r#"echo 'a; b' "c && \"d\"" e\;f"#),
            [["echo", "a; b", "c && \"d\"", "e;f"]]
        );
        assert_eq!(words("ls # && git commit\npwd"), [["ls"], ["pwd"]]);
        assert_eq!(
            words("cat <<'END' >f\ngit commit\nEND\nls"),
            [["cat"], ["ls"]]
        );
    }

    #[test]
    fn a_substitution_is_one_word_whatever_it_holds() {
        let message = "$(cat <<'EOF'\nDon't close ) or \" here\nEOF\n)";
        assert_eq!(
            words(&format!("say \"{message}\" && ls -l")),
            [["say", message], ["ls", "-l"]]
        );
    }

    #[test]
    fn only_standard_output_counts_as_redirected() {
        let redirected = |script| commands(script).unwrap()[0].redirected;
        assert!(redirected("a >/dev/null") && redirected("a &> f") && redirected("a 1>>f"));
        assert!(!redirected("a 2>&1") && !redirected("a 2>/dev/null") && !redirected("a <f"));
    }

    #[test]
    fn what_is_left_open_or_nested_too_deep_is_not_read() {
        let deep = "$(".repeat(10_000) + &")".repeat(10_000);
        for script in ["a 'b", "a \"b", "a $(b", "a `b", r"a $'b\'; c'", &deep] {
            assert_eq!(commands(script), None);
        }
    }
}
