//! The rules of the specification, read from its pages.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Result, bail};
use conduct_test_support::repository;

pub struct Rule {
    /// The page that has it.
    pub page: String,
    /// The rest of its line.
    pub text: String,
}

impl Rule {
    /// Whether a test, rather than a case, has to show it.
    pub fn is_end_to_end(&self) -> bool {
        self.text.starts_with("*(end to end)*")
    }
}

pub type Rules = BTreeMap<String, Rule>;

/// The text of each page, by its path.
pub fn pages() -> Result<BTreeMap<String, String>> {
    let mut pages = BTreeMap::new();
    for entry in fs::read_dir(repository("spec"))? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|it| it == "md") {
            let page = format!("spec/{}", entry.file_name().display());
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

/// A rule is a paragraph or a list item that begins `**[ID]**`.
pub fn read_page(rules: &mut Rules, page: &str, markdown: &str) -> Result<()> {
    for line in markdown.lines() {
        let line = line.trim_start_matches(|c: char| c.is_ascii_digit() || " .-".contains(c));
        let Some((id, text)) = line
            .strip_prefix("**[")
            .and_then(|it| it.split_once("]** "))
        else {
            continue;
        };
        let (page, text) = (page.to_owned(), text.to_owned());
        if let Some(other) = rules.insert(id.to_owned(), Rule { page, text }) {
            bail!("the id {id} is taken by a rule in {}", other.page);
        }
    }
    Ok(())
}
