//! The providers, and where their calls go.

use std::fmt;
use std::str::FromStr;

use http::uri::{Authority, InvalidUri, PathAndQuery, Scheme};
use http::{HeaderValue, Uri};

/// A provider whose API is served under `/<name>/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Provider {
    /// `/anthropic/`
    Anthropic,
    /// `/openai/`
    OpenAi,
    /// `/gemini/`
    Gemini,
}

impl Provider {
    /// Every provider.
    pub const ALL: [Self; 3] = [Self::Anthropic, Self::OpenAi, Self::Gemini];

    /// Its name in routes and in checkpoints.
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
            Self::Gemini => "gemini",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        let is_named = |provider: &Self| provider.name().eq_ignore_ascii_case(name);
        Self::ALL.into_iter().find(is_named)
    }

    /// The provider's own public API.
    pub fn public_upstream(self) -> Upstream {
        let host = match self {
            Self::Anthropic => "api.anthropic.com",
            Self::OpenAi => "api.openai.com",
            Self::Gemini => "generativelanguage.googleapis.com",
        };
        Upstream {
            provider: self,
            scheme: Scheme::HTTPS,
            authority: Authority::from_static(host),
            base_path: String::new(),
        }
    }
}

/// Where one provider's calls go. It is parsed from `PROVIDER=URL`, and shown that way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upstream {
    provider: Provider,
    scheme: Scheme,
    authority: Authority,
    base_path: String,
}

/// Why text is no [`Upstream`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UpstreamError {
    /// What comes before `=` is no provider.
    #[error("write PROVIDER=URL, where PROVIDER is anthropic, openai or gemini")]
    UnknownProvider,
    /// What comes after `=` is no web address.
    #[error("the URL must be https://HOST or http://HOST, with an optional port and path")]
    NotHttp,
    /// The URL has parts that could not be honoured.
    #[error("the URL must have no user name, password or query")]
    Extras,
}

impl Upstream {
    /// Whose calls go here.
    pub fn provider(&self) -> Provider {
        self.provider
    }

    /// The provider and its server, for a client to read. The path is the operator's affair.
    pub(crate) fn server(&self) -> String {
        let name = self.provider.name();
        format!("{name} at {}://{}", self.scheme, self.authority)
    }

    /// Its scheme, host and port.
    #[allow(clippy::expect_used, reason = "a URI needs only these three parts")]
    pub(crate) fn origin(&self) -> Uri {
        let origin = Uri::builder().scheme(self.scheme.clone());
        let origin = origin.authority(self.authority.clone()).path_and_query("/");
        origin.build().expect("a whole URI")
    }

    /// Its `Host` header.
    #[allow(clippy::expect_used, reason = "an authority is printable ASCII")]
    pub(crate) fn host(&self) -> HeaderValue {
        let is_https = self.scheme == Scheme::HTTPS;
        let usual_port = if is_https { ":443" } else { ":80" };
        let authority = self.authority.as_str();
        let host = authority.strip_suffix(usual_port).unwrap_or(authority);
        host.parse().expect("a header's value")
    }

    /// What to ask it for, to get `path` below its own.
    /// An API version that ends one and starts the other, as in the base URLs that compatible
    /// servers publish, is not doubled.
    pub(crate) fn target(&self, path: &str, query: Option<&str>) -> Result<Uri, InvalidUri> {
        let (mark, query) = query.map_or(("", ""), |query| ("?", query));
        let first = path.split('/').next().unwrap_or_default();
        let is_version = matches!(first.as_bytes(), [b'v', b'0'..=b'9', ..]);
        let base = match self.base_path.rsplit_once('/') {
            Some((before, last)) if is_version && last == first => before,
            _ => &self.base_path,
        };
        PathAndQuery::try_from([base, "/", path, mark, query].concat()).map(Uri::from)
    }
}

impl FromStr for Upstream {
    type Err = UpstreamError;

    fn from_str(text: &str) -> Result<Self, UpstreamError> {
        let (name, url) = text.split_once('=').ok_or(UpstreamError::UnknownProvider)?;
        let provider = Provider::named(name.trim()).ok_or(UpstreamError::UnknownProvider)?;
        let url: Uri = url.trim().parse().map_err(|_| UpstreamError::NotHttp)?;
        let (Some("http" | "https"), Some(scheme), Some(authority)) =
            (url.scheme_str(), url.scheme(), url.authority())
        else {
            return Err(UpstreamError::NotHttp);
        };
        if authority.as_str().contains('@') || url.query().is_some() {
            return Err(UpstreamError::Extras);
        }
        // A port that is out of range would be ignored, and the calls sent to the default one.
        let has_bad_port = authority.port().is_none() && authority.as_str() != authority.host();
        if authority.host().is_empty() || has_bad_port {
            return Err(UpstreamError::NotHttp);
        }
        Ok(Self {
            provider,
            scheme: scheme.clone(),
            authority: authority.clone(),
            base_path: url.path().trim_end_matches('/').to_owned(),
        })
    }
}

impl fmt::Display for Upstream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.provider.name();
        write!(
            f,
            "{name}={}://{}{}",
            self.scheme, self.authority, self.base_path
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_api_version_is_not_doubled() {
        for (base, path, forwarded) in [
            ("/api/v1/", "v1/responses", "/api/v1/responses"),
            ("/v1", "responses", "/v1/responses"),
            ("/v1beta", "v1beta/models", "/v1beta/models"),
            ("/v1", "v1beta/models", "/v1/v1beta/models"),
            ("/openai", "openai/models", "/openai/openai/models"),
        ] {
            let upstream: Upstream = format!("openai=https://a.test{base}").parse().unwrap();
            assert_eq!(upstream.target(path, None).unwrap().path(), forwarded);
        }
    }

    #[test]
    fn an_upstream_is_a_provider_and_a_plain_web_address() {
        let parse = |text: &str| {
            text.parse::<Upstream>()
                .map(|upstream| upstream.to_string())
        };
        assert_eq!(
            parse("OpenAI = HTTP://[::1]:81/a/").unwrap(),
            "openai=http://[::1]:81/a"
        );
        for (text, error) in [
            ("https://a.test", UpstreamError::UnknownProvider),
            ("mistral=https://a.test", UpstreamError::UnknownProvider),
            ("openai=a.test:443", UpstreamError::NotHttp),
            ("openai=ftp://a.test", UpstreamError::NotHttp),
            ("openai=http://a.test:99999", UpstreamError::NotHttp),
            ("openai=https://me:pw@a.test", UpstreamError::Extras),
            ("openai=https://a.test/?key=1", UpstreamError::Extras),
        ] {
            assert_eq!(parse(text), Err(error), "{text}");
        }
    }
}
