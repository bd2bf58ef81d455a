//! Made-up agent logs, with the members and proportions of real ones.

use std::fmt::Write;
use std::sync::LazyLock;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};

/// A word in every prompt, response and tool result, which must reach no record and no ledger.
pub const CONTENT: &str = "FILLER";

/// Lines of source code as they appear inside a JSON string, escapes and all.
static SOURCE_LINES: LazyLock<Vec<String>> = LazyLock::new(|| {
    const WORDS: [&str; 16] = [
        "let",
        "return",
        "value",
        "config.path",
        "=",
        "items[index]",
        "{",
        "}",
        "if",
        "parse(text)",
        r#"\"name\""#,
        "error,",
        "→",
        "// note",
        "self.total_count",
        CONTENT,
    ];
    let mut random = Rng::with_seed(1);
    let line = |_| {
        let indent = "    ".repeat(random.usize(..3));
        let words: Vec<_> = (0..random.usize(1..10))
            .map(|_| WORDS[random.usize(..WORDS.len())])
            .collect();
        format!("{indent}{}\\n", words.join(" "))
    };
    (0..4096).map(line).collect()
});

/// What the two kinds of log share: text so far, a clock and random numbers.
#[derive(Debug)]
struct Page {
    text: String,
    now: Timestamp,
    random: Rng,
}

impl Page {
    fn new(seed: u64) -> Self {
        Self {
            text: String::new(),
            now: "2026-05-07T09:00:00Z".parse().expect("a time"),
            random: Rng::with_seed(seed),
        }
    }

    fn tick(&mut self) -> String {
        self.now += SignedDuration::from_millis(self.random.i64(1..400));
        format!("{:.3}", self.now)
    }

    fn uuid(&mut self) -> String {
        let hex = format!("{:032x}", self.random.u128(..));
        [
            &hex[..8],
            &hex[8..12],
            &hex[12..16],
            &hex[16..20],
            &hex[20..],
        ]
        .join("-")
    }

    fn token(&mut self, prefix: &str, length: usize) -> String {
        let random = (0..length).map(|_| self.random.alphanumeric());
        prefix.chars().chain(random).collect()
    }

    /// Escaped text of about `mean` bytes: mostly shorter, and one time in ten far longer.
    fn content(&mut self, mean: usize) -> String {
        let longest = if self.random.u8(..10) == 0 {
            11 * mean
        } else {
            mean
        };
        let length = self.random.usize(..longest);
        let mut text = format!("{CONTENT} ");
        while text.len() < length {
            text += &SOURCE_LINES[self.random.usize(..SOURCE_LINES.len())];
        }
        text
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A Claude Code log being written.
#[derive(Debug)]
pub struct ClaudeLog {
    /// The conversation's id.
    pub session: String,
    /// The model of the calls to come.
    pub model: &'static str,
    /// The working folder of the lines to come.
    pub cwd: String,
    page: Page,
}

impl ClaudeLog {
    /// An empty log. Its ids and content depend on `seed` alone.
    pub fn new(seed: u64) -> Self {
        let mut page = Page::new(seed);
        Self {
            session: page.uuid(),
            model: "claude-opus-4-7",
            cwd: format!("/project/{CONTENT}"),
            page,
        }
    }

    /// Sets the time from which the next lines go on.
    pub fn at(&mut self, time: Timestamp) -> &mut Self {
        self.page.now = time;
        self
    }

    /// Takes the lines written since the last call.
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.page.text)
    }

    /// Adds a line with these members and the usual ones around them.
    pub fn line(&mut self, members: &str) -> &mut Self {
        let (parent, uuid, time) = (self.page.uuid(), self.page.uuid(), self.page.tick());
        let (cwd, session) = (quoted(&self.cwd), &self.session);
        writeln!(
            self.page.text,
            r#"{{"parentUuid":"{parent}","isSidechain":false,{members},"uuid":"{uuid}","timestamp":"{time}","userType":"external","entrypoint":"cli","cwd":{cwd},"sessionId":"{session}","version":"2.1.132","gitBranch":"main"}}"#
        )
        .expect("a string grows");
        self
    }

    /// Adds a person's message.
    pub fn person(&mut self) -> &mut Self {
        let text = self.page.content(200);
        self.line(&format!(
            r#""type":"user","message":{{"role":"user","content":"{text}"}}"#
        ))
    }

