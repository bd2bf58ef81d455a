//! A client sends its stack in two headers, and a server turns them into a fingerprint.

use std::error::Error;
use std::io::{Write, stdout};

use conduct_substrate::headers::ClientStack;
use conduct_substrate::{LockfileHash, Sdk};

fn main() -> Result<(), Box<dyn Error>> {
    let client = ClientStack {
        sdk: Sdk::from_header("@anthropic-ai/sdk/0.65.0"),
        lockfile_hash: Some(LockfileHash::of(r#"{"lockfileVersion":3}"#)),
    };
    let headers = client.to_headers();

    let seen = ClientStack::from_headers(&headers)?;
    let fingerprint = seen.fingerprint("anthropic".parse()?, "claude-sonnet-4-6".parse()?);
    writeln!(stdout(), "{fingerprint}")?;
    Ok(())
}
