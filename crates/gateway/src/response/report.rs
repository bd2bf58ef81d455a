//! What a response says about its call: the usage, id and model.

use std::mem;

use conduct_events::Usage;
use conduct_events::usage::{OpenAiResponsesUsage, Part, Term};
use conduct_substrate::Model;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::fields::AnswerField;
use super::usage::{Api, Counts};

/// The events after which a client may take a call as complete.
const ENDINGS: [&str; 10] = [
    "message_stop",
    "response.completed",
    "response.incomplete",
    "response.failed",
    "interaction.completed",
    "interaction.complete",
    "interaction.cancelled",
    "image_generation.completed",
    "image_edit.completed",
    "transcript.text.done",
];
/// What OpenAI's image tool uses unless it is told otherwise.
const IMAGE_TOOL_MODEL: &str = "gpt-image-1";

/// What a response has said about itself so far.
#[derive(Clone, Debug, PartialEq)]
pub struct AnswerReport {
    api: Api,
    outer_id: Option<String>,
    inner_id: Option<String>,
    /// The model that answered.
    pub model: Option<Model>,
    pub service_tier: Term,
    counts: Counts,
    /// The sum of the steps or embeddings that were counted one by one.
    summed_counts: Counts,
    bedrock_counts: Counts,
    searches: Searches,
    billed_searches: Option<u32>,
    image_tool: (Option<Model>, Option<Usage>),
    svg: Option<Part>,
    is_stream: bool,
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
    has_usage: bool,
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
            summed_counts: Counts::default(),
            bedrock_counts: Counts::default(),
            searches: Searches::default(),
            billed_searches: None,
            image_tool: (None, None),
            svg: None,
            is_stream: false,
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
                self.model = self.counts.fallback_model().or(self.model.take());
                self.event.has_usage = true;
                role = Some(EventRole::UsageOnly);
            }
            AnswerField::StepUsage => self.summed_counts.sum(decode(json).unwrap_or_default()),
            AnswerField::EmbeddedCount => {
                let count = ("prompt_tokens".into(), decode(json).unwrap_or_default());
                self.summed_counts.sum(Map::from_iter([count]));
            }
            AnswerField::SvgUsage => self.svg = self.svg.take().max(part(json)),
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
    pub fn take_bedrock_counts(&mut self, counts: Map<String, Value>) {
        self.bedrock_counts.add(Api::Bedrock, counts);
    }

    /// Ends the event whose members have been taken.
    pub fn end_event(&mut self) -> EventRole {
        self.is_stream = true;
        self.searches = self.all_searches();
        if self.event.has_usage && self.event.role == Some(EventRole::Ending) {
            self.summed_counts = Counts::default();
        }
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
        let mut own = self.counts.usage(self.api);
        if own.is_none() && self.is_stream {
            own = self.counts.usage_before_output(self.api);
        }
        let summed = self.summed_counts.usage(self.api);
        let most = own.max(summed).max(self.bedrock_counts.usage(Api::Bedrock));
        let mut usage = match &self.svg {
            Some(svg) => most.unwrap_or_default().plus(svg.clone())?,
            None => most?,
        };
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

/// A usage object that names its own model.
fn part(json: &[u8]) -> Option<Part> {
    let object: Value = decode(json)?;
    let usage = OpenAiResponsesUsage::deserialize(&object).ok()?;
    Some(Part {
        model: object["model"].as_str().and_then(Model::shaped),
        usage: Usage::from_openai_responses(&usage).filter(|it| it.total() > 0)?,
    })
}

fn increase(count: &mut u32) {
    *count = count.saturating_add(1);
}
