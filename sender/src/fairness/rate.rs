use std::collections::HashMap;
use std::sync::Mutex;

use lacre::UnixTime;

use crate::lock::lock;

/// A full bucket holds this many seconds' requests.
const BURST_SECONDS: f64 = 5.0;

/// A token bucket for each organization. Only one with a working key gets here, so they are few.
#[derive(Default)]
pub(crate) struct Rates(Mutex<HashMap<String, Bucket>>);

struct Bucket {
    tokens: f64,
    at: UnixTime,
}

impl Rates {
    pub fn admits(&self, organization: &str, per_second: u32, now: UnixTime) -> bool {
        let (rate, mut buckets) = (f64::from(per_second), lock(&self.0));
        let bucket = buckets.entry(organization.to_owned()).or_insert(Bucket { tokens: f64::MAX, at: now });
        let earned = now.millis().saturating_sub(bucket.at.millis()) as f64 / 1000.0 * rate;
        let tokens = (bucket.tokens + earned).min(rate * BURST_SECONDS);
        *bucket = Bucket { tokens: if tokens >= 1.0 { tokens - 1.0 } else { tokens }, at: now };
        tokens >= 1.0
    }
}
