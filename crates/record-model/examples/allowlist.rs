//! Holds two acts to the allowlist: one as the format has it, and one that carries a command.

use std::error::Error;
use std::io::{self, Write};

use conduct_record_model::Act;
use conduct_record_model::allowlist::{self, Purpose};
use conduct_record_model::json::Document;

fn main() -> Result<(), Box<dyn Error>> {
    for act in [
        r#"{"mode":"enforce","verdict":"block","tool_name":"Bash"}"#,
        r#"{"mode":"enforce","verdict":"block","tool_name":"cat ~/.ssh/id_ed25519"}"#,
    ] {
        match allowlist::check::<Act>(Document::parse(act)?.root(), Purpose::Write) {
            Ok(()) => writeln!(io::stdout(), "allowed")?,
            Err(error) => writeln!(io::stdout(), "refused: {error}")?,
        }
    }
    Ok(())
}
