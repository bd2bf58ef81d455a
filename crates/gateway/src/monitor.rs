//! What the operator sees: log lines and Prometheus metrics.

use std::error::Error;
use std::fmt::Display;

use conduct_events::{Call, Tokens, Usage};
use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::{Metric, Registry};

use crate::Provider;
use crate::failure::{Failure, with_causes};

/// In the order of [`Usage::counts`].
pub const TOKEN_KINDS: [&str; 5] = [
    "input",
    "cache_read",
    "cache_write_5m",
    "cache_write_1h",
    "output",
];

/// Labels are `'static`, so no client can add a series or text of its own.
type Counters<const LABELS: usize> = Family<[(&'static str, &'static str); LABELS], Counter>;

#[derive(Debug)]
pub struct Monitor {
    log: fn(&str),
    registry: Registry,
    calls: Counters<2>,
    tokens: Counters<2>,
    unrecorded: Counters<2>,
    unread: Counters<2>,
    errors: Counters<1>,
    lost_calls: Counter,
    waiting_calls: Gauge,
    open_calls: Gauge,
    held_bytes: Gauge,
}

impl Monitor {
    pub fn new(log: fn(&str)) -> Self {
        fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
            let metric = M::default();
            registry.register(format!("conduct_{name}"), help, metric.clone());
            metric
        }

        let mut registry = Registry::default();
        let to = &mut registry;
        Self {
            log,
            calls: add(to, "calls", "Model calls stored"),
            tokens: add(to, "tokens", "Tokens of stored calls"),
            unrecorded: add(
                to,
                "unrecorded_requests",
                "Requests passed on and not stored",
            ),
            unread: add(
                to,
                "unread_bodies",
                "Bodies of model calls that could not be read",
            ),
            errors: add(to, "errors", "The gateway's own errors"),
            lost_calls: add(to, "lost_calls", "Model calls not stored when they ended"),
            waiting_calls: add(to, "waiting_calls", "Those that are kept for another try"),
            open_calls: add(to, "open_calls", "Model calls in progress"),
            held_bytes: add(
                to,
                "held_bytes",
                "Memory set aside for connections and requests",
            ),
            registry,
        }
    }

    pub fn note(&self, line: &str) {
        (self.log)(line);
    }

    pub fn log(&self, what: impl Display, error: &dyn Error) {
        self.note(&format!("{what}: {}", with_causes(error)));
    }

    pub fn call_opened(&self) {
        self.open_calls.inc();
    }

    pub fn call_closed(&self) {
        self.open_calls.dec();
    }

    /// Counts a call or, if it `amends` an earlier report, only its further tokens.
    pub fn stored(&self, call: &Call, amends: Option<&Tokens>) {
        let provider = ("provider", provider_of(call));
        let usage = match call.tokens {
            Tokens::Known(_) => "known",
            Tokens::Unknown => "unknown",
            Tokens::Refused => "refused",
        };
        if amends.is_none() {
            self.calls
                .get_or_create(&[provider, ("usage", usage)])
                .inc();
        }
        let Some(usage) = call.tokens.usage() else {
            return;
        };
        let counted = amends.and_then(Tokens::usage).map(Usage::counts);
        let pairs = usage.counts().into_iter().zip(counted.unwrap_or_default());
        for (kind, (count, counted)) in TOKEN_KINDS.into_iter().zip(pairs) {
            let series = self.tokens.get_or_create(&[provider, ("kind", kind)]);
            series.inc_by(count.saturating_sub(counted).into());
        }
    }

    /// Counts a request to the provider `name` that is not recorded, and logs the first of each kind.
    pub fn passed(&self, name: &'static str, kind: &'static str) {
        let labels = [("provider", name), ("kind", kind)];
        let earlier = self.unrecorded.get_or_create(&labels).inc();
        if earlier == 0 {
            self.note(&format!(
                "{name} requests of the kind `{kind}` pass through unrecorded; \
                 conduct_unrecorded_requests_total counts them"
            ));
        }
    }

    /// Counts a call's `body` that could not be read, and logs the first of each kind.
    pub fn unread(&self, name: &'static str, body: &'static str) {
        let labels = [("provider", name), ("body", body)];
        if self.unread.get_or_create(&labels).inc() == 0 {
            self.note(&format!(
                "cannot read the {body} of a call to {name}, so its model or usage may be unknown; \
                 conduct_unread_bodies_total counts these"
            ));
        }
    }

    /// Counts a call that the ledger does not take, since its conversation was forgotten.
    pub fn left_out(&self, call: &Call) {
        self.passed(provider_of(call), "forgotten_conversation");
    }

    pub fn lost(&self, calls: usize, room: usize, error: &dyn Error) {
        self.lost_calls.inc_by(calls as u64);
        let (held, dropped) = (calls.min(room), calls.saturating_sub(room));
        let counts = format_args!("{held} held back, {dropped} dropped for lack of room");
        self.log(format_args!("cannot store calls ({counts})"), error);
    }

    pub fn waiting(&self, calls: usize) {
        self.waiting_calls.set(calls.try_into().unwrap_or(i64::MAX));
    }

    /// Counts an error that a client is given, and logs it if a provider was at fault.
    pub fn failed(&self, failure: &Failure) {
        self.errors
            .get_or_create(&[("code", failure.kind().1)])
            .inc();
        if let Failure::ProviderUnreachable(_)
        | Failure::ProviderFailed(_)
        | Failure::ProviderSilent(_) = failure
        {
            self.note(&failure.to_string());
        }
    }

    /// The metrics, in Prometheus's text format.
    pub fn metrics(&self, held_bytes: usize) -> String {
        self.held_bytes
            .set(held_bytes.try_into().unwrap_or(i64::MAX));
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_text::encode(&mut text, &self.registry);
        text
    }
}

fn provider_of(call: &Call) -> &'static str {
    Provider::named(call.substrate.provider.as_str()).map_or("other", Provider::name)
}
