//! Finding a listed SDK in a `User-Agent`.

use crate::registry::{
    self, ANTHROPIC_JS, ANTHROPIC_PYTHON, GOOGLE_AIPLATFORM, GOOGLE_GENAI, OPENAI_JS, OPENAI_PYTHON,
};

/// The listed name and the version of the first SDK that `user_agent` names.
pub(crate) fn recognize(user_agent: &str) -> Option<(&str, &str)> {
    let mut words = user_agent.split_ascii_whitespace().peekable();
    while let Some(word) = words.next() {
        let next = words.peek().copied().unwrap_or_default();
        let found = by_client_class(word, next)
            .or_else(|| by_google_labels(word, next))
            .or_else(|| by_listed_name(word));
        if found.is_some_and(|(_, version)| is_version(version)) {
            return found;
        }
    }
    None
}

/// `AsyncAnthropic/Python 2.25.0`: the client's class and language, then the version.
fn by_client_class<'a>(word: &str, version: &'a str) -> Option<(&'a str, &'a str)> {
    let (class, language) = word.split_once('/')?;
    let class = class.strip_prefix("Async").unwrap_or(class);
    let name = match (class, language) {
        ("OpenAI" | "AzureOpenAI", "Python") => OPENAI_PYTHON,
        ("OpenAI" | "AzureOpenAI", "JS") => OPENAI_JS,
        // There is a class for each cloud, such as `AnthropicVertex`.
        (_, "Python") if class.starts_with("Anthropic") => ANTHROPIC_PYTHON,
        (_, "JS") if class.starts_with("Anthropic") => ANTHROPIC_JS,
        _ => return None,
    };
    Some((name, version))
}

/// `google-genai-sdk/3.12.0 gl-python/3.11.7`. The same label with `gl-node` is an unlisted SDK.
fn by_google_labels<'a>(word: &'a str, language: &str) -> Option<(&'a str, &'a str)> {
    let version = word.strip_prefix("google-genai-sdk/")?;
    language.strip_prefix("gl-python/")?;
    Some(match version.split_once("+vertex-genai-modules/") {
        Some((_, version)) => (GOOGLE_AIPLATFORM, version),
        None => (GOOGLE_GENAI, version),
    })
}

/// `openai-python/1.2.3`.
fn by_listed_name(word: &str) -> Option<(&str, &str)> {
    let (name, version) = word.rsplit_once('/')?;
    registry::listed(name).map(|_| (name, version))
}

fn is_version(text: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || ".+-".contains(c);
    text.starts_with(|c: char| c.is_ascii_digit()) && crate::names::fits(text, 64, allowed)
}
