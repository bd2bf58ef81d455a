//! A private key held in memory.

use std::fmt;

use base64ct::{Base64UrlUnpadded, Encoding};
use conduct_record_model::Id;
use ed25519_dalek::SigningKey;
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::PublicKey;

/// An Ed25519 private key with its id. It is wiped on drop, and `Debug` shows the public half.
///
/// ```
/// use conduct_signer::PrivateKey;
///
/// // A real seed is 32 random bytes.
/// let key = PrivateKey::from_seed(&[7; 32]);
/// let read_back = PrivateKey::parse(&key.to_secret_jwk())?;
/// assert_eq!(read_back.public_key(), key.public_key());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct PrivateKey {
    /// Boxed, so that moving this value leaves no copy behind.
    secret: Box<SigningKey>,
    public: PublicKey,
}

impl PrivateKey {
    /// The key that 32 random bytes give (RFC 8032). Its id is its RFC 7638 thumbprint.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        let secret = Box::new(SigningKey::from_bytes(seed));
        let public = PublicKey::from_bytes(secret.verifying_key().to_bytes());
        Self { secret, public }
    }

    /// The same key under another id.
    #[must_use]
    pub fn with_id(mut self, id: Id) -> Self {
        self.public = self.public.with_id(id);
        self
    }

    /// The half to publish.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    pub(crate) fn secret(&self) -> &SigningKey {
        &self.secret
    }

    /// The key as a private JWK on one line, for a key file. [`parse`](Self::parse) reads it.
    pub fn to_secret_jwk(&self) -> Zeroizing<String> {
        let d = Zeroizing::new(Base64UrlUnpadded::encode_string(self.secret.as_bytes()));
        let (kid, x) = (self.public.id(), self.public.0.x);
        // Ids and base64url need no escapes, and `concat` allocates once, which leaves no copy.
        let head = format!(r#"{{"kty":"OKP","crv":"Ed25519","kid":"{kid}","x":"{x}","d":""#);
        Zeroizing::new([&head, d.as_str(), "\"}\n"].concat())
    }
}

impl ZeroizeOnDrop for PrivateKey {}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("PrivateKey");
        fields.field("public", &self.public).finish_non_exhaustive()
    }
}
