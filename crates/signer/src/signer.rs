//! Preparing and signing in one call, with a key that answers at once.

use std::fmt;
use std::sync::Arc;

use conduct_record_model::{Commit, Id, PrCost};
use ed25519_dalek::{Signature, Signer as _, SigningKey};

use crate::{
    BuildError, Facts, Lists, PrRecordError, Prepared, Preparer, Previous, PrivateKey, PublicKey,
    SignError, Signed,
};

/// A key that signs nothing that holds content or contradicts itself.
///
/// ```
/// use conduct_signer::{Facts, Lists, Previous, PrivateKey};
///
/// let signer = PrivateKey::from_seed(&[7; 32]).signer();
/// let (org, lineage) = ("org-example".parse()?, "cid:5f0c2a9e71d4b683".parse()?);
/// let now = "2027-01-05T09:30:00.000Z".parse()?;
/// let facts = Facts::new(org, lineage, now, 0.into(), 0.into());
///
/// let record = signer.conduct_record(&facts, Lists::default(), Previous::None)?;
/// assert_eq!(record.ok_or("unchanged")?.key_id(), signer.key_id());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Signer {
    preparer: Preparer,
    secret: Secret,
    published: Vec<PublicKey>,
}

#[derive(Clone)]
enum Secret {
    /// Its public half was derived from it, so its signatures need no check.
    InMemory(Arc<SigningKey>),
    External(Arc<dyn signature::Signer<Signature> + Send + Sync>),
}

impl PrivateKey {
    /// A signer that uses this key.
    pub fn signer(&self) -> Signer {
        let secret = Secret::InMemory(Arc::new(self.secret().clone()));
        Signer::with_secret(self.public_key().clone(), secret)
    }
}

impl Signer {
    /// Signs with any Ed25519 key, such as one in a hardware module. Each of its signatures is
    /// checked against `public`, whose id the statements get.
    pub fn new(
        public: PublicKey,
        key: impl signature::Signer<Signature> + Send + Sync + 'static,
    ) -> Self {
        Self::with_secret(public, Secret::External(Arc::new(key)))
    }

    fn with_secret(public: PublicKey, secret: Secret) -> Self {
        Self {
            published: vec![public.clone()],
            preparer: Preparer::new(public),
            secret,
        }
    }

    /// As [`Preparer::with_revoked`].
    #[must_use]
    pub fn with_revoked(self, key_ids: impl IntoIterator<Item = Id>) -> Self {
        let preparer = self.preparer.with_revoked(key_ids);
        Self { preparer, ..self }
    }

    /// Names the owner's other published keys, which earlier builds may have been signed with.
    #[must_use]
    pub fn with_published(mut self, keys: impl IntoIterator<Item = PublicKey>) -> Self {
        self.published.extend(keys);
        self
    }

    /// Its own public key, then those named to [`with_published`](Self::with_published).
    pub fn published(&self) -> &[PublicKey] {
        &self.published
    }

    /// The id that statements get as `signing_key_id`.
    pub fn key_id(&self) -> &Id {
        self.preparer.key_id()
    }

    /// Whether this key was named to [`with_revoked`](Self::with_revoked).
    pub fn is_revoked(&self, key_id: &Id) -> bool {
        self.preparer.is_revoked(key_id)
    }

    /// Signs what [`Preparer::conduct_record`] gives: a conversation's next build, or `None` if
    /// the previous one still stands.
    pub fn conduct_record(
        &self,
        facts: &Facts,
        lists: Lists,
        previous: Previous<'_>,
    ) -> Result<Option<Signed>, BuildError> {
        let prepared = self.preparer.conduct_record(facts, lists, previous)?;
        Ok(prepared.map(|build| self.finish(build)).transpose()?)
    }

    /// Signs what [`Preparer::pr_record`] gives: the record of a pull request.
    pub fn pr_record<'a>(
        &self,
        records: impl IntoIterator<Item = &'a Signed>,
        commits: Vec<Commit>,
        cost: Option<PrCost>,
    ) -> Result<Signed, PrRecordError> {
        Ok(self.finish(self.preparer.pr_record(records, commits, cost)?)?)
    }

    /// Signs the JSON of a conduct record or PR record, setting its `signing_key_id`.
    pub fn sign(&self, unsigned: &str) -> Result<Signed, SignError> {
        self.finish(self.preparer.statement(unsigned)?)
    }

    fn finish(&self, prepared: Prepared) -> Result<Signed, SignError> {
        match &self.secret {
            Secret::InMemory(key) => {
                let signature = key.try_sign(prepared.message())?;
                Ok(prepared.finish_unverified(&signature))
            }
            Secret::External(key) => {
                let signature = key.try_sign(prepared.message())?;
                prepared.finish(&signature)
            }
        }
    }
}

impl fmt::Debug for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Signer");
        fields
            .field("key_id", self.key_id())
            .finish_non_exhaustive()
    }
}
