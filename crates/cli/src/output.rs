//! Standard output for results, standard error for everything else.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Context, Result};
use conduct_render::escape;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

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
pub fn print_json(value: &impl Serialize) -> Result<()> {
    write(|out| write_json(out, value))
}

/// Writes one line of JSON whose strings cannot steer a terminal.
pub fn write_json(mut out: impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut out, Escaping))?;
    writeln!(out)
}

struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7f && byte != b'#') {
            out.write_all(text.as_bytes())
        } else {
            write!(out, "{}", escape::json_fragment(text))
        }
    }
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
