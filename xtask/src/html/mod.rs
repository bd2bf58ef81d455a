//! The specification as one HTML page, in which each rule links to its cases.

mod chapter;
mod evidence;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use conduct_suite::SPECIFICATION;
use pulldown_cmark::{Event, Parser, Tag, html};

use self::chapter::Chapter;
use self::evidence::Evidence;
use crate::rules;

const FRONT: &str = "README.md";

/// `root` leads from the page to the folder that holds `spec/` and `conformance/`.
pub fn page(root: &str) -> Result<String> {
    let (mut pages, evidence) = (rules::pages()?, Evidence::load()?);
    let all = pages.keys().cloned().collect();
    let order = [vec![FRONT.to_owned()], listed_pages(&pages[FRONT]), all].concat();
    let (mut contents, mut chapters) = (Vec::new(), Vec::new());
    for name in order {
        if let Some(markdown) = pages.remove(&name) {
            let chapter = Chapter::render(&name, &markdown, &evidence, root);
            contents.push(link(&format!("#{}", chapter.anchor), &chapter.title));
            chapters.push(chapter.html);
        }
    }
    contents.push(link("#cases", "The cases of each rule"));
    chapters.push(evidence.appendix(root));

    let page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>Conduct records: specification {SPECIFICATION}</title>\n<style>\n{}</style>\n\
         <nav aria-label=\"Contents\">\n{}\n</nav>\n<main>\n{}</main>\n</html>\n",
        include_str!("style.css"),
        contents.join("\n"),
        chapters.concat(),
    );
    let broken = broken_links(&page);
    ensure!(broken.is_empty(), "these links lead nowhere: {broken:?}");
    Ok(page)
}

/// The pages that the front page's tables link to, in order.
fn listed_pages(front: &str) -> Vec<String> {
    let rows = front.lines().filter(|line| line.starts_with("| ["));
    let target = |row| {
        Parser::new(row).find_map(|event| match event {
            Event::Start(Tag::Link { dest_url, .. }) => Some(dest_url.into_string()),
            _ => None,
        })
    };
    rows.filter_map(target).collect()
}

fn broken_links(page: &str) -> Vec<&str> {
    let values = |attribute| {
        let rests = page.split(attribute).skip(1);
        rests.filter_map(|rest: &str| rest.split('"').next())
    };
    let anchors: BTreeSet<_> = values(" id=\"").collect();
    let links = values(" href=\"#");
    links.filter(|link| !anchors.contains(link)).collect()
}

fn escaped(text: &str) -> String {
    let mut out = String::new();
    html::push_html(&mut out, [Event::Text(text.into())].into_iter());
    out
}

fn link(target: &str, text: &str) -> String {
    format!("<a href=\"{target}\">{}</a>", escaped(text))
}

#[cfg(test)]
mod tests {
    use conduct_test_support::repository;

    use super::*;

    #[test]
    fn each_rule_links_to_its_cases_and_each_file_exists() {
        let page = page("").unwrap();
        for id in rules::load().unwrap().keys() {
            assert_eq!(page.matches(&format!(" id=\"{id}\"")).count(), 1, "{id}");
            assert!(page.contains(&format!(" href=\"#cases-{id}\"")), "{id}");
        }
        let (_, listed) = page.split_once(" id=\"cases-STEP-SIGNATURE\"").unwrap();
        let (listed, _) = listed.split_once("</ul>").unwrap();
        assert!(listed.contains("conformance/cases/statements/v1-tampered/case.json"));

        for rest in page.split(" href=\"").skip(1) {
            let file = rest.split(['"', '#']).next().unwrap();
            let exists = file.starts_with("https://") || repository(file).exists();
            assert!(exists, "{file}");
        }
    }

    #[test]
    fn a_link_without_its_anchor_is_found() {
        let page = r##"<a id="a" href="#a"></a><a href="#b"></a>"##;
        assert_eq!(broken_links(page), ["b"]);
    }
}
