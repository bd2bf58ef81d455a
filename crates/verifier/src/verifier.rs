//! From bytes to a report, in the specification's order.

use std::borrow::Cow;
use std::sync::Arc;

use conduct_record_model::codes::Reason;
use conduct_record_model::json::{self, Array, Document, Position, Value};
use conduct_record_model::{Bundle, CommitId, KeySet, StatementType};

use crate::chains;
use crate::keys::Keys;
use crate::report::TakenFor;
use crate::statement::{self, Checked};
use crate::{Error, Expected, Limits, Report};

/// Checks inputs against one set of trusted keys.
///
/// ```
/// use conduct_verifier::{KeySet, Verifier};
///
/// let keys = KeySet::from_bytes(std::fs::read("examples/jwks.json")?)?;
/// let bundle = std::fs::read("examples/bundle.json")?;
/// assert!(Verifier::new(&keys).verify(&bundle)?.is_valid());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Verifier {
    key_set: Arc<KeySet>,
    keys: Keys,
    limits: Limits,
}

/// A reason that ends the check at once.
struct Refusal(Reason, Option<Position>);

impl Verifier {
    /// A verifier that trusts these keys and no others.
    pub fn new(keys: &KeySet) -> Self {
        Self {
            key_set: Arc::new(keys.clone()),
            keys: Keys::new(keys),
            limits: Limits::default(),
        }
    }

    /// Replaces the default limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Checks a bundle or a bare statement. An invalid input gives a report, not an error.
    pub fn verify<'t>(&self, input: &'t (impl AsRef<[u8]> + ?Sized)) -> Result<Report<'t>, Error> {
        self.verify_expecting(input, &Expected::default())
    }

    /// As [`Verifier::verify`], holding the input to what the caller expects.
    pub fn verify_expecting<'t>(
        &self,
        input: &'t (impl AsRef<[u8]> + ?Sized),
        expected: &Expected<'_>,
    ) -> Result<Report<'t>, Error> {
        self.verify_text(self.limits.text(input.as_ref())?.into(), expected, false)
    }

    pub(crate) fn verify_text<'t>(
        &self,
        text: Cow<'t, str>,
        expected: &Expected<'_>,
        is_bare_statement: bool,
    ) -> Result<Report<'t>, Error> {
        let size = text.len();
        let document = Document::parse_unchecked(text, self.limits.max_depth)?;
        let listed = if is_bare_statement {
            Ok(None)
        } else {
            listed_statements(document.root())
        };
        if matches!(&listed, Ok(Some(list)) if list.len() > self.limits.max_statements) {
            return Err(Error::TooManyStatements(self.limits.max_statements));
        }

        let listed = check_before_reading(&document, expected)
            .and(listed.map_err(|reason| Refusal(reason, None)));
        let (reading, values, overall) = match listed {
            Ok(Some(list)) => (TakenFor::Bundle, list.collect(), vec![]),
            Ok(None) => (TakenFor::BareStatement, vec![document.root()], vec![]),
            Err(Refusal(reason, position)) => (TakenFor::Refused(position), vec![], vec![reason]),
        };
        let mut statements = self.check_each(&values, expected, size);
        let by_digest = statement::by_digest(&statements);
        if reading == TakenFor::Bundle {
            chains::check(&values, &mut statements, &by_digest);
        }

        let mut report = Report {
            document,
            keys: Arc::clone(&self.key_set),
            limits: self.limits,
            reading,
            statements,
            by_digest,
            overall,
            lists: None,
        };
        if let Some(head) = expected.head.filter(|_| report.overall.is_empty()) {
            let reason = match report.signed_head() {
                None => Some(Reason::HeadUnbound),
                Some(signed) => (signed != head).then_some(Reason::HeadMismatch),
            };
            report.overall.extend(reason);
        }
        Ok(report)
    }

    fn check_each(
        &self,
        values: &[Value<'_>],
        expected: &Expected<'_>,
        size: usize,
    ) -> Vec<Checked> {
        let check = |signed: &mut String, value: &Value<'_>| {
            statement::check(*value, &self.keys, expected, signed)
        };
        // Waking threads costs more than a small bundle does.
        #[cfg(feature = "threads")]
        if size > 256 << 10 && values.len() > 1 {
            use rayon::prelude::*;
            return values.par_iter().map_init(String::new, check).collect();
        }
        let mut signed = String::with_capacity(size);
        values
            .iter()
            .map(|value| check(&mut signed, value))
            .collect()
    }
}

fn check_before_reading(document: &Document<'_>, expected: &Expected<'_>) -> Result<(), Refusal> {
    if expected
        .head
        .is_some_and(|head| head.parse::<CommitId>().is_err())
    {
        return Err(Refusal(Reason::ExpectedHeadMalformed, None));
    }
    let at = |reason| move |error: json::Error| Refusal(reason, Some(error.position));
    document
        .check_unique_keys()
        .map_err(at(Reason::DuplicateKey))?;
    document
        .check_exact_numbers()
        .map_err(at(Reason::NumberNotExact))
}

/// A bundle's statements, or `None` for a bare statement.
fn listed_statements(input: Value<'_>) -> Result<Option<Array<'_>>, Reason> {
    let input = input.as_object().ok_or(Reason::BundleNotAnObject)?;
    let typ = input.get_str("typ").unwrap_or_default();
    match input.get("statements").and_then(Value::as_array) {
        list if typ == Bundle::TYP => list.map(Some).ok_or(Reason::BundleStatementsMissing),
        Some(_) if typ.parse::<StatementType>().is_err() => Err(Reason::BundleUnknownTyp),
        _ => Ok(None),
    }
}
