//! How far ahead of its handlers a worker takes events.

const WINDOW_MILLIS: u64 = 50;
const MAX_AHEAD: usize = 512;

/// Counts what finished in the last two windows, which sets how many events are taken ahead:
/// many only if handlers are quick.
#[derive(Default)]
pub(super) struct Pace {
    window: u64,
    current: usize,
    previous: usize,
}

impl Pace {
    pub fn note(&mut self, now: u64) {
        self.ahead(now);
        self.current += 1;
    }

    pub fn ahead(&mut self, now: u64) -> usize {
        let window = now / WINDOW_MILLIS;
        if window != self.window {
            self.previous = if window == self.window + 1 { self.current } else { 0 };
            (self.window, self.current) = (window, 0);
        }
        (2 * (self.current + self.previous)).min(MAX_AHEAD)
    }
}
