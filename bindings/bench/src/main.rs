//! `conduct-baseline BUNDLE JWKS RUNS` prints the median seconds that the Rust library takes from
//! both files' bytes to the verdict, the warnings and the conversations.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;
use std::{env, fs};

use conduct_verifier::{KeySet, Verifier};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, bundle, jwks, runs] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("give a bundle, a key set and a number of runs".into());
    };
    let (bundle, jwks) = (fs::read(bundle)?, fs::read(jwks)?);
    let mut times = Vec::new();
    for _ in 0..runs.parse()? {
        let start = Instant::now();
        let report = Verifier::new(&KeySet::from_bytes(&jwks)?).verify(&bundle)?;
        black_box(report.warnings().count());
        for conversation in report.verified().ok_or("not valid")?.conversations() {
            black_box((conversation.cost(), conversation.stopped()));
        }
        drop(report);
        times.push(start.elapsed());
    }
    times.sort_unstable();
    println!("{}", times[times.len() / 2].as_secs_f64());
    Ok(())
}
