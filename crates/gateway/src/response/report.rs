//! Locating the usage, id and model in what a provider sends.

use std::mem;

use conduct_events::Usage;
use conduct_events::usage::{OpenAiResponsesUsage, Part, Term};
use conduct_substrate::Model;
use serde::Deserialize;
use serde_json::{Map, json};

use super::usage::{Api, Counts};
use crate::skim::Want::{self, Members, Object, Whole};

/// The events after which a client may take a call as complete.
const ENDINGS: [&str; 8] = [
    "message_stop",
    "response.completed",
    "response.incomplete",
    "response.failed",
    "interaction.completed",
    "interaction.complete",
    "interaction.cancelled",
    "image_generation.completed",
];
/// What OpenAI's image tool uses unless it is told otherwise.
const IMAGE_TOOL_MODEL: &str = "gpt-image-1";

#[derive(Clone, Copy, Debug)]
pub enum AnswerField {
    Type,
    Id,
    /// That of the response inside an event, which may have an id of its own.
    InnerId,
    Model,
    ServiceTier,
    Usage,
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
];

/// What a response has said about itself so far.
#[derive(Clone, Debug, PartialEq)]
pub struct AnswerReport {
    api: Api,
    outer_id: Option<String>,
    inner_id: Option<String>,
    /// The model that answered.
    pub model: Option<Model>,
    service_tier: Term,
    counts: Counts,
    bedrock_counts: Counts,
    searches: Searches,
    billed_searches: Option<u32>,
    image_tool: (Option<Model>, Option<Usage>),
    event: EventSoFar,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Searches {
    web: u32,
    files: u32,
}

/// What the event that is being read has had so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct EventSoFar {
    role: Option<EventRole>,
    searches: Searches,
    /// Uses of the web search tool that only look at a page, and are free.
    page_views: u32,
}

/// What an event means to the relay. Of two, an event has the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EventRole {
    /// It is there only to carry the usage.
    UsageOnly,
    Content,
    /// A client that has this event may take the call as complete.
    Ending,
}

impl AnswerReport {
    pub fn new(api: Api) -> Self {
        Self {
            api,
            outer_id: None,
            inner_id: None,
            model: None,
            service_tier: Term::default(),
            counts: Counts::default(),
            bedrock_counts: Counts::default(),
            searches: Searches::default(),
            billed_searches: None,
            image_tool: (None, None),
            event: EventSoFar::default(),
        }
    }

    /// Takes one member of a response or of an event. A surprise in it loses no other.
    pub fn take(&mut self, field: AnswerField, json: &[u8]) {
        // Azure opens a stream with a chunk whose id and model are empty.
        let text = || decode::<String>(json).filter(|text| !text.is_empty());
        let word = json
            .get(1..json.len().saturating_sub(1))
            .unwrap_or_default();
        let mut role = None;
        match field {
            _ if json == b"null" => {}
            AnswerField::Type if ENDINGS.iter().any(|it| it.as_bytes() == word) => {
                role = Some(EventRole::Ending);
            }
            AnswerField::Type => {}
            AnswerField::Id => self.outer_id = self.outer_id.take().or_else(text),
            AnswerField::InnerId => self.inner_id = self.inner_id.take().or_else(text),
            // Each chunk of a chat stream repeats it.
            AnswerField::Model
                if self
                    .model
                    .as_ref()
                    .is_some_and(|it| it.as_str().as_bytes() == word) => {}
            AnswerField::Model => {
                self.model = text()
                    .as_deref()
                    .and_then(Model::shaped)
                    .or(self.model.take());
            }
            AnswerField::ServiceTier => self.service_tier = decode(json).unwrap_or_default(),
            AnswerField::Usage => {
                self.counts.add(self.api, decode(json).unwrap_or_default());
                role = Some(EventRole::UsageOnly);
            }
            AnswerField::BedrockCounts => {
                self.take_bedrock_counts(decode(json).unwrap_or_default());
                role = Some(EventRole::Ending);
            }
            AnswerField::InputCount => {
                let count = json!(decode::<u64>(json));
                self.take_bedrock_counts(Map::from_iter([("inputTokens".into(), count)]));
            }
            AnswerField::Choice | AnswerField::Error => role = Some(EventRole::Content),
            AnswerField::Finish => role = Some(EventRole::Ending),
            AnswerField::SearchQueries => {
                let queries = decode::<Vec<String>>(json).into_iter().flatten();
                let count = queries.filter(|query| !query.is_empty()).count();
                self.event.searches.web = count.try_into().unwrap_or(0);
            }
            AnswerField::OutputType => match word {
                b"web_search_call" => increase(&mut self.event.searches.web),
                b"file_search_call" => increase(&mut self.event.searches.files),
                _ => {}
            },
            AnswerField::OutputAction => {
                if matches!(word, b"open_page" | b"find" | b"find_in_page") {
                    increase(&mut self.event.page_views);
                }
            }
            AnswerField::BilledSearches => {
                self.billed_searches = self.billed_searches.max(decode(json));
            }
            AnswerField::ImageToolUsage => {
                let usage = decode::<OpenAiResponsesUsage>(json);
                let usage = usage.as_ref().and_then(Usage::from_openai_responses);
                self.image_tool.1 = self.image_tool.1.take().max(usage);
            }
            AnswerField::ToolModel => self.image_tool.0 = text().as_deref().and_then(Model::shaped),
        }
        self.event.role = self.event.role.max(role);
    }

    /// Takes the counts that Bedrock gives beside a model's own answer.
    pub fn take_bedrock_counts(&mut self, counts: Map<String, serde_json::Value>) {
        self.bedrock_counts.add(Api::Bedrock, counts);
    }

    /// Ends the event whose members have been taken.
    pub fn end_event(&mut self) -> EventRole {
        self.searches = self.all_searches();
        mem::take(&mut self.event)
            .role
            .unwrap_or(EventRole::Content)
    }

    /// The provider's id for the call.
    pub fn response_id(&self) -> Option<&str> {
        self.inner_id.as_deref().or(self.outer_id.as_deref())
    }

    /// What the call has used, if the response has said. `asked` is the model of the request.
    pub fn usage(&self, asked: Option<&Model>) -> Option<Usage> {
        let own = self.counts.usage(self.api);
        let mut usage = own.max(self.bedrock_counts.usage(Api::Bedrock))?;
        let mut searches = self.all_searches();
        // These models are charged for a grounded prompt, and later ones for each query.
        let model = self.model.as_ref().or(asked);
        if model.is_some_and(|model| model.as_str().contains("gemini-2")) {
            searches.web = searches.web.min(1);
            usage = usage.with(|details| details.web_searches = details.web_searches.min(1));
        }
        usage = usage.with(|details| {
            details.service_tier =
                mem::take(&mut details.service_tier).max(self.service_tier.clone());
            let web = self.billed_searches.unwrap_or(searches.web);
            details.web_searches = details.web_searches.max(web);
            details.file_searches = searches.files;
        });
        match &self.image_tool {
            (model, Some(drawn)) if drawn.total() > 0 => usage.plus(Part {
                model: model.clone().or_else(|| Model::shaped(IMAGE_TOOL_MODEL)),
                usage: drawn.clone(),
            }),
            _ => Some(usage),
        }
    }

    /// An event that lists searches lists all so far.
    fn all_searches(&self) -> Searches {
        let mut listed = self.event.searches;
        listed.web = listed.web.saturating_sub(self.event.page_views);
        self.searches.max(listed)
    }
}

fn decode<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Option<T> {
    serde_json::from_slice(json).ok()
}

fn increase(count: &mut u32) {
    *count = count.saturating_add(1);
}
