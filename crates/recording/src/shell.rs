//! Finding words in a command, in any shell. It follows no shell's grammar.

/// The most of a command that is read after one program's name.
const MOST_READ: usize = 4096;

/// What follows each place where `program` is a word that does not start a quotation.
pub(crate) fn after_program<'a>(text: &'a str, program: &str) -> impl Iterator<Item = &'a str> {
    // Few commands have the word, and `contains` is much the quickest way to tell.
    let places = text.contains(program).then(|| text.match_indices(program));
    places.into_iter().flatten().filter_map(|(at, found)| {
        let (before, rest) = (&text[..at], &text[at + found.len()..]);
        let rest = rest
            .strip_prefix(".exe")
            .map_or(rest, |it| it.trim_start_matches(is_quoting));
        let is_joined = before.ends_with(|it: char| it.is_alphanumeric() || "-_.".contains(it))
            && !before.ends_with("\\n");
        let is_quoted = before.ends_with(['"', '\'', '`']) && !opens_a_script(before);
        let is_a_word = !is_joined && !is_quoted && rest.starts_with(char::is_whitespace);
        is_a_word.then_some(rest)
    })
}

/// Whether `text` ends with a quote in which a shell is given commands.
pub(crate) fn opens_a_script(text: &str) -> bool {
    let Some(before) = text.strip_suffix(['"', '\'', '`']) else {
        return false;
    };
    let before = before.trim_end_matches([' ', '\\']);
    let runners = ["-c", "-lc", "-Command", "eval", "cmd:", "\"cmd\":"];
    let without_flags =
        (before.strip_suffix('c')).map(|it| it.trim_end_matches(['e', 'i', 'l', 'u', 'v', 'x']));
    runners.iter().any(|it| before.ends_with(it))
        || without_flags.is_some_and(|it| it.ends_with(" -"))
}

/// The words up to the end of a simple command: each without its outer quotes, and the text from it on.
pub(crate) fn words(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = &text[..text.floor_char_boundary(MOST_READ)];
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches([' ', '\t']);
        while let Some(next_line) = rest.strip_prefix("\\\n") {
            rest = next_line.trim_start();
        }
        let (mut quote, mut previous) = (None, ' ');
        let end = rest.find(|it: char| {
            if std::mem::replace(&mut previous, it) == '\\' && it == ' ' {
                return false;
            }
            quote = match quote {
                None if it == '"' || it == '\'' => Some(it),
                Some(open) if open != it => Some(open),
                _ => None,
            };
            quote.is_none() && (it.is_whitespace() || ";&|)".contains(it))
        });
        let (onward, word) = (rest, &rest[..end.unwrap_or(rest.len())]);
        rest = &rest[word.len()..];
        (!word.is_empty()).then(|| (word.trim_matches(['"', '\'']), onward))
    })
}

pub(crate) fn is_quoting(letter: char) -> bool {
    matches!(letter, '"' | '\'' | '\\' | '`')
}
