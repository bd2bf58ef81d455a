//! One Markdown page of the specification, as a part of the whole.

use pulldown_cmark::{CowStr, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use pulldown_cmark::{TextMergeStream, html};

use super::evidence::Evidence;
use super::{escaped, link};

pub struct Chapter {
    pub anchor: String,
    pub title: String,
    pub html: String,
}

impl Chapter {
    pub fn render(name: &str, markdown: &str, evidence: &Evidence, root: &str) -> Self {
        let anchor = name.trim_end_matches(".md");
        let parser = Parser::new_ext(markdown, Options::ENABLE_TABLES);
        let mut events: Vec<_> = TextMergeStream::new(parser).collect();
        let (mut title, mut is_literal) = (String::new(), false);
        for index in 0..events.len() {
            let (event, rest) = events[index..].split_at_mut(1);
            match &mut event[0] {
                Event::Start(Tag::Heading { level, id, .. }) => {
                    let text = heading_text(rest);
                    if *level == HeadingLevel::H1 {
                        (*id, title) = (Some(anchor.into()), text);
                    } else {
                        *id = Some(format!("{anchor}--{}", slug(&text)).into());
                    }
                }
                Event::Start(Tag::Link { dest_url, .. }) => {
                    *dest_url = target(dest_url, rest, anchor, evidence, root).into();
                    is_literal = true;
                }
                Event::Start(Tag::CodeBlock(_)) => is_literal = true,
                Event::End(TagEnd::Link | TagEnd::CodeBlock) => is_literal = false,
                Event::Text(text) if !is_literal => {
                    event[0] = Event::InlineHtml(with_rules_linked(text, evidence).into());
                }
                // The pages have no markup, so `<name>` outside a code span is meant as text.
                Event::Html(text) | Event::InlineHtml(text) => event[0] = Event::Text(text.clone()),
                _ => {}
            }
        }
        let mut html = String::new();
        html::push_html(&mut html, events.into_iter());
        Self {
            anchor: anchor.to_owned(),
            title,
            html,
        }
    }
}

fn heading_text(events: &[Event<'_>]) -> String {
    let inside = events.iter();
    let inside = inside.take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
    let texts = inside.filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(&**text),
        _ => None,
    });
    texts.collect()
}

/// The anchor that Git hosts give a heading, which is what the pages link to.
fn slug(heading: &str) -> String {
    let is_kept = |it: &char| it.is_alphanumeric() || " -_".contains(*it);
    let kept: String = heading.chars().filter(is_kept).collect();
    kept.to_lowercase().replace(' ', "-")
}

/// Where a link leads once all pages are one. A link that reads as a rule's id leads to the rule.
fn target(
    url: &CowStr<'_>,
    inside: &[Event<'_>],
    page: &str,
    evidence: &Evidence,
    root: &str,
) -> String {
    if let Some(Event::Text(id)) = inside.first()
        && evidence.has_rule(id)
    {
        return format!("#{id}");
    }
    let (file, fragment) = url.split_once('#').unwrap_or((url, ""));
    let page = match file.strip_suffix(".md") {
        _ if url.contains("://") => return url.to_string(),
        _ if file.is_empty() => page,
        Some(other) if !other.contains('/') => other,
        _ => {
            let outside = url.strip_prefix("../");
            return outside.map_or_else(|| format!("{root}spec/{url}"), |it| format!("{root}{it}"));
        }
    };
    match fragment {
        "" => format!("#{page}"),
        _ => format!("#{page}--{fragment}"),
    }
}

fn with_rules_linked(text: &str, evidence: &Evidence) -> String {
    let label = text.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
    if let Some(id) = label.filter(|id| evidence.has_rule(id)) {
        let count = evidence.count(id);
        return format!(
            "<a class=\"rule\" id=\"{id}\" href=\"#{id}\">{id}</a> \
             <a class=\"count\" href=\"#cases-{id}\">{count}</a>"
        );
    }
    let ends_word = |it: char| !it.is_ascii_alphanumeric() && it != '-';
    let linked = |piece: &str| match piece.trim_end_matches(ends_word) {
        id if evidence.has_rule(id) => link(&format!("#{id}"), id) + &escaped(&piece[id.len()..]),
        _ => escaped(piece),
    };
    text.split_inclusive(ends_word).map(linked).collect()
}
