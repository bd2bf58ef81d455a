//! Digests, signatures and public keys: fixed runs of bytes with one spelling each.

use std::fmt;
use std::str::FromStr;

use base64ct::{Base64UrlUnpadded, Encoding};
use sha2::{Digest as _, Sha256};

use crate::pattern::{HEX64, PUBLIC_KEY, SIGNATURE};
use crate::shape::Shape;
use crate::{Problem, ShapeError};

macro_rules! byte_types {
    ($($(#[$doc:meta])* $name:ident[$length:literal]: $pattern:ident, $encode:expr, $decode:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name([u8; $length]);

        impl $name {
            /// Takes the bytes as they are.
            pub const fn from_bytes(bytes: [u8; $length]) -> Self {
                Self(bytes)
            }

            /// The bytes.
            pub const fn as_bytes(&self) -> &[u8; $length] {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = ShapeError;

            fn from_str(text: &str) -> Result<Self, ShapeError> {
                $pattern.check(text)?;
                let mut bytes = [0; $length];
                $decode(text, &mut bytes).map_err(|_| Problem::MustBe($pattern.description))?;
                Ok(Self(bytes))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad($encode(&self.0, &mut [0; 2 * $length]).map_err(|_| fmt::Error)?)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_str(self)
            }
        }

        string_in_json!($name, Shape::Text(&$pattern));
    )*};
}

byte_types! {
    /// A SHA-256 hash, written as 64 lower-case hex digits.
    Digest[32]: HEX64, const_hex::encode_to_str, const_hex::decode_to_slice;
    /// An Ed25519 signature, written as unpadded base64url.
    Signature[64]: SIGNATURE, Base64UrlUnpadded::encode, Base64UrlUnpadded::decode;
    /// An Ed25519 public key, written as unpadded base64url. It may be no point of the curve.
    PublicKeyBytes[32]: PUBLIC_KEY, Base64UrlUnpadded::encode, Base64UrlUnpadded::decode;
}

impl Digest {
    /// The SHA-256 of `bytes`.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self::of_parts([bytes.as_ref()])
    }

    pub(crate) fn of_parts<const N: usize>(parts: [&[u8]; N]) -> Self {
        let mut hash = Sha256::new();
        for part in parts {
            hash.update(part);
        }
        Self(hash.finalize().into())
    }
}
