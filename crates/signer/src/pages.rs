//! Writing the full lists behind a v2 record.

use conduct_record_model::summary::ListsPage;
use conduct_record_model::{ActTuple, Citation, ConductRecordV2};

use crate::Signed;
use crate::lists::Folds;

/// Turns a v2 record's lists into the JSON of its lists pages, holding one page at a time.
///
/// Push both lists from their start. Items stored after the record was built are ignored.
///
/// ```
/// use conduct_signer::model::Citation;
/// use conduct_signer::{Pages, PagesError, Signed};
///
/// fn pages_of(record: &Signed, calls: Vec<Citation>) -> Result<Vec<String>, PagesError> {
///     let (mut pages, mut written) = (Pages::new(record, 1 << 20)?, Vec::new());
///     for call in calls {
///         written.extend(pages.push_citation(call));
///     }
///     written.push(pages.finish()?);
///     Ok(written)
/// }
/// ```
#[derive(Debug)]
pub struct Pages {
    record: ConductRecordV2,
    folds: Folds,
    max_bytes: usize,
    /// The members that every page has, and the items of the one being filled.
    header: String,
    citations: String,
    acts: String,
}

/// Why there are no pages to trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PagesError {
    /// Only a v2 conduct record has lists apart from itself.
    #[error("it is not a v2 conduct record, the only kind with lists apart from itself")]
    NotV2,
    /// The citations are not those that the record summarizes.
    #[error("the citations are not those that the record summarizes")]
    CitationsDiffer,
    /// The acts are not those that the record summarizes.
    #[error("the acts are not those that the record summarizes")]
    ActsDiffer,
}

/// A page's punctuation and the names of its lists.
const FRAME_BYTES: usize = r#"{,"checkpoints":[],"acts":[]}"#.len();

impl Pages {
    /// Starts on pages of at most `max_bytes` each, though any page has room for one item.
    pub fn new(record: &Signed, max_bytes: usize) -> Result<Self, PagesError> {
        let (typ, digest, as_of) = (ListsPage::TYP, record.digest(), record.cut_off());
        Ok(Self {
            record: record.to_v2().ok_or(PagesError::NotV2)?,
            folds: Folds::default(),
            max_bytes,
            header: format!(
                r#""typ":"{typ}","statement_digest":"{digest}","lists_as_of":"{as_of}""#
            ),
            citations: String::new(),
            acts: String::new(),
        })
    }

    /// Adds the next citation, and gives the page before it if that is full.
    #[must_use]
    pub fn push_citation(&mut self, citation: Citation) -> Option<String> {
        if self.folds.citations.count() == self.record.checkpoints.count.get() {
            return None;
        }
        let (full, item) = self.make_room(&citation);
        append(&mut self.citations, &item);
        self.folds.citations.push(citation);
        full
    }

    /// Adds the next act, and gives the page before it if that is full. A decision's own id is
    /// free text, so it is left out.
    #[must_use]
    pub fn push_act(&mut self, mut act: ActTuple) -> Option<String> {
        if self.folds.acts.count() == self.record.protection.acts_total.get() {
            return None;
        }
        act.decision_id = None;
        let (full, item) = self.make_room(&act);
        append(&mut self.acts, &item);
        self.folds.acts.push(act);
        full
    }

    /// Gives the last page. After an error, the earlier ones are of no use either.
    pub fn finish(mut self) -> Result<String, PagesError> {
        if self.folds.citations.summary().digest != self.record.checkpoints.digest {
            return Err(PagesError::CitationsDiffer);
        }
        if self.folds.acts.summary() != self.record.protection {
            return Err(PagesError::ActsDiffer);
        }
        Ok(self.take_page())
    }

    /// The page so far if `item` does not fit on it, and the item's JSON.
    fn make_room(&mut self, item: &impl serde::Serialize) -> (Option<String>, String) {
        #[allow(clippy::expect_used)]
        let item = conduct_canonical_json::to_string(item).expect("it holds no number or map");
        let used = self.citations.len() + self.acts.len();
        let needed = FRAME_BYTES + self.header.len() + used + ",".len() + item.len();
        let is_full = used > 0 && needed > self.max_bytes;
        (is_full.then(|| self.take_page()), item)
    }

    /// Both lists are always there, since a verifier takes a missing one as not supplied.
    fn take_page(&mut self) -> String {
        let (header, citations, acts) = (&self.header, &self.citations, &self.acts);
        let page = format!(r#"{{{header},"checkpoints":[{citations}],"acts":[{acts}]}}"#);
        self.citations.clear();
        self.acts.clear();
        page
    }
}

fn append(list: &mut String, item: &str) {
    if !list.is_empty() {
        list.push(',');
    }
    list.push_str(item);
}
