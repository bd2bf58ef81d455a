//! Claude Code and Codex logs to content-free events.
