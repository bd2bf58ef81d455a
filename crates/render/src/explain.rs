//! Reasons and warnings in plain words: what is wrong, and what to try.

use std::fmt::{self, Display};
use std::mem;

use conduct_verifier::model::codes::{ListMismatch, Reason, Warning};
use conduct_verifier::{Entry, Failure, Report, Warned};

use crate::Style;

/// Of each of reasons, list mismatches and warnings. The JSON result has them all.
const MOST_EXPLAINED: usize = 20;
const MOST_KEYS_NAMED: usize = 8;

const ASK_FOR_THE_ORIGINAL: &str = "Get the original file from whoever made it.";

/// A reason or a warning, in plain words.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Explanation {
    /// Such as `0:signature_invalid` or `warning: unlinked_record`. `None` where `words` only counts
    /// those that there was no room for.
    pub code: Option<String>,
    /// What it means, and what to try.
    pub words: String,
}

/// [`explanations`], laid out. Nothing, if there are none.
pub fn problems(report: &Report<'_>, style: Style) -> impl Display {
    let all = explanations(report, style);
    fmt::from_fn(move |f| {
        all.iter()
            .try_for_each(|Explanation { code, words }| match (code, style) {
                (Some(code), Style::Text) => writeln!(f, "{code}\n    {words}"),
                (Some(code), Style::Markdown) => writeln!(f, "- `{code}`: {words}"),
                (None, Style::Text) => writeln!(f, "{words}"),
                (None, Style::Markdown) => writeln!(f, "- {words}"),
            })
    })
}

/// The reasons, then the lists' mismatches, then the warnings. The input's text is escaped.
pub fn explanations(report: &Report<'_>, style: Style) -> Vec<Explanation> {
    let mut all = Vec::new();
    explain(&mut all, report.reasons(), |failure| {
        (failure.to_string(), reason(failure, report, style))
    });
    let parts = report.lists_checked().into_iter().flatten();
    let mismatches = parts.filter_map(|part| Some((part, part.mismatch?)));
    explain(&mut all, mismatches, |(part, found)| {
        let record = style.value(&part.statement_digest);
        let words = format!("For the record {record}: {}", mismatch(found));
        (format!("lists, {}: {found}", part.part), words)
    });
    explain(&mut all, report.warnings(), |warned| {
        (
            format!("warning: {}", warned.warning),
            warning(warned, style),
        )
    });
    all
}

/// Adds the code and words of each item that there is room for.
fn explain<T>(
    all: &mut Vec<Explanation>,
    items: impl Iterator<Item = T>,
    code_and_words: impl Fn(T) -> (String, String),
) {
    let mut items = items.fuse();
    let mut previous = String::new();
    for (code, words) in items.by_ref().take(MOST_EXPLAINED).map(code_and_words) {
        let is_repeat = mem::replace(&mut previous, words) == previous;
        let words = if is_repeat { "As above." } else { &previous }.into();
        all.push(Explanation {
            code: Some(code),
            words,
        });
    }
    let more = items.count();
    let words = format!("and {more} more");
    all.extend((more > 0).then_some(Explanation { code: None, words }));
}

