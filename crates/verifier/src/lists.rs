//! The full lists behind v2 records, checked a file at a time.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use conduct_record_model::allowlist::{self, Purpose};
use conduct_record_model::codes::{ListMismatch, ListPart, Reason};
use conduct_record_model::json::{Object, Value};
use conduct_record_model::summary::{ActFold, CheckpointSummary, ListsPage, ProtectionSummary};
use conduct_record_model::{ActTuple, CitationFold, Digest, Shaped, StatementType};

use crate::members::member;
use crate::report::TakenFor;
use crate::{Error, ListChecked, Report};

/// A report that is being given lists. It keeps folds and counters, never the lists.
#[derive(Debug)]
#[must_use = "the lists count only once `finish` is called"]
pub struct ListsCheck<'t> {
    report: Report<'t>,
    /// `None` until a file is given.
    failed_headers: Option<Vec<(ListChecked, usize)>>,
    /// In the order in which pages first named them.
    records: Vec<RecordLists>,
    position_of: BTreeMap<Digest, usize>,
}

/// A list so far: not supplied, folded, or known not to match.
type ListSoFar<F> = Option<Result<F, ListMismatch>>;

#[derive(Debug)]
struct RecordLists {
    digest: Digest,
    checkpoints: (CheckpointSummary, ListSoFar<CitationFold>),
    acts: (ProtectionSummary, ListSoFar<ActFold>),
}

impl<'t> Report<'t> {
    /// Starts checking the full lists behind this input's v2 records.
    pub fn check_lists(mut self) -> ListsCheck<'t> {
        ListsCheck {
            failed_headers: self.lists.take(),
            report: self,
            records: Vec::new(),
            position_of: BTreeMap::new(),
        }
    }
}

impl<'t> ListsCheck<'t> {
    /// Takes the next file, which holds one page or an array of them.
    pub fn add(&mut self, file: impl AsRef<[u8]>) -> Result<(), Error> {
        let document = self.report.limits.parse_exact(file.as_ref())?;
        if matches!(self.report.reading, TakenFor::Refused(_)) {
            return Ok(());
        }
        self.failed_headers.get_or_insert_default();
        match document.root().as_array() {
            Some(pages) => pages.for_each(|page| self.add_page(page)),
            None => self.add_page(document.root()),
        }
        Ok(())
    }

    fn add_page(&mut self, page: Value<'_>) {
        let Err(mismatch) = self.try_page(page) else {
            return;
        };
        let named = page.get("statement_digest").and_then(Value::as_str);
        let entry = entry(
            named.unwrap_or_default().into(),
            ListPart::Statement,
            Some(Err(mismatch)),
        );
        let failed = self.failed_headers.get_or_insert_default();
        match failed.last_mut() {
            Some((last, times)) if *last == entry => *times += 1,
            _ => failed.push((entry, 1)),
        }
    }

    /// Fails if the page's header does.
    fn try_page(&mut self, page: Value<'_>) -> Result<(), ListMismatch> {
        let page = page.as_object().ok_or(ListMismatch::ListMalformed)?;
        let [checkpoints, acts] = page.pick(["checkpoints", "acts"]);
        let header = ["typ", "statement_digest", "lists_as_of"].map(|name| page.get_str(name));
        let [Some(ListsPage::TYP), Some(digest), Some(as_of)] = header else {
            return Err(ListMismatch::ListMalformed);
        };
        if digest.is_empty() || checkpoints.or(acts).is_none() {
            return Err(ListMismatch::ListMalformed);
        }
        let (digest, record) = v2_record(&self.report, digest)?;
        if record.get_str("lists_as_of") != Some(as_of) {
            return Err(ListMismatch::AsOfMismatch);
        }

        let position = match self.position_of.entry(digest) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                self.records
                    .push(RecordLists::of(digest, record).ok_or(ListMismatch::NotConductV2)?);
                *new.insert(self.records.len() - 1)
            }
        };
        let lists = &mut self.records[position];
        continue_list(&mut lists.checkpoints.1, checkpoints, |fold, citation| {
            fold.push(citation);
            Ok(())
        });
        continue_list(&mut lists.acts.1, acts, |fold, act: ActTuple| {
            let id = act.decision_id.as_ref();
            if id.is_some_and(|id| ActTuple::decision_ref(id.as_str()) != act.decision_ref) {
                return Err(ListMismatch::DecisionRefMismatch);
            }
            fold.push(act);
            Ok(())
        });
        Ok(())
    }

    /// The report, with what the lists showed.
    pub fn finish(self) -> Report<'t> {
        let mut report = self.report;
        report.lists = self.failed_headers.map(|mut entries| {
            let parts = self.records.into_iter().flat_map(RecordLists::entries);
            entries.extend(parts.map(|entry| (entry, 1)));
            entries
        });
        let mut entries = report.lists.iter().flatten();
        if entries.any(|(entry, _)| entry.mismatch.is_some())
            && !report.overall.contains(&Reason::SummaryListMismatch)
        {
            report.overall.push(Reason::SummaryListMismatch);
        }
        report
    }
}

