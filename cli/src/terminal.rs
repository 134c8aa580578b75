//! All output goes through here, since much of it is strangers' text.

use std::io::Write;
use std::time::Duration;

use indicatif::ProgressBar;
use serde_json::Value;

use crate::redact::redact;

#[derive(Clone, Copy)]
pub struct Terminal {
    pub is_json: bool,
}

impl Terminal {
    /// One line of JSON, or the lines for a person.
    pub fn report(self, json: Value, lines: impl IntoIterator<Item = String>) {
        if self.is_json {
            say(&json.to_string());
        } else {
            write(&mut std::io::stdout().lock(), lines);
        }
    }
}

pub fn say(line: &str) {
    write(&mut std::io::stdout().lock(), [line.to_owned()]);
}

pub fn complain(line: &str) {
    write(&mut std::io::stderr().lock(), [redact(line)]);
}

/// Shows on a terminal only, until it is dropped.
pub fn progress(message: String) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_message(inert(&message));
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

pub fn mark(is_ok: bool) -> &'static str {
    if is_ok { "✓" } else { "✗" }
}

fn write(stream: &mut impl Write, lines: impl IntoIterator<Item = String>) {
    // A reader that has gone, as `head` does, is no fault of ours.
    _ = lines.into_iter().try_for_each(|line| writeln!(stream, "{}", inert(&line)));
}

/// Spells out what a terminal would act on, in a way that leaves JSON valid.
fn inert(line: &str) -> String {
    let acts =
        |letter: char| letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    line.chars().fold(String::with_capacity(line.len()), |mut shown, letter| {
        if acts(letter) {
            shown += &format!("\\u{:04x}", u32::from(letter))
        } else {
            shown.push(letter)
        }
        shown
    })
}
