//! Where the usage, id and model are in what a provider sends.

use crate::skim::Want::{self, Members, Object, Whole};

#[derive(Clone, Copy, Debug)]
pub enum AnswerField {
    Type,
    Id,
    /// That of the response inside an event, which may have an id of its own.
    InnerId,
    Model,
    ServiceTier,
    Usage,
    /// That of one step of an interaction.
    StepUsage,
    /// That of the model that wrote an SVG image, on top of the usage.
    SvgUsage,
    /// Vertex's count of one of the texts that it embedded.
    EmbeddedCount,
    /// What Bedrock counts by itself, whatever the model reports.
    BedrockCounts,
    /// Titan's whole count of an embedding's input.
    InputCount,
    Choice,
    Error,
    /// Gemini has no closing event, and other candidates can go on after one has finished.
    Finish,
    SearchQueries,
    OutputType,
    OutputAction,
    BilledSearches,
    ImageToolUsage,
    ToolModel,
}

/// The members of a response, and `$more`.
macro_rules! response {
    ($($more:expr),* $(,)?) => {
        Members(&[
            $($more,)*
            ("model", Whole(AnswerField::Model)),
            ("usage", Whole(AnswerField::Usage)),
            ("service_tier", Whole(AnswerField::ServiceTier)),
            ("output", Members(&[
                ("type", Whole(AnswerField::OutputType)),
                ("action", Members(&[("type", Whole(AnswerField::OutputAction))])),
            ])),
            ("tools", Members(&[("model", Whole(AnswerField::ToolModel))])),
            ("tool_usage", Members(&[
                ("web_search", Members(&[("num_requests", Whole(AnswerField::BilledSearches))])),
                ("image_gen", Whole(AnswerField::ImageToolUsage)),
            ])),
            ("responseId", Whole(AnswerField::InnerId)),
            ("modelVersion", Whole(AnswerField::Model)),
            ("usageMetadata", Whole(AnswerField::Usage)),
            ("promptFeedback", Members(&[("blockReason", Whole(AnswerField::Finish))])),
            ("candidates", Members(&[
                ("finishReason", Whole(AnswerField::Finish)),
                ("groundingMetadata", Members(&[("webSearchQueries", Whole(AnswerField::SearchQueries))])),
            ])),
        ])
    };
}

const INNER: Want<AnswerField> = response![("id", Whole(AnswerField::InnerId))];
const HOLDS_USAGE: &[(&str, Want<AnswerField>)] = &[("usage", Whole(AnswerField::Usage))];
const ROUTED: Want<AnswerField> = Members(&[("invokedModelId", Whole(AnswerField::Model))]);
const EMBEDDED: Want<AnswerField> = Members(&[(
    "statistics",
    Members(&[("token_count", Whole(AnswerField::EmbeddedCount))]),
)]);

/// What is wanted of a whole response or of an event, in any of the APIs.
pub static WANT: Want<AnswerField> = response![
    ("type", Whole(AnswerField::Type)),
    ("id", Whole(AnswerField::Id)),
    ("choices", Object(AnswerField::Choice, HOLDS_USAGE)),
    ("message", INNER),
    ("response", INNER),
    ("error", Whole(AnswerField::Error)),
    ("x_groq", Members(HOLDS_USAGE)),
    ("event_type", Whole(AnswerField::Type)),
    ("interaction", INNER),
    ("interaction_id", Whole(AnswerField::Id)),
    (
        "metadata",
        Members(&[
            ("total_usage", Whole(AnswerField::Usage)),
            ("usage", Whole(AnswerField::Usage))
        ])
    ),
    (
        "serviceTier",
        Members(&[("type", Whole(AnswerField::ServiceTier))])
    ),
    (
        "amazon-bedrock-invocationMetrics",
        Whole(AnswerField::BedrockCounts)
    ),
    ("inputTextTokenCount", Whole(AnswerField::InputCount)),
    ("step_usage", Whole(AnswerField::StepUsage)),
    ("svg_usage", Whole(AnswerField::SvgUsage)),
    // Anthropic's `fallback` block, and Bedrock's prompt router.
    (
        "content_block",
        Members(&[("to", Members(&[("model", Whole(AnswerField::Model))]))])
    ),
    ("trace", Members(&[("promptRouter", ROUTED)])),
    ("predictions", Members(&[("embeddings", EMBEDDED)])),
];