fn v2_record<'r>(
    report: &'r Report<'_>,
    digest: &str,
) -> Result<(Digest, Object<'r>), ListMismatch> {
    let found = digest
        .parse()
        .ok()
        .and_then(|digest| report.by_digest.get_key_value(&digest));
    let (&digest, &index) = found.ok_or(ListMismatch::StatementNotFound)?;
    let entry = report.entry(index);
    match (entry.checked.sound, entry.checked.typ, entry.object) {
        (false, ..) => Err(ListMismatch::StatementInvalid),
        (_, Some(StatementType::ConductRecordV2), Some(record)) => Ok((digest, record)),
        _ => Err(ListMismatch::NotConductV2),
    }
}

/// Adds a page's run of a list, if it has one. A malformed entry outranks any earlier mismatch.
fn continue_list<F: Default, T: Shaped>(
    part: &mut ListSoFar<F>,
    run: Option<Value<'_>>,
    push: impl Fn(&mut F, T) -> Result<(), ListMismatch>,
) {
    let Some(run) = run else {
        return;
    };
    let list = part.get_or_insert_with(|| Ok(F::default()));
    let well_formed = allowlist::check::<Vec<T>>(run, Purpose::Read).is_ok();
    let entries = run.as_array().into_iter().flatten();
    let mut entries = entries.filter_map(|entry| T::decode(entry).ok());
    let outcome = match list {
        _ if !well_formed => Err(ListMismatch::ListMalformed),
        Ok(fold) => entries.try_for_each(|entry| push(fold, entry)),
        Err(_) => Ok(()),
    };
    if let Err(mismatch) = outcome {
        *list = Err(mismatch);
    }
}

impl RecordLists {
    fn of(digest: Digest, record: Object<'_>) -> Option<Self> {
        Some(Self {
            digest,
            checkpoints: (member(record, "checkpoints")?, None),
            acts: (member(record, "protection")?, None),
        })
    }

    fn entries(self) -> [ListChecked; 2] {
        let (signed, list) = self.checkpoints;
        let checkpoints = list.map(|fold| compare_checkpoints(&fold?.summary(), &signed));
        let (signed, list) = self.acts;
        let acts = list.map(|fold| compare_acts(&fold?.summary(), &signed));
        [(ListPart::Checkpoints, checkpoints), (ListPart::Acts, acts)]
            .map(|(part, outcome)| entry(self.digest.to_string(), part, outcome))
    }
}

fn compare_checkpoints(
    listed: &CheckpointSummary,
    signed: &CheckpointSummary,
) -> Result<(), ListMismatch> {
    let bindings = |summary: &CheckpointSummary| (summary.bound_count, summary.card_hash_count);
    first_mismatch([
        (listed.count == signed.count, ListMismatch::CountMismatch),
        (
            bindings(listed) == bindings(signed),
            ListMismatch::BindingCountMismatch,
        ),
        (
            listed.tail.ends_with(&signed.tail),
            ListMismatch::TailMismatch,
        ),
        (listed.digest == signed.digest, ListMismatch::DigestMismatch),
    ])
}

fn compare_acts(
    listed: &ProtectionSummary,
    signed: &ProtectionSummary,
) -> Result<(), ListMismatch> {
    first_mismatch([
        (
            listed.acts_total == signed.acts_total,
            ListMismatch::CountMismatch,
        ),
        (
            listed.acts_digest == signed.acts_digest,
            ListMismatch::DigestMismatch,
        ),
        (listed == signed, ListMismatch::GroupsMismatch),
    ])
}

fn first_mismatch<const N: usize>(checks: [(bool, ListMismatch); N]) -> Result<(), ListMismatch> {
    let failed = checks.into_iter().find(|(matches, _)| !matches);
    failed.map_or(Ok(()), |(_, mismatch)| Err(mismatch))
}

fn entry(statement_digest: String, part: ListPart, outcome: ListSoFar<()>) -> ListChecked {
    ListChecked {
        statement_digest,
        part,
        ok: outcome == Some(Ok(())),
        mismatch: outcome.and_then(Result::err),
        not_supplied: outcome.is_none(),
    }
}
