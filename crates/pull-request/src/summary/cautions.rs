//! Cautions in words and as JSON.

use conduct_render::{Style, counted};
use serde_json::json;

use super::some_of;
use crate::KEY_SET_PATH;
use crate::check::Caution;

impl Caution {
    pub(super) fn to_json(&self) -> serde_json::Value {
        match self {
            Self::KeySet => json!({ "kind": "key_set_changed", "paths": [KEY_SET_PATH] }),
            Self::Workflows(paths) => json!({ "kind": "workflow_changed", "paths": paths }),
            Self::OtherBundles(paths) => json!({ "kind": "other_bundle_changed", "paths": paths }),
            Self::CostOfBase(ids) => json!({ "kind": "cost_covers_base", "commits": ids }),
        }
    }

    pub(super) fn sentence(&self, style: Style) -> String {
        let list = |items: &[String]| some_of(items, style);
        match self {
            Self::KeySet => format!(
                "this pull request changes the key set, {}. Once it is merged, that decides \
                 whose records pass.",
                style.value(KEY_SET_PATH)
            ),
            Self::Workflows(paths) => format!(
                "this pull request changes the workflow that checks it, {}, \
                 and so can change this result.",
                list(paths)
            ),
            Self::OtherBundles(paths) => format!(
                "this pull request changes another pull request's bundle: {}.",
                list(paths)
            ),
            Self::CostOfBase(ids) => format!(
                "the cost covers {} that the base now has, as in a stack: {}. \
                 Rebase, and run `conduct pr attach` again.",
                counted(ids.len() as u64, "commit"),
                list(ids)
            ),
        }
    }
}
