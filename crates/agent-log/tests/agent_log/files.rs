//! Files as people save them, and files that are no log.

use conduct_agent_log::{Damage, Wanted, read_file};
use conduct_test_support::Sandbox;
use conduct_test_support::agent_logs::{ClaudeLog, CodexLog};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::{calls, read};

fn refusal(file: &str) -> String {
    conduct_agent_log::read(file.as_bytes())
        .unwrap_err()
        .to_string()
}

#[test]
fn each_way_to_save_a_log_gives_the_same_events() {
    for log in [
        ClaudeLog::new(1).work(60).take(),
        CodexLog::new(1, "/work").work(60).take(),
    ] {
        let marked = format!("\u{feff}{log}");
        let variants = [
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            log.replace('\n', "\r\n").into_bytes(),
            format!("\n {}", log.replace('\n', " \n\n\t")).into_bytes(),
            log.trim_end().into(),
        ];
        for variant in variants {
            let reading = conduct_agent_log::read(variant.as_slice()).unwrap();
            assert_eq!(calls(&reading).len(), 60);
            assert_eq!(reading.events, read(&log).events);
            assert_eq!(reading.skipped, conduct_agent_log::Skipped::default());
        }
    }
}

#[test]
fn damaged_and_unfinished_lines_are_counted_and_the_rest_is_read() {
    let mut log = ClaudeLog::new(1);
    let (first, second) = (log.person().take(), log.work(3).take());
    let reading = read(&format!(
        "{first}{}\n[]\n{second}{}",
        &first[..50],
        &first[..90]
    ));
    let skipped = reading.skipped;
    assert_eq!(calls(&reading).len(), 3);
    assert_eq!(
        (skipped.damaged_lines, skipped.first_damage),
        (2, Some(Damage::NotJson(2)))
    );
    assert_eq!(skipped.unfinished_lines, 1);
}

#[test]
fn counts_in_another_form_never_make_a_conversation_free() {
    let spoil = |log: String| log.replace(r#""output_tokens":"#, r#""output_tokens":0."#);
    let mut claude = ClaudeLog::new(1);
    for log in [
        claude.work(3).take(),
        CodexLog::new(1, "/work").work(3).take(),
    ] {
        assert!(refusal(&spoil(log)).starts_with("no call's tokens can be read: line "));
    }
    let reading = read(&(claude.work(1).take() + &spoil(claude.work(2).take())));
    let known = calls(&reading)
        .into_iter()
        .map(|call| call.tokens.usage().is_some());
    assert_eq!(known.collect::<Vec<_>>(), [true, false, false]);
    assert!(matches!(
        reading.skipped.first_damage,
        Some(Damage::Misshapen(_))
    ));
}

#[test]
fn answers_with_no_counts_that_can_be_found_never_make_a_conversation_free() {
    let mut codex = CodexLog::new(1, "/work");
    codex
        .person()
        .line("response_item", r#""type":"message","role":"assistant""#);
    codex.line("event_msg", r#""type":"task_complete""#);
    let claude = ClaudeLog::new(1).person().work(1).take();
    for log in [
        codex.take(),
        claude.replace(r#""type":"assistant""#, r#""type":"answer""#),
    ] {
        assert!(refusal(&log).ends_with("in an unknown form, or not at all"));
    }
}

#[test]
fn a_line_longer_than_the_buffer_is_read_whole() {
    let mut log = ClaudeLog::new(1);
    let reading = read(&log.shell("ls", &"x".repeat(1 << 20)).refusal("Bash").take());
    assert_eq!(
        (reading.events.len(), reading.skipped.damaged_lines),
        (3, 0)
    );
}

#[test]
fn a_file_that_is_no_log_is_refused_with_its_line_and_none_of_its_text() {
    assert_eq!(refusal(" \n"), "the file is empty");
    let not_json = "line 2 is not a JSON object; an agent log has one on each line";
    assert_eq!(refusal("\nmy secret notes\n"), not_json);
    assert_eq!(refusal("\n{\n  \"type\": \"user\"\n}\n"), not_json);
    assert_eq!(
        refusal(r#"{"type":"call","id":"1"}"#),
        "line 1 is not from a log of Claude Code, Codex or Gemini CLI"
    );
}

#[test]
fn an_endless_line_is_refused() {
    let error = conduct_agent_log::read(std::io::repeat(b'x')).unwrap_err();
    assert_eq!(
        error.to_string(),
        "line 1 is longer than the limit of 268435456 bytes"
    );
}

#[test]
fn a_compressed_log_is_read_through_all_its_frames() {
    let (sandbox, mut log) = (Sandbox::new(), CodexLog::new(1, "/work"));
    let parts = [log.work(2).take(), log.work(3).take()];
    let frames = parts
        .map(|it| compress_to_vec(it.as_bytes(), CompressionLevel::Fastest))
        .concat();
    let read = |bytes| read_file(&sandbox.write("log.jsonl.zst", bytes), Wanted::default());
    assert_eq!(calls(&read(&frames[..]).unwrap()).len(), 5);
    assert_eq!(
        read(&frames[..frames.len() - 9]).unwrap_err().to_string(),
        "it is not whole zstd data"
    );
}
