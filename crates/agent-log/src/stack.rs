//! What a log's calls ran on. The SDK is the agent's own package.

use conduct_events::{Call, Tokens};
use conduct_substrate::{Fingerprint, Model, Sdk};

use crate::reading::Damaged;

/// Stands for a model that the log does not name. It has no price, so it is never counted as free.
const UNKNOWN_MODEL: &str = "unknown";

pub(crate) struct Stack {
    package: &'static str,
    /// The latest model and version, and their fingerprint, which calls share.
    latest: Option<(String, String, Fingerprint)>,
}

impl Stack {
    pub fn new(package: &'static str) -> Self {
        Self {
            package,
            latest: None,
        }
    }

    /// A call whose tokens are not known yet. `provider` is the same throughout a log.
    pub fn call(
        &mut self,
        provider: &str,
        model: Option<&str>,
        version: Option<&str>,
    ) -> Result<Call, Damaged> {
        let (model, version) = (model.unwrap_or(UNKNOWN_MODEL), version.unwrap_or_default());
        let substrate = match &self.latest {
            Some((m, v, substrate)) if m == model && v == version => substrate.clone(),
            _ => {
                let substrate = self.fingerprint(provider, model, version).ok_or(Damaged)?;
                self.latest = Some((model.to_owned(), version.to_owned(), substrate.clone()));
                substrate
            }
        };
        Ok(Call {
            reports_messages: true,
            ..Call::new(substrate, Tokens::Unknown)
        })
    }

    fn fingerprint(&self, provider: &str, model: &str, version: &str) -> Option<Fingerprint> {
        let model = Model::shaped(model).or_else(|| Model::shaped(UNKNOWN_MODEL))?;
        let provider = provider.parse().or_else(|_| "unknown".parse()).ok()?;
        let sdk = match version {
            "" => self.package.parse().ok(),
            version => Sdk::from_header(&format!("{}@{version}", self.package)),
        };
        Some(Fingerprint {
            sdk,
            ..Fingerprint::new(provider, model)
        })
    }
}
