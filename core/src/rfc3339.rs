//! The `date-time` grammar of RFC 3339. A date library would double the WebAssembly.

use alloc::string::String;

use crate::UnixTime;

/// In UTC, to the millisecond. The last time is in 9999.
pub(crate) fn format(time: UnixTime) -> String {
    const DAY_MILLIS: u64 = 86_400_000;
    let (mut days, millis) = ((time.millis() / DAY_MILLIS).min(2_932_896) as u32, (time.millis() % DAY_MILLIS) as u32);
    let (mut year, mut month) = (1970, 1);
    while let Some(left) = days.checked_sub(days_in_month(year / 100, year % 100, month)) {
        (days, year, month) = (left, year + month / 12, month % 12 + 1);
    }
    let seconds = millis / 1000;
    let values = [year, month, days + 1, seconds / 3600, seconds / 60 % 60, seconds % 60, millis % 1000];
    let mut text = String::new();
    for (index, value) in values.into_iter().enumerate() {
        let mut unit = [1000, 10, 10, 10, 10, 10, 100][index];
        while unit > 0 {
            text.push(char::from(b'0' + (value / unit % 10) as u8));
            unit /= 10;
        }
        text.push(b"--T::.Z"[index].into());
    }
    text
}

pub(crate) fn is_valid(text: &str) -> bool {
    check(text.as_bytes()).is_some()
}

fn check(text: &[u8]) -> Option<()> {
    let &[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2, b'T' | b't' | b' ', ref time @ ..] = text else {
        return None;
    };
    let days = days_in_month(two_digits(c1, c2, 99)?, two_digits(y1, y2, 99)?, two_digits(m1, m2, 12)?);
    two_digits(d1, d2, days).filter(|&day| day > 0)?;

    let &[b':', s1, s2, ref rest @ ..] = after_hour_and_minute(time)? else {
        return None;
    };
    two_digits(s1, s2, 60)?;
    let offset = match rest {
        [b'.', b'0'..=b'9', fraction @ ..] => &fraction[fraction.iter().position(|byte| !byte.is_ascii_digit())?..],
        _ => rest,
    };
    match offset {
        [b'Z' | b'z'] => Some(()),
        [b'+' | b'-', offset @ ..] => after_hour_and_minute(offset)?.is_empty().then_some(()),
        _ => None,
    }
}

fn after_hour_and_minute(text: &[u8]) -> Option<&[u8]> {
    let &[h1, h2, b':', m1, m2, ref rest @ ..] = text else {
        return None;
    };
    two_digits(h1, h2, 23).and(two_digits(m1, m2, 59)).and(Some(rest))
}

fn two_digits(tens: u8, ones: u8, most: u32) -> Option<u32> {
    Some(char::from(tens).to_digit(10)? * 10 + char::from(ones).to_digit(10)?).filter(|&value| value <= most)
}

fn days_in_month(century: u32, year: u32, month: u32) -> u32 {
    let is_leap = if year == 0 { century } else { year }.is_multiple_of(4);
    match month {
        0 => 0,
        2 => 28 + u32::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}
