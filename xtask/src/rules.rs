//! The rules of the specification, read from its pages.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Result, bail};
use conduct_suite::{SPECIFICATION, Stored};
use conduct_test_support::repository;
use serde_json::json;

pub struct Rule {
    /// The page that has it.
    pub page: String,
    /// Its Markdown, with any table, list or code that follows.
    pub text: String,
}

impl Rule {
    /// Whether a test, rather than a case, has to show it.
    pub fn is_end_to_end(&self) -> bool {
        self.text.starts_with("*(end to end)*")
    }
}

pub type Rules = BTreeMap<String, Rule>;

/// The text of each page, by its file's name.
pub fn pages() -> Result<BTreeMap<String, String>> {
    let mut pages = BTreeMap::new();
    for entry in fs::read_dir(repository("spec"))? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|it| it == "md") {
            let page = entry.file_name().display().to_string();
            pages.insert(page, fs::read_to_string(entry.path())?);
        }
    }
    Ok(pages)
}

pub fn load() -> Result<Rules> {
    let mut rules = Rules::new();
    for (page, markdown) in pages()? {
        read_page(&mut rules, &page, &markdown)?;
    }
    Ok(rules)
}

/// A rule is a paragraph or a list item that begins `**[ID]**`. A paragraph's rule runs on to the
/// next rule or heading.
pub fn read_page(rules: &mut Rules, page: &str, markdown: &str) -> Result<()> {
    let mut lines = markdown.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((id, first)) = start_of_rule(line) else {
            continue;
        };
        let mut text = first.to_owned();
        let is_paragraph = line.starts_with("**");
        let ends = |next: &str| next.starts_with('#') || start_of_rule(next).is_some();
        while let Some(next) = lines.next_if(|next| is_paragraph && !ends(next)) {
            text.extend(["\n", next]);
        }
        let (page, text) = (page.to_owned(), text.trim_end().to_owned());
        if let Some(other) = rules.insert(id.to_owned(), Rule { page, text }) {
            bail!("the id {id} is taken by a rule in {}", other.page);
        }
    }
    Ok(())
}

fn start_of_rule(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(|c: char| c.is_ascii_digit() || " .-".contains(c));
    line.strip_prefix("**[")?.split_once("]** ")
}

/// The text of `spec/rules.json`: one rule a line, so that changes to two rules merge.
pub fn list(rules: &Rules, cases: &[Stored]) -> String {
    let entry = |(id, rule): (&String, &Rule)| {
        let naming = cases.iter().filter(|it| it.case.rules.contains(id));
        let mut profiles: Vec<_> = naming.map(|it| it.case.profile).collect();
        profiles.sort();
        profiles.dedup();
        let mut entry = json!({
            "id": id,
            "page": rule.page,
            "end_to_end": rule.is_end_to_end(),
            "profiles": profiles,
            "text": rule.text,
        });
        // The bytes must not depend on serde_json's `preserve_order`.
        entry.sort_all_objects();
        entry.to_string()
    };
    let entries = rules.iter().map(entry).collect::<Vec<_>>().join(",\n");
    format!("{{\"specification\": \"{SPECIFICATION}\", \"rules\": [\n{entries}\n]}}\n")
}
