//! Agent logs. The input is read as a log, then as lines after each agent's first, then as a shell
//! script and its output, parted by a zero byte.
#![no_main]

use conduct_agent_log::{WorkKind, read};
use conduct_test_support::agent_logs::{ClaudeLog, CodexLog};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let as_log = read(bytes);
    let Ok(text) = str::from_utf8(bytes) else {
        return;
    };
    if let Ok(reading) = as_log {
        let from_windows = read(text.replace('\n', " \r\n\r\n").as_bytes());
        // Blank lines can push a log's first line of its own past the limit.
        assert!(from_windows.is_err() || from_windows.is_ok_and(|it| it.events == reading.events));
    }
    for opening in [
        ClaudeLog::new(1).person().take(),
        CodexLog::new(1, "/work").take(),
        "{\"sessionId\":\"s\",\"projectHash\":\"h\"}\n".into(),
    ] {
        drop(read((opening + text).as_bytes()));
    }

    let (script, output) = text.split_once('\0').unwrap_or((text, "[main 1234abc] x"));
    let output = format!("Exit code: 0\nOutput:\n{output}");
    let claude = ClaudeLog::new(1).shell(script, &output).take();
    let codex = CodexLog::new(1, "/work").shell(script, &output).take();
    for log in [claude, codex] {
        let reading = read(log.as_bytes()).unwrap();
        // Whatever the content, there is one call, one command and nothing else.
        assert_eq!(
            (reading.events.len(), reading.skipped.damaged_lines),
            (1, 0)
        );
        let [work] = &reading.work[..] else { panic!() };
        let WorkKind::Command {
            text, commit_ids, ..
        } = &work.kind
        else {
            panic!()
        };
        assert_eq!(text, script);
        assert!(
            commit_ids
                .iter()
                .all(|id| output.contains(&format!(" {id}] ")))
        );
    }
});
