//! What `verify.html` shows, in the words of `conduct verify` and `conduct show`.

use conduct_render::{Explanation, Overview, Section, Style, explanations, verdict};
use conduct_verifier::Report;
use serde::Serialize;

/// More would take a browser seconds to draw.
const MOST_SECTIONS: usize = 200;

#[derive(Serialize)]
pub struct Page {
    explanations: Vec<Explanation>,
    /// How many lists match, if any were given.
    lists_matched: Option<usize>,
    /// `None` for an input that is not valid.
    genuine: Option<Genuine>,
}

#[derive(Serialize)]
struct Genuine {
    verdict: String,
    signers: String,
    sections: Vec<Section>,
    sections_left_out: usize,
    notes: Vec<&'static str>,
}

impl Page {
    pub fn of(report: &Report<'_>) -> Self {
        let genuine = report.verified().map(|verified| {
            let overview = Overview::new(verified, Style::Text);
            let mut sections = overview.sections();
            Genuine {
                verdict: verdict(report).to_string(),
                signers: overview.signers(),
                sections: sections.by_ref().take(MOST_SECTIONS).collect(),
                sections_left_out: sections.count(),
                notes: overview.notes().collect(),
            }
        });
        let lists = report.lists_checked();
        Self {
            explanations: explanations(report, Style::Text),
            lists_matched: lists.map(|lists| lists.filter(|list| list.ok).count()),
            genuine,
        }
    }
}