fn reason(failure: Failure, report: &Report<'_>, style: Style) -> String {
    let keys = report.keys();
    let entry = failure
        .index
        .and_then(|index| report.statements().nth(index));
    let kid = style.value(entry.and_then(Entry::signing_key_id).unwrap_or_default());
    let place = report
        .ambiguous_at()
        .map(|position| format!(" at {position}"))
        .unwrap_or_default();
    match failure.reason {
        Reason::KeyNotFound => {
            let held = match keys.iter().len() {
                0 => "no keys".into(),
                _ => style.values(MOST_KEYS_NAMED, keys.iter().map(|(kid, _)| kid)),
            };
            format!(
                "It names the key {kid}, and the key set holds {held}. Check that the set is the \
                 signer's. If it is, ask them why it lacks the key: a published key set drops \
                 retired keys, whose records are still genuine, and revoked keys, whose records \
                 cannot be trusted."
            )
        }
        Reason::KeyNotEd25519 => format!(
            "The key set's entry for {kid} cannot be used. It needs `kty` OKP, `crv` Ed25519, \
             `alg` EdDSA, and 32 bytes of base64url in `x`. Get the key set again from the signer."
        ),
        Reason::SignatureInvalid => format!(
            "The key {kid} did not sign this statement as it stands. Something in it was changed \
             after signing, or the key set has another key under that id. {ASK_FOR_THE_ORIGINAL}"
        ),
        Reason::SummaryInconsistent => {
            let detail = entry
                .and_then(Entry::inconsistency)
                .map(ToString::to_string);
            let detail = detail.unwrap_or_default();
            format!("It was signed, but does not hold together: {detail}. Tell whoever made it.")
        }
        Reason::HeadMismatch => format!(
            "The PR record is for the commit {}, not the one you gave. Give the head from before \
             the bundle's own commit; if the branch has moved on, it needs a new bundle.",
            style.value(report.signed_head().unwrap_or_default())
        ),
        Reason::DuplicateKey => format!(
            "A member name is repeated{place}, so you could read one value while the signature \
             covers another. {ASK_FOR_THE_ORIGINAL}"
        ),
        Reason::NumberNotExact => format!(
            "The number{place} is not exactly the one that a signature would cover. \
             {ASK_FOR_THE_ORIGINAL}"
        ),
        other => {
            let (wrong, advice) = without_detail(other);
            format!("{wrong} {advice}")
        }
    }
}

fn without_detail(reason: Reason) -> (&'static str, &'static str) {
    const CHECK_THE_FILE: &str = "Check that this is the file you meant.";
    const TELL_THE_MAKER: &str = "Tell whoever made it.";
    const CHECK_EXPECTED: &str = "Check what you expected, and that this is the file you meant.";
    match reason {
        Reason::NotAnObject => (
            "This entry of the bundle is not a JSON object.",
            ASK_FOR_THE_ORIGINAL,
        ),
        Reason::UnsupportedExpectedTyp => (
            "The type you expected is not a statement type.",
            "Check its spelling.",
        ),
        Reason::UnknownTyp => (
            "Its `typ` is not one of the six statement types, so it is no record or one of a newer format.",
            CHECK_THE_FILE,
        ),
        Reason::TypMismatch => ("It is not of the type you expected.", CHECK_EXPECTED),
        Reason::UnsupportedAlg => (
            "Its `alg` is not EdDSA, the only algorithm of this format.",
            ASK_FOR_THE_ORIGINAL,
        ),
        Reason::SigningKeyIdMissing => {
            ("It does not say which key signed it.", ASK_FOR_THE_ORIGINAL)
        }
        Reason::SignatureMissing => (
            "It has no signature.",
            "Get the signed statement from whoever made it.",
        ),
        Reason::SignatureMalformed => (
            "Its signature is not 86 characters of unpadded base64url in their one right spelling.",
            ASK_FOR_THE_ORIGINAL,
        ),
        Reason::DigestMismatch => (
            "It is signed, but its digest is not the one you expected.",
            CHECK_EXPECTED,
        ),
        Reason::DigestMalformed => (
            "It was signed with something other than 64 lower-case hex digits where a digest belongs.",
            TELL_THE_MAKER,
        ),
        Reason::ChainBroken => (
            "It does not continue its chain: a build before it is missing, changed or out of order, or two builds claim one place.",
            "Get a bundle with the builds in order and no gap, or with the newest alone.",
        ),
        Reason::CardLineClassNotAllowed => (
            "The share card has a line that is not a measurement, a verdict or an outcome.",
            TELL_THE_MAKER,
        ),
        Reason::CardVerdictWithoutCoverage => (
            "The share card gives a verdict without saying how many turns were judged.",
            TELL_THE_MAKER,
        ),
        Reason::LinkedStatementWrongTyp => (
            "It names, by digest, a statement of a type that does not belong there.",
            TELL_THE_MAKER,
        ),
        Reason::DuplicateStatement => (
            "The same statement comes earlier in the bundle.",
            "Remove the repeat.",
        ),
        Reason::ExpectedHeadMalformed => (
            "The head you gave is not a full commit id of 40 or 64 hex digits.",
            "`git rev-parse` gives one.",
        ),
        Reason::BundleNotAnObject => (
            "The file is JSON, but not an object, so it is neither a bundle nor a statement.",
            CHECK_THE_FILE,
        ),
        Reason::BundleUnknownTyp => (
            "The file lists statements, but its `typ` is not AAP-RecordBundle/v1.",
            CHECK_THE_FILE,
        ),
        Reason::BundleStatementsMissing => (
            "The bundle has no `statements` array.",
            ASK_FOR_THE_ORIGINAL,
        ),
        Reason::NoStatements => (
            "The bundle is empty, so it proves nothing.",
            ASK_FOR_THE_ORIGINAL,
        ),
        Reason::HeadUnbound => (
            "You gave a head, but no PR record here both verifies and names one.",
            "Use the pull request's own bundle, or leave the head out.",
        ),
        Reason::SummaryListMismatch => (
            "The lists are not the ones that the record was signed for.",
            "Give all the pages of this very build, in order.",
        ),
        _ => (
            "The input breaks this rule of the format.",
            ASK_FOR_THE_ORIGINAL,
        ),
    }
}

