//! Lists as text with a newline after each item, which is the cheapest way for them to reach JavaScript.

use alloc::format;
use alloc::string::String;

use super::{Backlog, CatchUp, CatchUpResult};

impl CatchUp {
    /// The URL, then each header's name and value; empty if there is no request to make.
    pub fn request_lines(&self) -> String {
        let Some(url) = self.url() else { return String::new() };
        self.api().headers().fold(url + "\n", |lines, (name, value)| format!("{lines}{name}\n{value}\n"))
    }
}

impl Backlog {
    /// The ids that are waiting.
    pub fn id_lines(&self) -> String {
        self.ids().fold(String::new(), |lines, id| lines + id + "\n")
    }
}

impl CatchUpResult {
    /// Each field in turn, with a line for each id that failed.
    pub fn lines(&self) -> String {
        let counts = [self.scanned, self.handled, self.queued, self.duplicate, self.unhandled, self.remaining];
        let lines = counts.iter().fold(String::new(), |lines, &count| format!("{lines}{}\n", u64::from(count)));
        self.failed_ids.iter().fold(lines, |lines, id| lines + id + "\n")
    }
}