    /// Adds one model call, with a line for each of its content blocks.
    fn call(&mut self, blocks: &[String]) {
        let (id, request) = (
            self.page.token("msg_01", 22),
            self.page.token("req_011", 21),
        );
        let (model, random) = (self.model, &mut self.page.random);
        let (read, written) = (random.u32(10_000..150_000), random.u32(100..4000));
        let output = random.u32(20..900);
        let counts = format!(
            r#""input_tokens":3,"cache_creation_input_tokens":{written},"cache_read_input_tokens":{read},"output_tokens":{output},"cache_creation":{{"ephemeral_1h_input_tokens":{written},"ephemeral_5m_input_tokens":0}}"#
        );
        for block in blocks {
            self.line(&format!(
                r#""message":{{"model":"{model}","id":"{id}","type":"message","role":"assistant","content":[{block}],"stop_reason":"tool_use","stop_sequence":null,"stop_details":null,"usage":{{{counts},"server_tool_use":{{"web_search_requests":0,"web_fetch_requests":0}},"service_tier":"standard","inference_geo":"","iterations":[{{{counts},"type":"message"}}],"speed":"standard"}}}},"requestId":"{request}","type":"assistant""#
            ));
        }
    }

    /// Adds a model call that uses a tool, and gives the id of that use.
    pub fn tool_use(&mut self, tool: &str, input: &str) -> String {
        let id = self.page.token("toolu_01", 22);
        let mut blocks = Vec::new();
        if self.page.random.u8(..3) == 0 {
            let (text, signature) = (self.page.content(300), self.page.token("", 400));
            blocks.push(format!(
                r#"{{"type":"thinking","thinking":"{text}","signature":"{signature}"}}"#
            ));
        }
        if self.page.random.bool() {
            blocks.push(format!(
                r#"{{"type":"text","text":"{}"}}"#,
                self.page.content(150)
            ));
        }
        blocks.push(format!(
            r#"{{"type":"tool_use","id":"{id}","name":"{tool}","input":{input},"caller":{{"type":"direct"}}}}"#
        ));
        self.call(&blocks);
        id
    }

    /// Adds a tool's result.
    pub fn tool_result(&mut self, id: &str, output: &str, is_error: bool) -> &mut Self {
        self.quoted_result(id, &quoted(output), is_error)
    }

    fn quoted_result(&mut self, id: &str, output: &str, is_error: bool) -> &mut Self {
        self.line(&format!(
            r#""type":"user","message":{{"role":"user","content":[{{"tool_use_id":"{id}","type":"tool_result","content":{output},"is_error":{is_error}}}]}},"toolUseResult":{{"stdout":{output},"stderr":"","interrupted":false,"isImage":false}}"#
        ))
    }