fn mismatch(mismatch: ListMismatch) -> &'static str {
    match mismatch {
        ListMismatch::ListMalformed => "a page or one of its entries is malformed.",
        ListMismatch::StatementNotFound => "the input has no such statement.",
        ListMismatch::StatementInvalid => "it does not verify, so it vouches for no list.",
        ListMismatch::NotConductV2 => "it is not a v2 conduct record, and has no lists behind it.",
        ListMismatch::AsOfMismatch => "the page has another cut-off, so it is for another build.",
        ListMismatch::DecisionRefMismatch => "a decision's id does not hash to its reference.",
        ListMismatch::CountMismatch => {
            "the list has another length. A page may be missing or repeated."
        }
        ListMismatch::BindingCountMismatch => {
            "the list has another number of bound citations or card hashes."
        }
        ListMismatch::TailMismatch => "the list ends otherwise. Its pages may be out of order.",
        ListMismatch::DigestMismatch => "an entry was changed, or the pages are out of order.",
        _ => "the list does not give the record's summary.",
    }
}

fn warning(warned: Warned<'_>, style: Style) -> String {
    let subject = warned.subject.to_string();
    let subject = style.value(&subject);
    let detail = warned.detail.map(ToString::to_string).unwrap_or_default();
    let shrank = |how| {
        format!(
            "The build {subject} {how} than the build before it, though a conversation only \
             grows. Ask the signer what was left out."
        )
    };
    match warned.warning {
        Warning::ContentOutsideAllowlist => format!(
            "The record {subject} holds something outside the format, which may be private \
             content: {detail}."
        ),
        Warning::LineContradictsFields => {
            format!("In the record {subject}, {detail}. Go by the fields.")
        }
        Warning::UnsignedBundleMember => {
            format!(
                "No signature covers the bundle's member {subject}. Anyone could have added it."
            )
        }
        Warning::UnlinkedRecord => format!(
            "The PR record names no build of the conversation {subject}, so that is not part of \
             the pull request. Anyone could have added it to the bundle."
        ),
        Warning::SupersededRecord => format!(
            "The PR record names the build {subject}, but the bundle has a later build of that \
             conversation. The pull request's figures may leave out what happened since."
        ),
        Warning::FewerCallsThanPrevious => shrank("cites fewer calls"),
        Warning::FewerActsThanPrevious => shrank("holds fewer guardrail acts"),
        Warning::LowerCostThanPrevious => format!(
            "The build {subject} costs less than the build before it. The signer may have moved \
             calls to another record or corrected a price, so ask before you rely on either."
        ),
        Warning::OrganizationChanged => format!(
            "The build {subject} names another organization than the build before it. Any \
             trusted key can continue a conversation, so check who signed each."
        ),
        Warning::PrivateKeyInKeySet => format!(
            "The key set holds a private key, under the id \"{subject}\", so whoever can read the \
             set can sign. Its owner should replace the key, and publish only public keys."
        ),
        Warning::PublishedTestKey => format!(
            "The private half of the key {subject} is public, so anyone could have signed this."
        ),
        _ => format!("It concerns {subject}."),
    }
}
