//! Standard output for results, standard error for everything else.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Context, Result};
use conduct_render::escape;

/// Writes a result. A reader that has gone away is no error, so the exit status still tells the
/// answer.
pub fn write(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

/// Prints a result as it is. The caller has escaped any outside text in it.
pub fn print(text: impl Display) -> Result<()> {
    write(|out| write!(out, "{text}"))
}

/// Prints a result as one line of JSON.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    write(|out| {
        serde_json::to_writer(&mut *out, value)?;
        writeln!(out)
    })
}

/// Prints a one-line note, escaped.
pub fn note(text: impl Display) {
    let line = format!("{}\n", escape::message(&text.to_string()));
    // There is nowhere left to report a failure to write here.
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Prints an error with its causes.
pub fn error(error: &anyhow::Error) {
    note(format_args!("error: {error:#}"));
}
