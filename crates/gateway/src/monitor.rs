//! What the operator sees: log lines and Prometheus metrics.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::{self, Display};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use conduct_events::{Call, Tokens, Usage};
use conduct_substrate::Provider;

use crate::failure::{Failure, with_causes};

/// Every label comes from a fixed set, so no client can add a series or text of its own.
#[derive(Debug)]
pub struct Monitor {
    log: fn(&str),
    open_calls: AtomicU64,
    counters: Mutex<Counters>,
}

#[derive(Debug, Default)]
struct Counters {
    calls: BTreeMap<(Provider, &'static str), u64>,
    tokens: BTreeMap<(Provider, &'static str), u64>,
    errors: BTreeMap<&'static str, u64>,
    lost_calls: usize,
}

impl Monitor {
    pub fn new(log: fn(&str)) -> Self {
        Self {
            log,
            open_calls: AtomicU64::new(0),
            counters: Mutex::default(),
        }
    }

    pub fn log(&self, what: impl Display, error: &dyn Error) {
        (self.log)(&format!("{what}: {}", with_causes(error)));
    }

    pub fn call_opened(&self) {
        self.open_calls.fetch_add(1, Ordering::Relaxed);
    }

    pub fn call_closed(&self) {
        self.open_calls.fetch_sub(1, Ordering::Relaxed);
    }

    /// Counts a call or, if it `amends` an earlier report, only its further tokens.
    pub fn stored(&self, call: &Call, amends: Option<&Tokens>) {
        let mut counters = self.counters();
        let labels = |label| (call.substrate.provider.clone(), label);
        let usage = match call.tokens {
            Tokens::Known(_) => "known",
            Tokens::Unknown => "unknown",
            Tokens::Refused => "refused",
        };
        if amends.is_none() {
            *counters.calls.entry(labels(usage)).or_default() += 1;
        }
        let Some(usage) = call.tokens.usage() else {
            return;
        };
        let counted = by_kind(amends.and_then(Tokens::usage).unwrap_or(&Usage::default()));
        for ((kind, count), (_, counted)) in by_kind(usage).into_iter().zip(counted) {
            let further = count.saturating_sub(counted);
            *counters.tokens.entry(labels(kind)).or_default() += u64::from(further);
        }
    }

    pub fn lost(&self, calls: usize, error: &dyn Error) {
        self.counters().lost_calls += calls;
        self.log(
            format_args!("cannot store checkpoints ({calls} lost)"),
            error,
        );
    }

    /// Counts an error that a client is given, and logs it if a provider was at fault.
    pub fn failed(&self, failure: &Failure) {
        *self.counters().errors.entry(failure.kind().1).or_default() += 1;
        if let Failure::ProviderUnreachable(_)
        | Failure::ProviderFailed(_)
        | Failure::ProviderSilent(_) = failure
        {
            (self.log)(&failure.to_string());
        }
    }

    /// The metrics, in Prometheus's text format.
    pub fn metrics(&self) -> impl Display {
        fmt::from_fn(|f| {
            let counters = self.counters();
            let name = family(f, "conduct_calls_total", "counter", "Model calls stored.")?;
            for ((provider, usage), count) in &counters.calls {
                writeln!(
                    f,
                    r#"{name}{{provider="{provider}",usage="{usage}"}} {count}"#
                )?;
            }
            let name = family(
                f,
                "conduct_tokens_total",
                "counter",
                "Tokens of stored calls.",
            )?;
            for ((provider, kind), count) in &counters.tokens {
                writeln!(
                    f,
                    r#"{name}{{provider="{provider}",kind="{kind}"}} {count}"#
                )?;
            }
            let name = family(
                f,
                "conduct_errors_total",
                "counter",
                "The gateway's own errors.",
            )?;
            for (code, count) in &counters.errors {
                writeln!(f, r#"{name}{{code="{code}"}} {count}"#)?;
            }
            let name = family(
                f,
                "conduct_lost_calls_total",
                "counter",
                "Model calls not stored.",
            )?;
            writeln!(f, "{name} {}", counters.lost_calls)?;
            let name = family(f, "conduct_open_calls", "gauge", "Model calls in progress.")?;
            writeln!(f, "{name} {}", self.open_calls.load(Ordering::Relaxed))
        })
    }

    fn counters(&self) -> MutexGuard<'_, Counters> {
        self.counters.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn by_kind(usage: &Usage) -> [(&'static str, u32); 5] {
    [
        ("input", usage.input),
        ("cache_read", usage.cache_read),
        ("cache_write_5m", usage.cache_write_5m),
        ("cache_write_1h", usage.cache_write_1h),
        ("output", usage.output),
    ]
}

fn family<'a>(
    f: &mut fmt::Formatter<'_>,
    name: &'a str,
    kind: &str,
    help: &str,
) -> Result<&'a str, fmt::Error> {
    writeln!(f, "# HELP {name} {help}\n# TYPE {name} {kind}").map(|()| name)
}
