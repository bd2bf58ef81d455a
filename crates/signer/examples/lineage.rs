//! Follows one conversation through three builds, the last of which is a v2. The bundle goes to
//! standard output, and the key set that verifies it to standard error.

use std::error::Error;
use std::io::{self, Write};

use conduct_signer::model::{ActTuple, Citation, Cost, Goal, GoalMode};
use conduct_signer::model::{Mode, MuStatus, People, Time, Verdict};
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
        (2, "2027-01-05T09:30:00.000Z"),
        (5, "2027-01-05T09:45:00.000Z"),
        (2_500, "2027-01-05T17:00:00.000Z"),
    ] {
        for call in lists.citation_count()..calls.into() {
            lists.push_citation(Citation::unbound(format!("ic-{call}").parse()?));
        }
        let facts = facts(calls, time.parse()?)?;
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

fn facts(calls: u32, now: Time) -> Result<Facts, Box<dyn Error>> {
    Ok(Facts {
        org_id: "org-example".parse()?,
        lineage_key: "cid:5f0c2a9e71d4b683".parse()?,
        built_at: now.clone(),
        lists_as_of: now.clone(),
        cost: Cost {
            as_of: now.into(),
            model_cost_mmu: (calls * 4_100).into(),
            row_count: calls.into(),
            mu_status: MuStatus::NotCharged,
            mu_charged_mmu: None,
            mu_rate_bps: None,
            mu_provisional_mmu: None,
        },
        goal: Goal {
            mode: GoalMode::Off,
            on_goal: None,
            judged: None,
            turns: None,
            nudges: None,
            contract_sha256: None,
            previous_contract_sha256: None,
            seal_version: None,
            seal_reason: None,
            canon_node_status: None,
            canon_node_id: None,
        },
        people: People {
            messages_from_person: Some(1.into()),
            compactions: 0.into(),
        },
    })
}
