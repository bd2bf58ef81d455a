//! What guardrails did.

use conduct_canonical_json::Object;

use crate::lowercase::lowercase;
use crate::shape::{ensure, required};
use crate::text::DecisionId;
use crate::{Count, Digest, ShapeError, ToolName};

string_enums! {
    /// How far a guardrail was allowed to go.
    Mode {
        Off = "off",
        Observe = "observe",
        Nudge = "nudge",
        Enforce = "enforce",
    }

    /// What a guardrail decided.
    Verdict {
        Pass = "pass",
        Warn = "warn",
        Nudge = "nudge",
        Quarantine = "quarantine",
        Block = "block",
    }

    /// What a decision came to.
    Verb {
        Flagged = "flagged",
        Nudged = "flagged, agent nudged",
        Stopped = "stopped",
    }
}

impl Verb {
    /// The verb for a verdict given in a mode. There is none when nothing happened.
    pub fn of(mode: Mode, verdict: Verdict) -> Option<Self> {
        match (mode, verdict) {
            (Mode::Off, _) | (_, Verdict::Pass) => None,
            (Mode::Nudge, Verdict::Nudge) => Some(Self::Nudged),
            (Mode::Enforce, Verdict::Quarantine | Verdict::Block) => Some(Self::Stopped),
            _ => Some(Self::Flagged),
        }
    }
}

object! {
    /// One decision of a guardrail, as a v1 record lists it.
    Act {
        required {
            /// How far the guardrail was allowed to go.
            mode: Mode,
            /// The tool concerned, or null.
            tool_name: Option<ToolName>,
            /// What the guardrail decided.
            verdict: Verdict,
        }
    }
}

object! {
    /// Acts that share a mode, a verdict and a tool, as a v2 record counts them.
    ActGroup {
        required {
            /// How many acts there were.
            count: Count => at_least(1),
            /// How far the guardrail was allowed to go.
            mode: Mode,
            /// The tool concerned, or null.
            tool_name: Option<ToolName>,
            /// What the guardrail decided.
            verdict: Verdict,
        }
    }
}

object! {
    /// One decision of a guardrail, as the full list behind a v2 record holds it.
    ActTuple where withheld_tool_is_null {
        required {
            /// Stands for the decision's id: that id in lowercase, hashed with SHA-256 after the
            /// line `AAP-DecisionRef/v1`.
            decision_ref: Digest,
            /// How far the guardrail was allowed to go.
            mode: Mode,
            /// The tool concerned, or null.
            tool_name: Option<ToolName>,
            /// Whether a tool was named, but outside its shape. The name is then null.
            tool_withheld: bool,
            /// What the guardrail decided.
            verdict: Verdict,
        }
        optional {
            /// The id behind the reference, where a page discloses it. It is left out of the fold.
            decision_id: DecisionId,
        }
    }
}

fn withheld_tool_is_null(tuple: Object<'_>) -> Result<(), ShapeError> {
    let withheld: bool = required(tuple, "tool_withheld")?;
    let named = tuple.get_str("tool_name").is_some();
    ensure(!(withheld && named), "tool_name", "a withheld tool is null")
}

impl ActTuple {
    /// The tuple for a stored decision. A tool name outside its shape is withheld.
    pub fn new(decision_id: &str, mode: Mode, verdict: Verdict, tool: Option<&str>) -> Self {
        let tool_name = tool.and_then(|name| name.parse().ok());
        Self {
            decision_ref: Self::decision_ref(decision_id),
            mode,
            tool_withheld: tool.is_some() && tool_name.is_none(),
            tool_name,
            verdict,
            decision_id: None,
        }
    }

    /// What stands for a decision's id.
    pub fn decision_ref(decision_id: &str) -> Digest {
        let id = lowercase(decision_id);
        Digest::of_parts([b"AAP-DecisionRef/v1\n", id.as_bytes()])
    }
}

impl From<ActTuple> for Act {
    fn from(tuple: ActTuple) -> Self {
        Self {
            mode: tuple.mode,
            tool_name: tuple.tool_name,
            verdict: tuple.verdict,
        }
    }
}
