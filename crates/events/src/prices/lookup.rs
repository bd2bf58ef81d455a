//! Finding a model in a table, however its name is dressed up.

use super::feed;
use super::table::{PriceTable, ProviderLines};

/// Routers add one or two, and Bedrock a region and a maker.
const MAX_PREFIXES: usize = 4;
const BEDROCK: &str = "aws";

/// A model's entry, and the provider that lists it.
#[derive(Debug)]
pub struct PriceEntry {
    pub provider: String,
    pub model: feed::ListedModel,
}

/// The entry for the model `name` as `provider` serves it: that provider's own, or else the maker's.
/// With no provider, any that lists the model will do.
pub fn find(table: &PriceTable, provider: Option<&str>, name: &str) -> Option<PriceEntry> {
    let name = name.to_ascii_lowercase();
    let Some(provider) = provider else {
        let mut sections = table.sections().iter();
        return sold_by(table, None, &name)
            .or_else(|| sections.find_map(|section| listed_in(table, &[section], &name)));
    };
    sold_by(table, named(table, &provider.to_ascii_lowercase()), &name)
}

fn sold_by<'a>(
    table: &'a PriceTable,
    mut seller: Option<&'a ProviderLines>,
    name: &str,
) -> Option<PriceEntry> {
    let mut rest = name;
    for _ in 0..=MAX_PREFIXES {
        let sections = table.sections().iter();
        let makers = sections.filter(|it| {
            let rule = it.provider.model_match.as_ref();
            rule.is_some_and(|rule| rule.matches(rest))
        });
        let mut candidates = seller.into_iter().chain(makers.take(2));
        if let Some(entry) = candidates.find_map(|section| listed_by(table, section, rest)) {
            return Some(entry);
        }
        let Some((prefix, after)) = split_prefix(rest) else {
            break;
        };
        let prefixed = named(table, prefix).filter(|it| it.provider.id != BEDROCK);
        (seller, rest) = (prefixed.or(seller), after);
    }
    // Bedrock's own price, for the models whose makers publish none.
    let id = name.rsplit('/').next()?;
    split_prefix(id)?;
    listed_by(table, named(table, BEDROCK)?, id)
}

/// The provider with this id, or with this among its other names.
fn named<'a>(table: &'a PriceTable, name: &str) -> Option<&'a ProviderLines> {
    let letters = |text: &str| text.replace(['-', '_'], "").to_ascii_lowercase();
    let (mut sections, wanted) = (table.sections().iter(), letters(name));
    let by_id = sections
        .clone()
        .find(|it| letters(&it.provider.id) == wanted);
    by_id.or_else(|| {
        sections.find(|it| {
            let rule = it.provider.provider_match.as_ref();
            rule.is_some_and(|rule| rule.matches(name))
        })
    })
}

/// The entry in a provider's own list, or in those that it falls back on.
fn listed_by(table: &PriceTable, section: &ProviderLines, name: &str) -> Option<PriceEntry> {
    let mut lists = vec![section];
    for id in section.provider.fallback_model_providers.iter().flatten() {
        if lists.iter().all(|it| it.provider.id != *id) {
            lists.extend(table.sections().iter().find(|it| it.provider.id == *id));
        }
    }
    listed_in(table, &lists, name)
}

fn listed_in(table: &PriceTable, lists: &[&ProviderLines], name: &str) -> Option<PriceEntry> {
    spellings(name).iter().find_map(|name| {
        lists.iter().find_map(|section| {
            let model = table.model(section, name)?;
            let provider = section.provider.id.clone();
            Some(PriceEntry { provider, model })
        })
    })
}

/// `openai/gpt-5.5` or `us.anthropic.claude-…` as its first prefix and the rest.
fn split_prefix(name: &str) -> Option<(&str, &str)> {
    let is_letter = |c: char| c.is_ascii_alphabetic();
    name.split_once('/').or_else(|| {
        // The dot of a version, as in `gpt-5.5`, has a digit after it.
        let (prefix, rest) = name.split_once('.')?;
        rest.starts_with(is_letter).then_some((prefix, rest))
    })
}

/// `name`, and then what it may stand for.
fn spellings(name: &str) -> Vec<String> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    // Claude Code's `[1m]`, Vertex's `@20250929`, and Bedrock's `-v1:0`.
    let mut bare = name.strip_suffix("[1m]").unwrap_or(name);
    bare = bare.rsplit_once('@').map_or(bare, |(before, _)| before);
    if let Some((before, version)) = bare.rsplit_once("-v")
        && version.split(':').all(is_number)
        && (version.contains(':') || before.contains("claude"))
    {
        bare = before;
    }
    let mut spellings = vec![name.to_owned(), bare.to_owned()];
    // Routers write 2025-12-11 as 20251211.
    if let Some((before, date)) = bare.rsplit_once('-')
        && date.len() == 8
        && is_number(date)
    {
        spellings.push([before, &date[..4], &date[4..6], &date[6..]].join("-"));
        spellings.push(before.to_owned());
    }
    // And they write Claude's versions with a dot.
    let dashed = spellings
        .iter()
        .filter(|it| it.starts_with("claude") && it.contains('.'));
    let dashed: Vec<_> = dashed.map(|it| it.replace('.', "-")).collect();
    spellings.extend(dashed);
    spellings.dedup();
    spellings
}
