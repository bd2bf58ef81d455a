//! Outside text, made harmless for a terminal or for Markdown.
//!
//! ```
//! use conduct_render::escape;
//!
//! assert_eq!(escape::terminal("a\nvalid").to_string(), r"a\u000avalid");
//! assert_eq!(escape::markdown("[x](y)|").to_string(), r"`[x](y)\u007c`");
//! ```

use std::fmt::{self, Display, Write};

/// The longest id, so that no legal value is cut.
const VALUE_CHARS: usize = 256;
const MESSAGE_CHARS: usize = 4096;

/// One value for a terminal: at most 256 characters, with control, line-separator, bidi and
/// invisible characters, and whatever would open a workflow command, as `\uXXXX`.
pub fn terminal(text: &str) -> impl Display {
    fmt::from_fn(move |f| write_capped(f, text, VALUE_CHARS, is_unprintable))
}

/// A path, or a sentence that quotes outside text: as [`terminal`], up to 4,096 characters.
pub fn message(text: &str) -> impl Display {
    fmt::from_fn(move |f| write_capped(f, text, MESSAGE_CHARS, is_unprintable))
}

/// Part of a JSON string, with the same characters spelled out and nothing cut.
pub fn json_fragment(text: &str) -> impl Display {
    fmt::from_fn(move |f| write_capped(f, text, usize::MAX, is_unprintable))
}

/// One value for Markdown, in a table cell too.
///
/// It is a code span, since GitHub turns `@name`, `#1` and bare URLs into links anywhere else,
/// even when their punctuation is escaped.
pub fn markdown(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        // Two backticks with nothing between them would open a longer span.
        let text = if text.is_empty() { " " } else { text };
        f.write_char('`')?;
        write_capped(f, text, VALUE_CHARS, |c| {
            is_unprintable(c) || matches!(c, '`' | '|')
        })?;
        f.write_char('`')
    })
}

/// One cell of a CSV file, which no spreadsheet takes for a formula, whether it splits cells at
/// commas or at semicolons. The CSV writer still has to quote it.
pub fn spreadsheet(text: &str) -> String {
    let text = message(text).to_string();
    let parts = text.split(';').map(|part| {
        let opening = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let is_formula = opening.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{part}", if is_formula { "'" } else { "" })
    });
    parts.collect::<Vec<_>>().join(";")
}

fn write_capped(
    f: &mut fmt::Formatter<'_>,
    text: &str,
    max_chars: usize,
    must_escape: impl Fn(char) -> bool,
) -> fmt::Result {
    let indent = text.len() - text.trim_start().len();
    let mut chars = text.char_indices();
    for (at, c) in chars.by_ref().take(max_chars) {
        // A GitHub Actions log obeys `::` at the start of a line, and `##[` anywhere.
        let opens_command = (c == ':' && at == indent) || (c == '[' && text[..at].ends_with("##"));
        if opens_command || must_escape(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                write!(f, "\\u{unit:04x}")?;
            }
        } else {
            f.write_char(c)?;
        }
    }
    chars.next().map_or(Ok(()), |_| f.write_char('…'))
}

fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{061c}'
                | '\u{200b}'..='\u{200f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2060}'..='\u{206f}'
                | '\u{feff}'
                | '\u{e0000}'..='\u{e007f}'
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_separator_and_bidi_characters_are_spelled_out() {
        let shown = terminal("\u{1b}[2J\u{9b}\u{2028}\u{202e}\u{2066}\u{e0041}µ").to_string();
        assert_eq!(shown, r"\u001b[2J\u009b\u2028\u202e\u2066\udb40\udc41µ");
    }

    #[test]
    fn no_workflow_command_is_opened() {
        let shown = terminal(" ::error::a ##[group]b [c] #[d]").to_string();
        assert_eq!(shown, r" \u003a:error::a ##\u005bgroup]b [c] #[d]");
    }

    #[test]
    fn only_text_past_the_cap_is_cut() {
        let longest = "é".repeat(VALUE_CHARS);
        assert_eq!(terminal(&longest).to_string(), longest);
        assert_eq!(terminal(&format!("{longest}x")).to_string(), longest + "…");
    }

    #[test]
    fn no_cell_opens_a_formula() {
        for (text, shown) in [
            ("=1+1", "'=1+1"),
            (" -1", "' -1"),
            ("@a/b@1", "'@a/b@1"),
            ("\t=1", r"\u0009=1"),
            ("a\n=1", r"a\u000a=1"),
            ("a;\"+1", "a;'\"+1"),
            ("a-b=c", "a-b=c"),
        ] {
            assert_eq!(spreadsheet(text), shown);
        }
    }

    #[test]
    fn markdown_cannot_leave_its_code_span() {
        assert_eq!(markdown("` @a\n#1").to_string(), r"`\u0060 @a\u000a#1`");
        assert_eq!(markdown("").to_string(), "` `");
    }
}