    /// Adds a model call that runs a shell command, and the command's output.
    pub fn shell(&mut self, command: &str, output: &str) -> &mut Self {
        let id = self.tool_use("Bash", &format!(r#"{{"command":{}}}"#, quoted(command)));
        self.tool_result(&id, output, false)
    }

    /// Adds a model call whose use of `tool` a person refuses.
    pub fn refusal(&mut self, tool: &str) -> &mut Self {
        let id = self.tool_use(tool, "{}");
        self.tool_result(
            &id,
            "The user doesn't want to proceed with this tool use.",
            true,
        )
    }

    /// Adds `calls` model calls of ordinary work, about 7 KB each.
    pub fn work(&mut self, calls: usize) -> &mut Self {
        for _ in 0..calls {
            let (tool, member, size) = match self.page.random.u8(..100) {
                0 => {
                    self.refusal("Bash");
                    continue;
                }
                1..8 => {
                    self.person();
                    ("Grep", "pattern", 30)
                }
                8..40 => ("Bash", "command", 120),
                40..70 => ("Read", "file_path", 40),
                _ => ("Edit", "new_string", 900),
            };
            let edited = match tool {
                "Edit" => format!(r#","file_path":"{CONTENT}.rs","old_string":"{CONTENT}""#),
                _ => String::new(),
            };
            let input = format!(r#"{{"{member}":"{}"{edited}}}"#, self.page.content(size));
            let id = self.tool_use(tool, &input);
            let output = format!(r#""{}""#, self.page.content(1850));
            let failed = self.page.random.u8(..20) == 0;
            self.quoted_result(&id, &output, failed);
        }
        self
    }
}

/// A Codex log being written.
#[derive(Debug)]
pub struct CodexLog {
    /// The conversation's id.
    pub session: String,
    /// Input, cached and output tokens so far.
    totals: [u64; 3],
    page: Page,
}

impl CodexLog {
    /// A log with its opening lines. Its ids and content depend on `seed` alone.
    pub fn new(seed: u64, cwd: &str) -> Self {
        let mut page = Page::new(seed);
        let (session, cwd) = (page.uuid(), quoted(cwd));
        let meta = format!(
            r#""id":"{session}","cwd":{cwd},"originator":"codex_cli_rs","cli_version":"0.128.0","source":"cli","model_provider":"openai""#
        );
        let totals = [0; 3];
        let mut log = Self {
            session,
            totals,
            page,
        };
        log.line("session_meta", &meta);
        log.line("turn_context", &format!(r#""cwd":{cwd},"model":"gpt-5.5""#));
        log
    }

    /// Sets the time from which the next lines go on.
    pub fn at(&mut self, time: Timestamp) -> &mut Self {
        self.page.now = time;
        self
    }

    /// Takes the lines written since the last call.
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.page.text)
    }

    /// Adds a line of this type, whose payload has these members.
    pub fn line(&mut self, kind: &str, payload: &str) -> &mut Self {
        let time = self.page.tick();
        writeln!(
            self.page.text,
            r#"{{"timestamp":"{time}","type":"{kind}","payload":{{{payload}}}}}"#
        )
        .expect("a string grows");
        self
    }

    /// Adds a person's message.
    pub fn person(&mut self) -> &mut Self {
        let text = self.page.content(200);
        self.line(
            "event_msg",
            &format!(r#""type":"user_message","message":"{text}","images":[]"#),
        )
    }

    /// Adds a model call that runs a shell command, and the command's output.
    pub fn shell(&mut self, command: &str, output: &str) -> &mut Self {
        self.quoted_shell(&quoted(command), &quoted(output))
    }

    fn quoted_shell(&mut self, command: &str, output: &str) -> &mut Self {
        let id = self.page.token("call_", 24);
        let arguments = quoted(&format!(r#"{{"cmd":{command}}}"#));
        self.line("response_item", &format!(
            r#""type":"function_call","name":"exec_command","arguments":{arguments},"call_id":"{id}""#
        ));
        let cached = self.page.random.u64(5000..90_000);
        let last = [cached + 700, cached, self.page.random.u64(20..900)];
        self.totals = [0, 1, 2].map(|kind| self.totals[kind] + last[kind]);
        let [total, last] = [self.totals, last].map(|[input, cached, output]| format!(
            r#"{{"input_tokens":{input},"cached_input_tokens":{cached},"output_tokens":{output},"reasoning_output_tokens":0,"total_tokens":{}}}"#,
            input + output
        ));
        let count = format!(
            r#""type":"token_count","info":{{"total_token_usage":{total},"last_token_usage":{last},"model_context_window":258400}},"rate_limits":{{"primary":{{"used_percent":4.0,"window_minutes":300,"resets_at":1778196423}},"secondary":{{"used_percent":19.0,"window_minutes":10080,"resets_at":1778613473}},"credits":null,"plan_type":null}}"#
        );
        self.line("event_msg", &count);
        self.line(
            "response_item",
            &format!(r#""type":"function_call_output","call_id":"{id}","output":{output}"#),
        );
        // Codex writes each count again when the next call starts.
        self.line("event_msg", &count)
    }

    /// Adds `calls` model calls of ordinary work, about 7 KB each.
    pub fn work(&mut self, calls: usize) -> &mut Self {
        for _ in 0..calls {
            if self.page.random.u8(..15) == 0 {
                self.person();
            }
            let reasoning = self.page.token("", 1400);
            self.line("response_item", &format!(
                r#""type":"reasoning","summary":[],"content":null,"encrypted_content":"{reasoning}""#
            ));
            let [command, output] =
                [200, 3600].map(|size| format!(r#""{}""#, self.page.content(size)));
            self.quoted_shell(&command, &output);
        }
        self
    }
}
