//! One statement on its own. The steps carry the specification's numbers.

use std::collections::BTreeMap;

use conduct_record_model::allowlist::{self, Purpose};
use conduct_record_model::claims::Class;
use conduct_record_model::codes::Reason;
use conduct_record_model::json::{Object, Value, ValueId};
use conduct_record_model::keys::Algorithm;
use conduct_record_model::read::SIGNATURE;
use conduct_record_model::{
    ConductRecordV1, Digest, PrRecord, ShapeError, Shaped, StatementType, lines, summary,
};

use crate::Expected;
use crate::flags::Flags;
use crate::keys::Keys;
use crate::members::{PREDECESSORS, links_are_well_formed, member, predecessor};

/// What is known of a statement. It borrows nothing, so that a report can own the document too.
#[derive(Debug)]
pub(crate) struct Checked {
    pub value: ValueId,
    pub typ: Option<StatementType>,
    pub digest: Option<Digest>,
    /// It has no reason of its own. Its place in the bundle may still give it some.
    pub sound: bool,
    /// The index of the statement whose successor it is.
    pub previous: Option<usize>,
    pub reasons: Vec<Reason>,
    pub flags: Flags,
    pub signed_by_test_key: bool,
    pub inconsistency: Option<Box<ShapeError>>,
    pub stray_content: Option<Box<ShapeError>>,
    pub contradiction: Option<Box<ShapeError>>,
}

/// Checks `value`, writing its signed bytes over `signed`.
pub(crate) fn check(
    value: Value<'_>,
    keys: &Keys,
    expected: &Expected<'_>,
    signed: &mut String,
) -> Checked {
    let mut checked = Checked {
        value: value.id(),
        typ: value.get("typ").and_then(|typ| Shaped::decode(typ).ok()),
        digest: None,
        sound: false,
        previous: None,
        reasons: Vec::new(),
        flags: Flags::default(),
        signed_by_test_key: false,
        inconsistency: None,
        stray_content: None,
        contradiction: None,
    };
    // Step 1.
    let Some(statement) = value.as_object() else {
        checked.add(Reason::NotAnObject);
        return checked;
    };
    signed.clear();
    statement.write_canonical_without(SIGNATURE, signed);
    let digest = *checked.digest.insert(Digest::of(&signed));

    match checked.authenticate(statement, signed, keys, expected) {
        Ok(typ) => checked.examine(statement, typ, digest, signed.len()),
        Err(reason) => checked.add(reason),
    }
    checked
}

impl Checked {
    pub fn add(&mut self, reason: Reason) {
        if !self.reasons.contains(&reason) {
            self.reasons.push(reason);
        }
    }

    pub fn is_sound(&self, typ: impl Fn(StatementType) -> bool) -> bool {
        self.sound && self.typ.is_some_and(typ)
    }

    /// Steps 2 to 12, of which the first to fail is the only reason.
    fn authenticate(
        &mut self,
        statement: Object<'_>,
        signed: &str,
        keys: &Keys,
        expected: &Expected<'_>,
    ) -> Result<StatementType, Reason> {
        let [alg, kid, signature] = statement.pick(["alg", "signing_key_id", SIGNATURE]);
        let text = |member: Option<_>| member.and_then(Value::as_str).filter(|s| !s.is_empty());
        let unless = |holds: bool, reason| if holds { Ok(()) } else { Err(reason) };

        // Steps 2 to 4.
        let expected_typ = expected.typ.map(str::parse::<StatementType>).transpose();
        let expected_typ = expected_typ.map_err(|_| Reason::UnsupportedExpectedTyp)?;
        let typ = self.typ.ok_or(Reason::UnknownTyp)?;
        unless(expected_typ.is_none_or(|t| t == typ), Reason::TypMismatch)?;
        // Step 5.
        let is_eddsa = |alg| Algorithm::decode(alg).is_ok();
        unless(alg.is_none_or(is_eddsa), Reason::UnsupportedAlg)?;
        // Steps 6 to 8.
        let kid = text(kid).ok_or(Reason::SigningKeyIdMissing)?;
        let signature = text(signature).ok_or(Reason::SignatureMissing)?;
        let signature = signature.parse().map_err(|_| Reason::SignatureMalformed)?;
        // Steps 9 to 11.
        let key = keys.find(kid)?;
        unless(key.signed(signed, &signature), Reason::SignatureInvalid)?;
        self.signed_by_test_key = key.secret_is_public;
        // Step 12.
        let is_ours = |digest: &str| digest.parse().ok() == self.digest;
        unless(expected.digest.is_none_or(is_ours), Reason::DigestMismatch)?;
        Ok(typ)
    }

