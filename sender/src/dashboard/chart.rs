//! Bars of what went well and what did not, over time.

use std::ops::Range;

use lacre::UnixTime;
use maud::{Markup, html};

use super::clock::Clock;
use super::widgets::Tone;
use super::wording::grouped;

const HEIGHT: i64 = 100;

/// The first of its `series` is what counts as a success.
pub(super) struct Chart {
    series: &'static [(Tone, &'static str)],
    span: Range<UnixTime>,
    /// Each has a count for each series.
    bars: Vec<Vec<i64>>,
}

impl Chart {
    pub fn new(series: &'static [(Tone, &'static str)], span: Range<UnixTime>, bars: usize) -> Self {
        Self { series, span, bars: vec![vec![0; series.len()]; bars] }
    }

    /// A time outside the span counts toward the nearest bar.
    pub fn add(&mut self, time: UnixTime, series: usize, count: i64) {
        let (offset, bars) = (time.millis().saturating_sub(self.span.start.millis()), self.bars.len() as u64);
        let bar = (offset * bars / self.length()).min(bars - 1);
        self.bars[bar as usize][series] += count;
    }

    pub fn draw(&self, clock: &Clock, caption: &str) -> Markup {
        let totals: Vec<i64> = (0..self.series.len()).map(|at| self.bars.iter().map(|bar| bar[at]).sum()).collect();
        let (total, count) = (totals.iter().sum::<i64>(), self.bars.len());
        let tallest = self.bars.iter().map(|bar| bar.iter().sum()).max().unwrap_or(0_i64);
        // One failure among thousands must still show.
        let scale = |count: &i64| if *count == 0 { 0 } else { (count * (HEIGHT - 4) / tallest).max(2) };
        let at = |part: usize, whole: usize| {
            UnixTime::from_millis(self.span.start.millis() + self.length() * part as u64 / whole as u64)
        };
        html! {
            section.card.overview aria-label="Chart" {
                dl.figures {
                    @for ((tone, name), sum) in self.series.iter().zip(&totals) {
                        div { dt { i class={ "key " (tone.class()) } {} (name) } dd { (grouped(*sum)) } }
                    }
                    div { dt { "Success" } dd { @if total == 0 { "–" } @else { (format!("{:.1}%", (totals[0] * 1000 / total) as f64 / 10.0)) } } }
                }
                figure {
                    figcaption.faint { (caption) }
                    svg role="img" aria-label=(self.in_words(&totals)) viewBox={ "0 0 " (count * 10) " " (HEIGHT) } preserveAspectRatio="none" {
                        @for (index, bar) in self.bars.iter().enumerate() { g {
                            title { "From " (clock.text(at(index, count))) ": " (self.in_words(bar)) }
                            rect x=(index * 10 + 1) width="8" height=(HEIGHT) {}
                            @for (level, (tone, _)) in self.series.iter().enumerate().filter(|(level, _)| bar[*level] > 0) {
                                @let top = HEIGHT - bar[..=level].iter().map(scale).sum::<i64>();
                                rect class=(tone.class()) x=(index * 10 + 1) width="8" y=(top) height=(scale(&bar[level])) {}
                            }
                        } }
                    }
                    .axis.faint aria-hidden="true" { @for half in 0..=2 { span { (clock.brief(at(half, 2))) } } }
                }
            }
        }
    }

    fn length(&self) -> u64 {
        self.span.end.millis().saturating_sub(self.span.start.millis()).max(1)
    }

    fn in_words(&self, counts: &[i64]) -> String {
        let named = self.series.iter().zip(counts).map(|((_, name), count)| format!("{count} {}", name.to_lowercase()));
        named.collect::<Vec<_>>().join(", ")
    }
}
