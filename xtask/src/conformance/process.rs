//! Asking an implementation one question, whatever it then does.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use conduct_suite::Question;
use serde_json::{Map, Value};
use wait_timeout::ChildExt;

/// Far more than any answer. Past this the pipe is closed, which ends a runaway writer.
const MAX_OUTPUT: u64 = 64 << 20;
/// How long to wait for output that is on its way when the process ends.
const GRACE: Duration = Duration::from_secs(1);

pub struct Implementation {
    program: OsString,
    arguments: Vec<OsString>,
    timeout: Duration,
}

pub struct Reply {
    /// The answer, or why there is none.
    pub answer: Result<Value, String>,
    pub stderr: String,
    pub elapsed: Duration,
}

impl Implementation {
    pub fn new(program: impl Into<OsString>, arguments: &[OsString], timeout: Duration) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.to_vec(),
            timeout,
        }
    }

    /// Fails only if the command cannot be run at all.
    pub fn ask(&self, question: &Question) -> Result<Reply> {
        let request = serde_json::to_vec(question)?;
        let start = Instant::now();
        let mut child = Command::new(&self.program)
            .args(&self.arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", self.program.display()))?;
        let (stdout, stderr) = (collect(child.stdout.take()), collect(child.stderr.take()));
        // A request fits in the pipe, so this fails only if the process has gone already.
        let _ = child
            .stdin
            .take()
            .map(|mut stdin| stdin.write_all(&request));

        let answer = match child.wait_timeout(self.timeout)? {
            None => {
                child.kill()?;
                child.wait()?;
                Err(format!("no answer within {:?}", self.timeout))
            }
            Some(status) if !status.success() => Err(format!("the command crashed ({status})")),
            Some(_) => match stdout.recv_timeout(self.timeout) {
                Ok(output) => serde_json::from_slice::<Map<_, _>>(&output)
                    .map(Value::Object)
                    .map_err(|error| format!("the output is not one JSON object: {error}")),
                Err(_) => Err("the command left its output open".to_owned()),
            },
        };
        let elapsed = start.elapsed();
        let stderr = stderr.recv_timeout(GRACE).unwrap_or_default();
        Ok(Reply {
            answer,
            stderr: String::from_utf8_lossy(&stderr).into_owned(),
            elapsed,
        })
    }
}

/// Reads a pipe on a thread that nobody waits for, since a child's child can hold it open.
fn collect(pipe: Option<impl Read + Send + 'static>) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe?.take(MAX_OUTPUT).read_to_end(&mut bytes).ok()?;
        sender.send(bytes).ok()
    });
    receiver
}
