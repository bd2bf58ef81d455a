//! What a call used, and the shapes in which providers report it.
//!
//! Each constructor gives `None` when the object lacks the call's input or output, or holds a
//! count that no call could have. Such usage is unknown, which is not the same as zero.

mod anthropic;
mod counts;
mod details;
mod gemini;
mod openai;

pub use anthropic::{
    AnthropicCacheCreation, AnthropicServerTools, AnthropicUsage, BedrockCacheWrites, BedrockUsage,
};
pub use counts::Usage;
pub use details::{Details, Part, Term};
pub use gemini::{GeminiCount, GeminiInteractionUsage, GeminiUsage};
pub use openai::{
    OpenAiCacheWrites, OpenAiChatUsage, OpenAiInputDetails, OpenAiOutputDetails,
    OpenAiResponsesUsage,
};

/// Providers leave out a detail that is zero, and Gemini any count.
fn count(reported: Option<u64>) -> Option<u32> {
    reported.unwrap_or(0).try_into().ok()
}
