//! A conversation's citations and acts: kept whole while a v1 could list them, then folded.

use conduct_record_model::summary::ActFold;
use conduct_record_model::{ActTuple, Citation, CitationFold};

use crate::Signed;

const MAX_V1_CITATIONS: usize = 2_000;
const MAX_V1_ACTS: usize = 10_000;

/// Every citation and act of a conversation, from its start and in the order stored.
///
/// Past 2,000 citations or 10,000 acts they are folded as they come, and memory stops growing but
/// for one counter per mode, verdict and tool.
///
/// ```
/// use conduct_signer::Lists;
/// use conduct_signer::model::{ActTuple, Citation, Mode, Verdict};
///
/// let mut lists = Lists::default();
/// lists.push_citation(Citation::unbound("ic-1".parse()?));
/// lists.push_act(ActTuple::new("decision-1", Mode::Enforce, Verdict::Block, Some("Bash")));
/// assert_eq!((lists.citation_count(), lists.act_count()), (1, 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Lists(pub(crate) Form);

#[derive(Clone, Debug)]
pub enum Form {
    Listed(Vec<Citation>, Vec<ActTuple>),
    Folded(Folds),
}

#[derive(Clone, Debug, Default)]
pub struct Folds {
    pub citations: CitationFold,
    pub acts: ActFold,
}

impl Default for Lists {
    fn default() -> Self {
        Self(Form::Listed(Vec::new(), Vec::new()))
    }
}

impl Lists {
    /// Takes up the lists where a v2 record left them, so that only later items need be pushed.
    ///
    /// A v1 does not hold enough for that, nor does a v2 with folded tools.
    pub fn resume(record: &Signed) -> Option<Self> {
        let record = record.to_v2()?;
        Some(Self(Form::Folded(Folds {
            citations: record.checkpoints.into(),
            acts: ActFold::resume(record.protection)?,
        })))
    }

    /// Adds the next citation.
    pub fn push_citation(&mut self, citation: Citation) {
        match &mut self.0 {
            Form::Listed(citations, _) => citations.push(citation),
            Form::Folded(folds) => folds.citations.push(citation),
        }
        self.fold_if_long();
    }

    /// Adds the next act. [`ActTuple::new`] withholds a tool name that is outside its shape.
    pub fn push_act(&mut self, act: ActTuple) {
        match &mut self.0 {
            Form::Listed(_, acts) => acts.push(act),
            Form::Folded(folds) => folds.acts.push(act),
        }
        self.fold_if_long();
    }

    /// How many citations there are.
    pub fn citation_count(&self) -> u64 {
        match &self.0 {
            Form::Listed(citations, _) => citations.len() as u64,
            Form::Folded(folds) => folds.citations.count(),
        }
    }

    /// How many acts there are.
    pub fn act_count(&self) -> u64 {
        match &self.0 {
            Form::Listed(_, acts) => acts.len() as u64,
            Form::Folded(folds) => folds.acts.count(),
        }
    }

    fn fold_if_long(&mut self) {
        if let Form::Listed(citations, acts) = &mut self.0
            && (citations.len() > MAX_V1_CITATIONS || acts.len() > MAX_V1_ACTS)
        {
            self.0 = Form::Folded(Folds::of(citations.drain(..), acts.drain(..)));
        }
    }
}

impl Extend<Citation> for Lists {
    fn extend<I: IntoIterator<Item = Citation>>(&mut self, citations: I) {
        for citation in citations {
            self.push_citation(citation);
        }
    }
}

impl Extend<ActTuple> for Lists {
    fn extend<I: IntoIterator<Item = ActTuple>>(&mut self, acts: I) {
        for act in acts {
            self.push_act(act);
        }
    }
}

impl Folds {
    pub fn of(
        citations: impl IntoIterator<Item = Citation>,
        acts: impl IntoIterator<Item = ActTuple>,
    ) -> Self {
        let mut folds = Self::default();
        for citation in citations {
            folds.citations.push(citation);
        }
        for act in acts {
            folds.acts.push(act);
        }
        folds
    }
}