    /// Steps 13 to 16, whose reasons add up, then flags and warnings.
    fn examine(&mut self, statement: Object<'_>, typ: StatementType, digest: Digest, size: usize) {
        // Step 13.
        let is_digest_or_null = |value| Option::<Digest>::decode(value).is_ok();
        if !predecessor(statement).is_none_or(is_digest_or_null)
            || !links_are_well_formed(statement)
        {
            self.add(Reason::DigestMalformed);
        }
        // Step 14.
        if let [Some(one), Some(other)] = statement.pick(PREDECESSORS)
            && one.to_string() != other.to_string()
        {
            self.add(Reason::ChainBroken);
        }
        match typ {
            StatementType::ConductRecordV1 => self.flags.add_citations(statement),
            StatementType::ConductRecordV2 => self.examine_summaries(statement, size),
            StatementType::ShareCard => self.examine_card(statement),
            _ => {}
        }

        self.sound = self.reasons.is_empty();
        if !self.sound {
            return;
        }
        let (value, purpose) = (statement.as_value(), Purpose::FindContent);
        let content = match typ {
            StatementType::ConductRecordV1 => allowlist::check::<ConductRecordV1>(value, purpose),
            StatementType::PrRecord => allowlist::check::<PrRecord>(value, purpose),
            _ => Ok(()),
        };
        self.stray_content = content.err().map(Box::new);
        if typ.is_conduct_record() {
            self.contradiction = lines::check(statement).err().map(Box::new);
        }
        if typ == StatementType::ConductRecordV2 {
            self.flags.add_summary(statement, digest);
        }
    }

    /// Step 15.
    fn examine_summaries(&mut self, record: Object<'_>, size: usize) {
        let digests = [
            ("protection", "acts_digest"),
            ("checkpoints", "digest"),
            ("checkpoints", "tail_from_digest"),
        ];
        for (summary, name) in digests {
            if let Some(summary) = record.get(summary).and_then(Value::as_object)
                && member::<Digest>(summary, name).is_none()
            {
                self.add(Reason::DigestMalformed);
            }
        }
        if let Err(error) = summary::check(record, size) {
            self.add(Reason::SummaryInconsistent);
            self.inconsistency = Some(error.into());
        }
    }

    /// Step 16.
    fn examine_card(&mut self, card: Object<'_>) {
        for line in card
            .get("lines")
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
        {
            match line.as_object().and_then(|line| member(line, "class")) {
                Some(Class::Verdict) if !has_coverage(line) => {
                    self.add(Reason::CardVerdictWithoutCoverage);
                }
                Some(Class::Measured | Class::Verdict | Class::Outcome) => {}
                _ => self.add(Reason::CardLineClassNotAllowed),
            }
        }
    }
}

fn has_coverage(line: Value<'_>) -> bool {
    let integer = |name| {
        let number = line.get("coverage")?.get(name)?.as_f64()?;
        (number.fract() == 0.0).then_some(number)
    };
    let coverage = integer("judged").zip(integer("total"));
    coverage.is_some_and(|(judged, total)| (0.0..=total).contains(&judged))
}

/// The first statement that has each digest.
pub(crate) type ByDigest = BTreeMap<Digest, usize>;

pub(crate) fn by_digest(statements: &[Checked]) -> ByDigest {
    let mut first = ByDigest::new();
    for (index, digest) in statements
        .iter()
        .enumerate()
        .filter_map(|(i, s)| Some((i, s.digest?)))
    {
        first.entry(digest).or_insert(index);
    }
    first
}
