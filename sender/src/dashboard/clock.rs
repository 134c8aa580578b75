//! Times as a visitor reads and types them, in the visitor's zone.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use lacre::UnixTime;
use maud::{Markup, html};

use super::wording::refuse;
use crate::moment::{loaded, read_time, stored};
use crate::{Result, rfc3339};

pub(super) const HOUR: u64 = 3600;
pub(super) const DAY: u64 = 24 * HOUR;

#[derive(Clone)]
pub(super) struct Clock {
    pub now: UnixTime,
    pub zone: TimeZone,
}

impl Clock {
    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    pub fn seconds_ago(&self, seconds: u64) -> UnixTime {
        UnixTime::from_millis(self.now.millis().saturating_sub(seconds * 1000))
    }

    /// Such as `3 Nov, 09:30:00 UTC-03`. The year is there unless it is this one.
    pub fn text(&self, time: UnixTime) -> String {
        let local = self.local(time);
        let day = if local.year() == self.local(self.now).year() { "%-d %b" } else { "%-d %b %Y" };
        // Many zones have no letters of their own, only an offset.
        let zone = local.strftime("%Z").to_string();
        let prefix = if zone.starts_with(['+', '-']) { "UTC" } else { "" };
        format!("{}, {} {prefix}{zone}", local.strftime(day), local.strftime("%H:%M:%S"))
    }

    /// For a chart's axis.
    pub fn brief(&self, time: UnixTime) -> String {
        self.local(time).strftime("%-d %b, %H:%M").to_string()
    }

    pub fn time(&self, time: UnixTime) -> Markup {
        html! { time datetime=(rfc3339(time)) title=(self.distance(time)) { (self.text(time)) } }
    }

    /// Such as `in 1 h 59 min`.
    pub fn distance(&self, time: UnixTime) -> String {
        let length = match self.now.seconds().abs_diff(time.seconds()) {
            0 => return "now".into(),
            gap @ ..60 => format!("{gap} s"),
            gap @ ..HOUR => format!("{} min {} s", gap / 60, gap % 60),
            gap @ ..DAY => format!("{} h {} min", gap / HOUR, gap % HOUR / 60),
            gap => format!("{} d {} h", gap / DAY, gap % DAY / HOUR),
        };
        let length = length.split(" 0 ").next().unwrap_or_default();
        if time > self.now { format!("in {length}") } else { format!("{length} ago") }
    }

    /// A field for a time. `typed` is as [`read`](Self::read) takes it.
    pub fn input(&self, name: &str, typed: Option<&str>) -> Markup {
        let time = typed.and_then(|text| self.read(text).ok());
        let value = time.map(|time| self.local(time).strftime("%Y-%m-%dT%H:%M:%S").to_string());
        html! { input type="datetime-local" step="1" name=(name) value=[value]; }
    }

    /// A time with its own offset, or else one in the visitor's zone.
    pub fn read(&self, text: &str) -> Result<UnixTime> {
        let local = || self.zone.to_timestamp(text.parse::<DateTime>().ok()?).ok();
        let time = read_time(text).or_else(|| Some(loaded(local()?.as_millisecond())));
        time.ok_or_else(|| refuse("A time must be a date and a clock time, such as 2026-11-03 12:30."))
    }

    fn local(&self, time: UnixTime) -> ZonedDateTime {
        Timestamp::from_millisecond(stored(time)).unwrap_or(Timestamp::MAX).to_zoned_datetime(self.zone.clone())
    }
}
