#![doc = include_str!("../README.md")]

mod claude;
mod codex;
mod error;
mod format;
mod gemini;
mod json;
mod jsonl;
mod lines;
mod open;
mod opencode;
mod reading;
mod stack;
mod totals;
mod work;

pub use error::{Damage, Error};
pub use format::{Format, Home, Log, LogOrigin, Variables, Wanted};
pub use open::{FORMATS, origins, read, read_file};
pub use reading::{LogPosition, Reading, Skipped, Stay};
pub use totals::{Spent, Totals};
pub use work::{Work, WorkKind};
