use alloc::vec::Vec;
use core::str::FromStr;
use core::time::Duration;

use crate::{Code, Error, unquote};

const MAX_RETRIES: usize = 1000;
const MAX_MILLIS: u64 = 3650 * 86_400_000;
const UNITS: [(&str, u64); 5] = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000)];

/// The waits between attempts, so one fewer than the attempts.
///
/// ```
/// let schedule: lacre::send::Schedule = "5s, 2x1m".parse()?;
/// assert_eq!(schedule.waits().iter().map(|wait| wait.as_secs()).collect::<Vec<_>>(), [5, 60, 60]);
/// # Ok::<(), lacre::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule(Vec<Duration>);

impl Schedule {
    /// Ten attempts in about three days.
    pub const DEFAULT: &str = "5s,5m,30m,2h,5h,10h,14h,20h,24h";

    /// The wait after the first attempt, after the second, and so on.
    pub fn waits(&self) -> &[Duration] {
        &self.0
    }
}

impl Default for Schedule {
    fn default() -> Self {
        Self::DEFAULT.parse().unwrap_or(Self(Vec::new()))
    }
}

impl FromStr for Schedule {
    type Err = Error;

    /// Waits separated by commas, each perhaps with a count before it, as in `9x1m`; or `none`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let (text, mut waits) = (unquote(text), Vec::new());
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self(waits));
        }
        for entry in text.trim_end_matches(',').split(',') {
            let (count, wait) = entry.split_once(['x', 'X']).unwrap_or(("1", entry));
            let count =
                count.trim().parse::<usize>().ok().filter(|count| (1..=MAX_RETRIES - waits.len()).contains(count));
            let message = "a schedule has 1 to 1000 waits, as in 5s,5m,1h or 9x1m; or it is \"none\".";
            let count = count.ok_or(Error::new(Code::OptionInvalid, message))?;
            waits.resize(waits.len() + count, parse_duration(wait)?);
        }
        Ok(Self(waits))
    }
}

/// A whole number and a unit: `ms`, `s`, `m`, `h` or `d`.
pub fn parse_duration(text: &str) -> Result<Duration, Error> {
    let text = unquote(text);
    let (number, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let unit = UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim_start()));
    let millis = unit.and_then(|(_, millis)| number.parse::<u64>().ok()?.checked_mul(*millis));
    millis.filter(|&millis| millis <= MAX_MILLIS).map(Duration::from_millis).ok_or_else(|| {
        Error::new(Code::OptionInvalid, "a duration is a whole number and a unit (ms, s, m, h or d), up to 3650d.")
    })
}
