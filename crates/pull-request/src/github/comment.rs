//! The text of our one comment, whose two parts are written at different times.

const MARKER: &str = "<!-- conduct:record -->\n";
const OUTCOME_MARKER: &str = "\n<!-- conduct:outcome -->\n";

/// A new version of one part of the comment.
#[derive(Clone, Copy, Debug)]
pub(super) enum CommentPart<'a> {
    Record(&'a str),
    Outcome(&'a str),
}

/// Whether a comment's text is of our making. A reply that quotes it is not.
pub(super) fn is_marked(body: &str) -> bool {
    body.starts_with(MARKER.trim_end())
}

/// `old` with one part replaced.
pub(super) fn rewrite(old: &str, part: CommentPart<'_>) -> String {
    // An edit in the browser saves CRLF.
    let old = old.replace("\r\n", "\n");
    let (old_record, old_outcome) = old.split_once(OUTCOME_MARKER).unwrap_or((&old, ""));
    let (record, outcome) = match part {
        CommentPart::Record(record) => (record, old_outcome),
        CommentPart::Outcome(outcome) => (old_record.trim_start_matches(MARKER), outcome),
    };
    let (record, outcome) = (record.trim(), outcome.trim());
    if outcome.is_empty() {
        format!("{MARKER}{record}")
    } else {
        format!("{MARKER}{record}\n{OUTCOME_MARKER}{outcome}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_keeps_the_other() {
        let first = rewrite("", CommentPart::Record("a"));
        let both = rewrite(&first.replace('\n', "\r\n"), CommentPart::Outcome("x"));
        let changed = rewrite(
            &rewrite(&both, CommentPart::Record("b")),
            CommentPart::Outcome("y"),
        );
        assert_eq!(changed, format!("{MARKER}b\n{OUTCOME_MARKER}y"));
        assert_eq!(rewrite(&changed, CommentPart::Outcome("y")), changed);
    }
}
