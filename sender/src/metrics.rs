//! What `/metrics` gives. No label grows with the number of tenants.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::Failure;

type Label = [(&'static str, &'static str); 1];

const SECONDS: [f64; 11] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0];

/// What this process has done.
pub(crate) struct Metrics {
    pub exhausted: Counter,
    pub postponed: Counter,
    publishes: Family<Label, Counter>,
    publish_seconds: Histogram,
    attempts: Family<Label, Counter>,
    failures: Family<Label, Counter>,
    attempt_seconds: Histogram,
}

/// How the whole ledger stands.
pub(crate) struct Standing {
    pub open_deliveries: i64,
    pub oldest_due: Duration,
    pub failing_endpoints: i64,
    pub disabled_endpoints: i64,
}

impl Metrics {
    pub fn new() -> Self {
        // A series that appears only with its first count would hide that count from `rate()`.
        let family = |name, values: &mut dyn Iterator<Item = &'static str>| {
            let family = Family::<Label, Counter>::default();
            values.for_each(|value| drop(family.get_or_create(&[(name, value)])));
            family
        };
        let reasons = Failure::ALL.iter().map(|failure| failure.as_str());
        Self {
            exhausted: Counter::default(),
            postponed: Counter::default(),
            publishes: family("outcome", &mut ["stored", "replayed", "refused", "failed"].into_iter()),
            publish_seconds: Histogram::new(SECONDS),
            attempts: family("outcome", &mut ["delivered", "failed"].into_iter()),
            failures: family("reason", &mut reasons.chain(["status"])),
            attempt_seconds: Histogram::new(SECONDS),
        }
    }

    pub fn note_publish(&self, outcome: &'static str, duration: Duration) {
        self.publishes.get_or_create(&[("outcome", outcome)]).inc();
        self.publish_seconds.observe(duration.as_secs_f64());
    }

    pub fn note_attempt(&self, is_success: bool, failure: Option<Failure>, duration: Duration) {
        self.attempts.get_or_create(&[("outcome", if is_success { "delivered" } else { "failed" })]).inc();
        if !is_success {
            self.failures.get_or_create(&[("reason", failure.map_or("status", Failure::as_str))]).inc();
        }
        self.attempt_seconds.observe(duration.as_secs_f64());
    }

    /// As OpenMetrics text.
    pub fn render(&self, ledger: &Standing) -> String {
        let gauge = |value| {
            let gauge = Gauge::<i64>::default();
            gauge.set(value);
            gauge
        };
        let mut all = Registry::with_prefix("lacre");
        all.register("publishes", "Publishes that this process has taken", self.publishes.clone());
        all.register("publish_duration_seconds", "From a publish to its commit", self.publish_seconds.clone());
        all.register("attempts", "Attempts that this process has made", self.attempts.clone());
        all.register("attempt_failures", "Why those failed", self.failures.clone());
        all.register("attempt_duration_seconds", "How long they took", self.attempt_seconds.clone());
        all.register("attempts_postponed", "Attempts put off by a fault of the sender's own", self.postponed.clone());
        all.register("exhausted_deliveries", "Deliveries that failed for the last time here", self.exhausted.clone());
        all.register("open_deliveries", "Deliveries that have an attempt to come", gauge(ledger.open_deliveries));
        let oldest_due = ConstGauge::new(ledger.oldest_due.as_secs_f64());
        all.register("oldest_due_delivery_age_seconds", "The longest that a delivery has been due", oldest_due);
        all.register(
            "failing_endpoints",
            "Active endpoints whose last attempt failed",
            gauge(ledger.failing_endpoints),
        );
        all.register("disabled_endpoints", "Endpoints that were disabled", gauge(ledger.disabled_endpoints));
        let mut text = String::new();
        _ = prometheus_client::encoding::text::encode(&mut text, &all);
        text
    }
}
