//! The seven listed SDKs, and the packages that they are published as.

pub(crate) const ANTHROPIC_PYTHON: &str = "anthropic-sdk-python";
pub(crate) const ANTHROPIC_JS: &str = "@anthropic-ai/sdk";
pub(crate) const OPENAI_PYTHON: &str = "openai-python";
pub(crate) const OPENAI_JS: &str = "openai-node";
pub(crate) const GOOGLE_GENAI: &str = "google-genai-python";
pub(crate) const GOOGLE_AIPLATFORM: &str = "google-cloud-aiplatform";

/// Most listed names are those of repositories, which no advisory uses.
const LISTED: [(&str, Registry, &str); 7] = [
    (ANTHROPIC_PYTHON, Registry::PyPi, "anthropic"),
    ("anthropic-sdk-typescript", Registry::Npm, ANTHROPIC_JS),
    (ANTHROPIC_JS, Registry::Npm, ANTHROPIC_JS),
    (OPENAI_PYTHON, Registry::PyPi, "openai"),
    (OPENAI_JS, Registry::Npm, "openai"),
    (GOOGLE_GENAI, Registry::PyPi, "google-genai"),
    (GOOGLE_AIPLATFORM, Registry::PyPi, GOOGLE_AIPLATFORM),
];

/// Where an SDK is published.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Registry {
    /// The npm registry.
    Npm,
    /// The Python Package Index.
    PyPi,
}

impl Registry {
    /// Its name as an OSV ecosystem: `npm` or `PyPI`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::PyPi => "PyPI",
        }
    }
}

/// An SDK as its registry knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Package<'a> {
    /// Where it is published.
    pub registry: Registry,
    /// Its name there.
    pub name: &'a str,
}

pub(crate) fn listed(sdk_name: &str) -> Option<Package<'static>> {
    let &(_, registry, name) = LISTED.iter().find(|(listed, ..)| *listed == sdk_name)?;
    Some(Package { registry, name })
}

pub(crate) fn package(sdk_name: &str) -> Option<Package<'_>> {
    let is_scoped = sdk_name.starts_with('@') && sdk_name.contains('/');
    listed(sdk_name).or(is_scoped.then_some(Package {
        registry: Registry::Npm,
        name: sdk_name,
    }))
}
