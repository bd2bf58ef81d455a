//! Follows one conversation through three builds, the last of which is a v2. The bundle goes to
//! standard output, and the key set that verifies it to standard error.

use std::error::Error;
use std::io::{self, Write};

use conduct_signer::model::{ActTuple, Citation, Mode, Time, Verdict};
use conduct_signer::{Facts, Lists, PrivateKey, PublicKey, Signed, bundle};

fn main() -> Result<(), Box<dyn Error>> {
    // A real seed is 32 random bytes.
    let key = PrivateKey::from_seed(&[7; 32]);
    let signer = key.signer();

    let mut lists = Lists::default();
    lists.push_act(ActTuple::new(
        "d-1",
        Mode::Enforce,
        Verdict::Block,
        Some("Bash"),
    ));

    let mut builds: Vec<Signed> = Vec::new();
    for (calls, time) in [
        (2_u32, "2027-01-05T09:30:00Z"),
        (5, "2027-01-05T09:45:00Z"),
        (2_500, "2027-01-05T17:00:00Z"),
    ] {
        for call in lists.citation_count()..calls.into() {
            lists.push_citation(Citation::unbound(format!("ic-{call}").parse()?));
        }
        let facts = Facts::new(
            "org-example".parse()?,
            "cid:5f0c2a9e71d4b683".parse()?,
            Time::from_rfc3339(time)?,
            (calls * 4_100).into(),
            calls.into(),
        );
        let build = signer.conduct_record(&facts, lists.clone(), builds.last().into())?;
        builds.extend(build);
    }

    writeln!(io::stdout(), "{}", bundle(&builds)?)?;
    write!(
        io::stderr(),
        "{}",
        PublicKey::jwks(&[key.public_key().clone()])
    )?;
    Ok(())
}
