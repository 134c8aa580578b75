//! The `date-time` grammar of RFC 3339. A date library would double the WebAssembly.

use alloc::string::String;

use crate::UnixTime;

const DAYS_BEFORE_1970: i64 = 719_162;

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
    millis(text).is_some()
}

/// Since 1970, and 0 for any earlier time.
pub(crate) fn millis(text: &str) -> Option<u64> {
    let &[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2, b'T' | b't' | b' ', ref time @ ..] = text.as_bytes() else {
        return None;
    };
    let (century, year, month) = (two_digits(c1, c2, 99)?, two_digits(y1, y2, 99)?, two_digits(m1, m2, 12)?);
    let day = two_digits(d1, d2, days_in_month(century, year, month))?.checked_sub(1)?;

    let (minutes, &[b':', s1, s2, ref rest @ ..]) = hour_and_minute(time)? else {
        return None;
    };
    let (fraction, offset) = match rest {
        [b'.', digits @ ..] => {
            digits.split_at(digits.iter().position(|byte| !byte.is_ascii_digit()).filter(|&n| n > 0)?)
        }
        _ => (&[][..], rest),
    };
    let ahead = match offset {
        [b'Z' | b'z'] => 0,
        [sign @ (b'+' | b'-'), offset @ ..] => {
            let (minutes, _) = hour_and_minute(offset).filter(|(_, rest)| rest.is_empty())?;
            if *sign == b'+' { minutes } else { -minutes }
        }
        _ => return None,
    };
    let years = (century * 100 + year).saturating_sub(1);
    let days_before: u32 = (1..month).map(|earlier| days_in_month(century, year, earlier)).sum();
    let days = i64::from(years * 365 + years / 4 - years / 100 + years / 400 + days_before + day) - DAYS_BEFORE_1970;
    let seconds = (days * 1440 + minutes - ahead) * 60 + i64::from(two_digits(s1, s2, 60)?);
    let digit = |index| fraction.get(index).map_or(0, |digit| i64::from(digit - b'0'));
    Some((seconds * 1000 + digit(0) * 100 + digit(1) * 10 + digit(2)).max(0) as u64)
}

/// In minutes, and what follows.
fn hour_and_minute(text: &[u8]) -> Option<(i64, &[u8])> {
    let &[h1, h2, b':', m1, m2, ref rest @ ..] = text else {
        return None;
    };
    Some(((two_digits(h1, h2, 23)? * 60 + two_digits(m1, m2, 59)?).into(), rest))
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
