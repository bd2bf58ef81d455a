//! Prints the canonical form of the JSON given as an argument, or of a small sample.

use std::error::Error;
use std::io::{self, Write};

fn main() -> Result<(), Box<dyn Error>> {
    let text = std::env::args().nth(1);
    let text = text.as_deref().unwrap_or(r#"{ "b": 1.50, "a": "\u00e9" }"#);
    let canonical = conduct_canonical_json::canonicalize(text)?;
    Ok(writeln!(io::stdout(), "{canonical}")?)
}
