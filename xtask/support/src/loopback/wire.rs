//! As much of HTTP/1.1 as the tests speak. It is apart from hyper so that it can judge hyper's
//! framing, and break its own on purpose.

use std::io::{self, BufRead, ErrorKind};

/// The first line and the headers of a message.
#[derive(Clone, Debug)]
pub struct Head {
    /// The request line or status line.
    pub line: String,
    /// Lower-case names and their values, in order.
    pub headers: Vec<(String, String)>,
}

impl Head {
    pub(super) fn read(source: &mut impl BufRead) -> io::Result<Self> {
        let line = read_line(source)?;
        let mut headers = Vec::new();
        while let Some((name, value)) = read_line(source)?.split_once(':') {
            headers.push((name.to_ascii_lowercase(), value.trim().to_owned()));
        }
        Ok(Self { line, headers })
    }

    /// The first value of a header, by its lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(found, _)| found == name);
        found.map(|(_, value)| value.as_str())
    }

    /// A request's target, or a response's status.
    pub(super) fn second_word(&self) -> &str {
        self.line.split(' ').nth(1).expect("three words")
    }

    pub(super) fn framing(&self) -> Framing {
        match (
            self.header("transfer-encoding"),
            self.header("content-length"),
        ) {
            (Some(_), _) => Framing::Chunked,
            (None, Some(length)) => Framing::Sized(length.parse().expect("a length")),
            (None, None) => Framing::Sized(0),
        }
    }
}

/// What remains of a body.
#[derive(Debug)]
pub enum Framing {
    Chunked,
    Sized(usize),
}

impl Framing {
    /// The next chunk. A body that is cut off is an error.
    pub fn chunk(&mut self, source: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
        let length = match self {
            Self::Chunked => usize::from_str_radix(&read_line(source)?, 16).expect("a chunk size"),
            Self::Sized(length) => std::mem::take(length),
        };
        let mut chunk = vec![0; length];
        source.read_exact(&mut chunk)?;
        if let Self::Chunked = self {
            read_line(source)?;
        }
        Ok((length > 0).then_some(chunk))
    }

    pub fn rest(&mut self, source: &mut impl BufRead) -> io::Result<Vec<u8>> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk(source)? {
            body.extend(chunk);
        }
        Ok(body)
    }
}

fn read_line(source: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    source.read_line(&mut line)?;
    let line = line.strip_suffix("\r\n").ok_or(ErrorKind::UnexpectedEof)?;
    Ok(line.to_owned())
}
