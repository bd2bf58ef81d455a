//! What shows each rule: its cases, or the tests that name it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use conduct_suite::Stored;
use pulldown_cmark::{Event, Parser, Tag, TagEnd, html};
use serde_json::json;

use super::{escaped, link};
use crate::conformance::{self, CASES};
use crate::{coverage, rules};

pub struct Evidence(BTreeMap<String, Shown>);

#[derive(Default)]
struct Shown {
    cases: Vec<Stored>,
    test_files: BTreeSet<String>,
}

impl Evidence {
    pub fn load() -> Result<Self> {
        let ids = rules::load()?.into_keys();
        let mut by_rule: BTreeMap<_, _> = ids.map(|id| (id, Shown::default())).collect();
        for stored in conformance::cases()? {
            for id in &stored.case.rules {
                let shown = by_rule.entry(id.clone()).or_default();
                shown.cases.push(stored.clone());
            }
        }
        for (id, file) in coverage::in_tests()? {
            by_rule.entry(id).or_default().test_files.insert(file);
        }
        Ok(Self(by_rule))
    }

    pub fn has_rule(&self, id: &str) -> bool {
        self.0.contains_key(id)
    }

    /// What a rule's link to its cases reads.
    pub fn count(&self, id: &str) -> String {
        match self.0.get(id).map_or(0, |shown| shown.cases.len()) {
            0 => "tests".to_owned(),
            1 => "1 case".to_owned(),
            count => format!("{count} cases"),
        }
    }

    pub fn appendix(&self, root: &str) -> String {
        let section = |(id, shown): (&String, &Shown)| {
            let cases = shown.cases.iter().map(|stored| case_item(stored, root));
            let tests = shown.test_files.iter().map(|file| {
                let file = escaped(file);
                format!("<li>The tests in <code>{file}</code> of the source repository</li>\n")
            });
            format!(
                "<h3 id=\"cases-{id}\">{}</h3>\n<ul class=\"cases\">\n{}</ul>\n",
                link(&format!("#{id}"), id),
                cases.chain(tests).collect::<String>(),
            )
        };
        format!(
            "<h1 id=\"cases\">The cases of each rule</h1>\n\
             <p>Each name links to a file in the suite's archive, which has to be unpacked.</p>\n{}",
            self.0.iter().map(section).collect::<String>(),
        )
    }
}

fn case_item(Stored { name, case, .. }: &Stored, root: &str) -> String {
    let inline = Parser::new(&case.description).filter_map(|event| match event {
        Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => None,
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        other => Some(other),
    });
    let mut description = String::new();
    html::push_html(&mut description, inline);
    let [profile, outcome] = [json!(case.profile), json!(case.expect.outcome)];
    format!(
        "<li>{} <span class=\"count\">{}, {}</span> {description}</li>\n",
        link(&format!("{root}{CASES}/{name}/case.json"), name),
        profile.as_str().unwrap_or_default(),
        outcome.as_str().unwrap_or_default(),
    )
}
