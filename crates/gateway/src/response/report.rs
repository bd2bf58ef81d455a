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
pub enum Field {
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
            ("model", Whole(Field::Model)),
            ("usage", Whole(Field::Usage)),
            ("service_tier", Whole(Field::ServiceTier)),
            ("output", Members(&[
                ("type", Whole(Field::OutputType)),
                ("action", Members(&[("type", Whole(Field::OutputAction))])),
            ])),
            ("tools", Members(&[("model", Whole(Field::ToolModel))])),
            ("tool_usage", Members(&[
                ("web_search", Members(&[("num_requests", Whole(Field::BilledSearches))])),
                ("image_gen", Whole(Field::ImageToolUsage)),
            ])),
            ("responseId", Whole(Field::InnerId)),
            ("modelVersion", Whole(Field::Model)),
            ("usageMetadata", Whole(Field::Usage)),
            ("promptFeedback", Members(&[("blockReason", Whole(Field::Finish))])),
            ("candidates", Members(&[
                ("finishReason", Whole(Field::Finish)),
                ("groundingMetadata", Members(&[("webSearchQueries", Whole(Field::SearchQueries))])),
            ])),
        ])
    };
}

const INNER: Want<Field> = response![("id", Whole(Field::InnerId))];
const HOLDS_USAGE: &[(&str, Want<Field>)] = &[("usage", Whole(Field::Usage))];

/// What is wanted of a whole response or of an event, in any of the APIs.
pub static WANT: Want<Field> = response![
    ("type", Whole(Field::Type)),
    ("id", Whole(Field::Id)),
    ("choices", Object(Field::Choice, HOLDS_USAGE)),
    ("message", INNER),
    ("response", INNER),
    ("error", Whole(Field::Error)),
    ("x_groq", Members(HOLDS_USAGE)),
    ("event_type", Whole(Field::Type)),
    ("interaction", INNER),
    ("interaction_id", Whole(Field::Id)),
    (
        "metadata",
        Members(&[
            ("total_usage", Whole(Field::Usage)),
            ("usage", Whole(Field::Usage))
        ])
    ),
    (
        "serviceTier",
        Members(&[("type", Whole(Field::ServiceTier))])
    ),
    (
        "amazon-bedrock-invocationMetrics",
        Whole(Field::BedrockCounts)
    ),
    ("inputTextTokenCount", Whole(Field::InputCount)),
];

/// What a response has said about itself so far.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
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
    event: Event,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Searches {
    web: u32,
    files: u32,
}

/// What the event that is being read has had so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Event {
    role: Option<Role>,
    searches: Searches,
    /// Uses of the web search tool that only look at a page, and are free.
    page_views: u32,
}

/// What an event means to the relay. Of two, an event has the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It is there only to carry the usage.
    UsageOnly,
    Content,
    /// A client that has this event may take the call as complete.
    Ending,
}

impl Report {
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
            event: Event::default(),
        }
    }

    /// Takes one member of a response or of an event. A surprise in it loses no other.
    pub fn take(&mut self, field: Field, json: &[u8]) {
        // Azure opens a stream with a chunk whose id and model are empty.
        let text = || decode::<String>(json).filter(|text| !text.is_empty());
        let word = json
            .get(1..json.len().saturating_sub(1))
            .unwrap_or_default();
        let mut role = None;
        match field {
            _ if json == b"null" => {}
            Field::Type if ENDINGS.iter().any(|it| it.as_bytes() == word) => {
                role = Some(Role::Ending);
            }
            Field::Type => {}
            Field::Id => self.outer_id = self.outer_id.take().or_else(text),
            Field::InnerId => self.inner_id = self.inner_id.take().or_else(text),
            // Each chunk of a chat stream repeats it.
            Field::Model
                if self
                    .model
                    .as_ref()
                    .is_some_and(|it| it.as_str().as_bytes() == word) => {}
            Field::Model => {
                self.model = text()
                    .as_deref()
                    .and_then(Model::shaped)
                    .or(self.model.take());
            }
            Field::ServiceTier => self.service_tier = decode(json).unwrap_or_default(),
            Field::Usage => {
                self.counts.add(self.api, decode(json).unwrap_or_default());
                role = Some(Role::UsageOnly);
            }
            Field::BedrockCounts => {
                self.take_bedrock_counts(decode(json).unwrap_or_default());
                role = Some(Role::Ending);
            }
            Field::InputCount => {
                let count = json!(decode::<u64>(json));
                self.take_bedrock_counts(Map::from_iter([("inputTokens".into(), count)]));
            }
            Field::Choice | Field::Error => role = Some(Role::Content),
            Field::Finish => role = Some(Role::Ending),
            Field::SearchQueries => {
                let queries = decode::<Vec<String>>(json).into_iter().flatten();
                let count = queries.filter(|query| !query.is_empty()).count();
                self.event.searches.web = count.try_into().unwrap_or(0);
            }
            Field::OutputType => match word {
                b"web_search_call" => increase(&mut self.event.searches.web),
                b"file_search_call" => increase(&mut self.event.searches.files),
                _ => {}
            },
            Field::OutputAction => {
                if matches!(word, b"open_page" | b"find" | b"find_in_page") {
                    increase(&mut self.event.page_views);
                }
            }
            Field::BilledSearches => self.billed_searches = self.billed_searches.max(decode(json)),
            Field::ImageToolUsage => {
                let usage = decode::<OpenAiResponsesUsage>(json);
                let usage = usage.as_ref().and_then(Usage::from_openai_responses);
                self.image_tool.1 = self.image_tool.1.take().max(usage);
            }
            Field::ToolModel => self.image_tool.0 = text().as_deref().and_then(Model::shaped),
        }
        self.event.role = self.event.role.max(role);
    }

    /// Takes the counts that Bedrock gives beside a model's own answer.
    pub fn take_bedrock_counts(&mut self, counts: Map<String, serde_json::Value>) {
        self.bedrock_counts.add(Api::Bedrock, counts);
    }

    /// Ends the event whose members have been taken.
    pub fn end_event(&mut self) -> Role {
        self.searches = self.all_searches();
        mem::take(&mut self.event).role.unwrap_or(Role::Content)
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
