//! A conversation's stored builds: walking them, and adding to them.

use conduct_record_model::Digest;
use conduct_signer::{PublicKey, Signed};
use conduct_verifier::Verifier;

use crate::error::Result;
use crate::rows::Rows;
use crate::rows::build::BuildRow;
use crate::rows::conversation::ChainHead;
use crate::session::Session;
use crate::store::tables::BUILDS;
use crate::store::{Select, Taken, Value};

/// Gives `each` every kept build with its number and its bytes, newest first.
pub fn walk(
    session: &mut Session<'_>,
    conversation: i64,
    mut each: impl FnMut(i64, &BuildRow, &[u8]) -> Result<()>,
) -> Result<()> {
    let select = Select::from(&BUILDS).by("conversation", [conversation]);
    let mut statement = Vec::new();
    session.each(&select.order("number DESC"), |row| {
        let (number, build) = BuildRow::read(row)?;
        statement = build.statement(&statement);
        each(number, &build, &statement)
    })
}

/// The conversation and number of the build with this digest.
pub fn find(session: &mut Session<'_>, digest: &Digest) -> Result<Option<(i64, i64)>> {
    let select = Select::from(&BUILDS).columns("conversation, number");
    let select = select.by("digest", [*digest.as_bytes()]);
    Ok(session
        .all(&select, |row| Ok((row.int(0)?, row.int(1)?)))?
        .pop())
}

/// Builds on their way to the store.
#[derive(Default)]
pub struct Additions {
    added: Vec<Value>,
    shortened: Vec<Value>,
}

impl Additions {
    /// Puts `builds`, which are newest first, at the end of a conversation's chain. `shortened` is
    /// its newest build so far, as a difference from the oldest of these.
    pub fn extend(
        &mut self,
        rows: &mut Rows,
        conversation: i64,
        builds: &[BuildRow],
        shortened: Option<&BuildRow>,
        mut head: ChainHead,
    ) {
        for build in builds.iter().rev() {
            let number = rows.number();
            build.write(number, conversation, &mut self.added);
            head.number = Some(number);
        }
        rows.edit(conversation, |it| {
            let before = it.head.replace(head).and_then(|head| head.number);
            if let Some((build, number)) = shortened.zip(before) {
                build.write(number, conversation, &mut self.shortened);
            }
            it.builds += builds.len() as u64;
        });
    }

    pub fn save(self, session: &mut Session<'_>) -> Result<()> {
        session.insert(&BUILDS, Taken::Replace, &self.shortened)?;
        session.insert(&BUILDS, Taken::Fail, &self.added)
    }
}

/// The keys that a client publishes, by which its own builds must verify.
pub struct OwnKeys<'a> {
    keys: &'a [PublicKey],
    verifier: Verifier,
}

impl<'a> OwnKeys<'a> {
    pub fn new(keys: &'a [PublicKey]) -> Self {
        let verifier = Verifier::new(&PublicKey::key_set(keys));
        Self { keys, verifier }
    }

    pub fn have_signed(&self, build: &Signed) -> bool {
        self.keys.iter().any(|key| key.id() == build.key_id())
    }

    /// The record of a stored build, unless it is damaged. Another's signature cannot be checked.
    pub fn open(&self, build: &BuildRow, statement: &[u8]) -> Option<Signed> {
        let verifies = |it: &Signed| {
            self.verifier
                .verify(it.json())
                .is_ok_and(|it| it.is_valid())
        };
        build
            .open(statement)
            .filter(|it| !self.have_signed(it) || verifies(it))
    }
}
