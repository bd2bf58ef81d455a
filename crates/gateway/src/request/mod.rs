//! Taking a model call's request in.

mod decompress;
mod form;
mod members;

use std::sync::Arc;

use http::HeaderMap;

use self::decompress::{Compressed, Decompressor};
pub use self::form::Form;
use self::members::MemberReader;
pub use self::members::Members;
use crate::body::ClientBody;
use crate::encoding::Encoding;
use crate::failure::Failure;
use crate::held::Held;
use crate::limits::MAX_CALL_BYTES;
use crate::memory::{Arriving, Budget};

/// A model call's request.
#[derive(Debug)]
pub struct Received {
    pub members: Members,
    /// As the client sent it.
    pub body: Held,
    /// The same request without compression, asking for usage in its stream.
    pub asking_for_usage: Option<Held>,
}

#[derive(Debug)]
pub struct Intake {
    budget: Arc<Budget>,
    decompressor: Decompressor,
}

impl Intake {
    pub fn new(budget: Arc<Budget>) -> Self {
        let decompressor = Decompressor::new();
        Self {
            budget,
            decompressor,
        }
    }

    /// Reads a request for an API whose streams carry usage by themselves, or which `must_ask`.
    pub async fn receive(
        &self,
        headers: &HeaderMap,
        form: Option<Form>,
        body: ClientBody,
        must_ask: bool,
    ) -> Result<Received, Failure> {
        let Some(encoding) = Encoding::of(headers) else {
            let mut reader = MemberReader::new(form);
            let body = body.hold(&self.budget, MAX_CALL_BYTES, |chunk| reader.push(chunk));
            let (body, members) = (body.await?, reader.members);
            let change = must_ask.then(|| members.ask_for_usage()).flatten();
            return Ok(Received {
                members,
                asking_for_usage: change.and_then(|change| change.apply(&body)),
                body,
            });
        };
        let body = body.hold(&self.budget, MAX_CALL_BYTES, |_| ()).await?;
        if encoding == Encoding::Unknown {
            return Ok(Received {
                members: Members::default(),
                body,
                asking_for_usage: None,
            });
        }
        let budget = self.budget.clone();
        let read =
            move |compressed: &Compressed| read_compressed(compressed, form, must_ask, &budget);
        let (members, asking_for_usage) = self.decompressor.with(encoding, &body, read).await?;
        Ok(Received {
            members,
            body,
            asking_for_usage,
        })
    }
}

/// The plain text is held only if it has to be changed.
fn read_compressed(
    compressed: &Compressed,
    form: Option<Form>,
    must_ask: bool,
    budget: &Arc<Budget>,
) -> Result<(Members, Option<Held>), Failure> {
    let (mut reader, mut length) = (MemberReader::new(form), 0);
    let is_whole = compressed.read(|chunk| {
        reader.push(chunk);
        length += chunk.len();
        Ok(())
    })?;
    let mut members = reader.members;
    members.is_read &= is_whole;
    let Some(change) = members.ask_for_usage().filter(|_| must_ask && is_whole) else {
        return Ok((members, None));
    };
    let mut plain = Arriving::new(budget, length);
    compressed.read(|chunk| plain.push(chunk))?;
    Ok((members, change.apply(&plain.finish()?)))
}
