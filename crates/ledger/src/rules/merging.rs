//! What two reports of one call come to. Their order matters only to which lockfile hash is listed
//! first.

use conduct_substrate::Fingerprint;

use crate::error::Result;
use crate::rows::call::{Known, Price};
use crate::rows::substrate::{Substrate, Substrates};

pub fn merge(stored: &Known, report: &Known, substrates: &mut Substrates) -> Result<Known> {
    // The larger count, then one with a price, then the gateway's.
    let rank = |it: &Known| (matches!(it.price, Price::Nanos(_)), it.gateway.is_some());
    let knows_more = (&report.tokens, rank(report)) > (&stored.tokens, rank(stored));
    let is_correction = report.is_remainder && report.tokens != stored.tokens;
    let billed = if knows_more || is_correction {
        report
    } else {
        stored
    };

    let mut ids = stored.ids.clone();
    for &(id, role) in &report.ids {
        match ids.iter_mut().find(|it| it.0 == id) {
            Some(known) => known.1 = known.1.max(role),
            None => ids.push((id, role)),
        }
    }

    let (mut substrate, mut also) = (stored.substrate, stored.also.clone());
    let mut others = report.also.clone();
    if stored.substrate != report.substrate {
        let (a, b) = (
            substrates.get(stored.substrate)?,
            substrates.get(report.substrate)?,
        );
        let sides = (stored.gateway.is_some(), report.gateway.is_some());
        let mut merged = if sides == (false, true) {
            combine(b, a)
        } else {
            combine(a, b)
        };
        let hashes = [a, b].map(|it| it.fingerprint.lockfile_hash);
        merged.fingerprint.lockfile_hash = hashes[0].or(hashes[1]);
        if knows_more && sides.0 == sides.1 && b.served_by.is_some() {
            merged.served_by.clone_from(&b.served_by);
        }
        // An audit must not lose an SDK or a lockfile that anyone saw.
        let lost = [(stored.substrate, a), (report.substrate, b)].into_iter();
        others.extend(lost.filter(|(_, it)| !covers(&merged, it)).map(|it| it.0));
        substrate = substrates.id(merged);
    }
    for other in others {
        if other != substrate && !also.contains(&other) {
            also.push(other);
        }
    }

    Ok(Known {
        ids,
        at: stored.at.min(report.at),
        substrate,
        also,
        tokens: billed.tokens.clone(),
        price: billed.price.clone(),
        gateway: stored.gateway.or(report.gateway),
        is_logged: stored.is_logged || report.is_logged,
        lacks_response_id: stored.lacks_response_id || report.lacks_response_id,
        is_remainder: stored.is_remainder || report.is_remainder,
    })
}

/// `first`, filled in from `second`. The gateway knows which model was asked for, and a log which
/// one answered.
fn combine(first: &Substrate, second: &Substrate) -> Substrate {
    let (a, b) = (&first.fingerprint, &second.fingerprint);
    Substrate {
        fingerprint: Fingerprint {
            sdk: a.sdk.clone().or_else(|| b.sdk.clone()),
            ..a.clone()
        },
        served_by: (first.served_by.clone()).or_else(|| Some(second.answered().clone())),
        agent: first.agent.clone().or_else(|| second.agent.clone()),
    }
}

fn covers(whole: &Substrate, part: &Substrate) -> bool {
    let (whole, part) = (&whole.fingerprint, &part.fingerprint);
    (part.sdk.is_none() || part.sdk == whole.sdk)
        && (part.lockfile_hash.is_none() || part.lockfile_hash == whole.lockfile_hash)
}
