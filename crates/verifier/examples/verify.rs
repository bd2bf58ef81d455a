//! Verifies the bundle and key set named by the arguments, or the pair beside this file.

use std::error::Error;
use std::io::{self, Write};
use std::{env, fs};

use conduct_verifier::{KeySet, Verifier};

fn main() -> Result<(), Box<dyn Error>> {
    let file = |position, sample: &str| {
        env::args()
            .nth(position)
            .map_or(Ok(sample.into()), fs::read_to_string)
    };
    let bundle = file(1, include_str!("bundle.json"))?;
    let keys = KeySet::parse(&file(2, include_str!("jwks.json"))?)?;

    let report = Verifier::new(&keys).verify(&bundle)?;
    if let Some(reason) = report.reasons().next() {
        return Err(format!("invalid: {reason}").into());
    }
    Ok(writeln!(io::stdout(), "valid")?)
}
