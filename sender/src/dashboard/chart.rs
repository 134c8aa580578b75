//! Delivered against failed attempts, hour by hour.

use lacre::UnixTime;
use maud::{Markup, html};

use crate::db::ops::attempts::Tally;
use crate::ledger::attempts::MAX_TALLIED;
use crate::{Actor, Result};

const HOURS: i64 = 24;
const HEIGHT: i64 = 100;

pub(super) async fn overview(actor: &Actor) -> Result<Markup> {
    let first_hour = actor.sender.now().seconds() as i64 / 3600 - (HOURS - 1);
    let tallies = actor.hourly_tallies(UnixTime::from_seconds(first_hour.max(0) as u64 * 3600), None).await?;
    let (failed, delivered) =
        tallies.iter().fold((0, 0), |sums, tally| (sums.0 + tally.failed, sums.1 + tally.delivered));
    let tallest = tallies.iter().map(|tally| tally.failed + tally.delivered).max().unwrap_or(1);
    // One failure among thousands must still show.
    let scale = |count: i64| if count == 0 { 0 } else { (count * (HEIGHT - 4) / tallest).max(2) };
    let total = failed + delivered;
    Ok(html! {
        section.card.overview aria-label="Attempts" {
            dl.figures {
                div { dt { i.key.good {} "Delivered" } dd { (delivered) } }
                div { dt { i.key.bad {} "Failed" } dd { (failed) } }
                div { dt { "Success rate" } dd { @if total == 0 { "–" } @else { (format!("{:.1}%", (delivered * 1000 / total) as f64 / 10.0)) } } }
            }
            figure {
                figcaption.faint { @if total >= MAX_TALLIED { "The latest " (total) " attempts, by hour" } @else { "Attempts in the last 24 hours" } }
                svg role="img" aria-label={ (delivered) " attempts delivered and " (failed) " failed" } viewBox={ "0 0 " (HOURS * 10) " " (HEIGHT) } preserveAspectRatio="none" {
                    @for hour in 0..HOURS {
                        @let Tally { failed, delivered, .. } = tallies.iter().copied().find(|tally| tally.hour == first_hour + hour).unwrap_or_default();
                        g {
                            title { (format!("{:02}:00 UTC: {delivered} delivered, {failed} failed", (first_hour + hour).rem_euclid(24))) }
                            @for (class, bottom, height) in [("track", 0, HEIGHT), ("good", 0, scale(delivered)), ("bad", scale(delivered), scale(failed))] {
                                rect class=(class) x=(hour * 10 + 1) width="8" y=(HEIGHT - bottom - height) height=(height) {}
                            }
                        }
                    }
                }
                .axis.faint aria-hidden="true" { span { "24 h ago" } span { "12 h ago" } span { "now" } }
            }
        }
    })
}
