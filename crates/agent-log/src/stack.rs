//! What a log's calls ran on. The SDK is the agent's own package.

use conduct_events::{AgentName, Call, Tokens};
use conduct_substrate::{Fingerprint, Model, Sdk};

use crate::error::Damaged;

/// Stands for a model that the log does not name. It has no price, so it is never counted as free.
const UNKNOWN_MODEL: &str = "unknown";

pub(crate) struct Stack {
    agent: Option<AgentName>,
    package: &'static str,
    /// The latest provider, model and version, and their fingerprint, which calls share.
    latest: Option<([String; 3], Fingerprint)>,
}

impl Stack {
    pub fn new(agent: &str, package: &'static str) -> Self {
        Self {
            agent: agent.parse().ok(),
            package,
            latest: None,
        }
    }

    /// A call whose tokens are not known yet.
    pub fn call(
        &mut self,
        provider: &str,
        model: Option<&str>,
        version: Option<&str>,
    ) -> Result<Call, Damaged> {
        let (model, version) = (model.unwrap_or(UNKNOWN_MODEL), version.unwrap_or_default());
        let substrate = match &self.latest {
            Some((key, substrate)) if *key == [provider, model, version] => substrate.clone(),
            _ => {
                let substrate = self.fingerprint(provider, model, version).ok_or(Damaged)?;
                self.latest = Some((
                    [provider, model, version].map(String::from),
                    substrate.clone(),
                ));
                substrate
            }
        };
        Ok(Call {
            agent: self.agent.clone(),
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
