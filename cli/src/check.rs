use anyhow::Result;
use http::{HeaderMap, HeaderValue};
use lacre::{HEADER_NAMES, UnixTime, Webhook};
use lacre_sender::new_id;
use reqwest::Url;
use serde_json::json;

use crate::Terminal;
use crate::input::{Keys, now, parse_url};
use crate::post::{Answer, App};
use crate::terminal::{mark, progress};
use crate::trigger::test_event;

/// No real handler acts on it.
const EVENT_TYPE: &str = "lacre.check.ping";

#[derive(clap::Args)]
pub struct Options {
    /// The receiver
    #[arg(value_parser = parse_url)]
    url: Url,
    /// The events' organization, if the receiver expects one
    #[arg(long, value_name = "ID", default_value = "org_lacre_check")]
    organization: String,
    #[command(flatten)]
    keys: Keys,
}

struct Probe {
    name: &'static str,
    must_accept: bool,
    /// What it means if the receiver does the opposite.
    fault: &'static str,
    request: (HeaderMap, String),
}

pub async fn run(options: Options, terminal: Terminal) -> Result<bool> {
    let (app, mut results, mut lines) = (App::new(options.url)?, Vec::new(), Vec::new());
    let mut accepts_valid = None;
    for probe in probes(&options.keys.webhook(None)?, &options.organization)? {
        let _waiting = progress(format!("Trying: {}", probe.name));
        let answer = app.post(probe.request.0.clone(), probe.request.1.clone()).await;
        let is_baseline_good = *accepts_valid.get_or_insert(answer.response().is_success());
        let fault = fault(&probe, &answer, is_baseline_good || results.is_empty());
        let wanted = if probe.must_accept { "2xx" } else { "4xx" };
        let got = answer.status.map_or("nothing".to_owned(), |status| status.to_string());
        lines.push(format!("{} {:<16} needs {wanted}, got {got}", mark(fault.is_none()), probe.name));
        lines.extend(fault.iter().map(|fault| format!("    {fault}")));
        results.push(json!({ "name": probe.name, "ok": fault.is_none(), "expected": wanted, "status": answer.status, "reason": fault }));
        if answer.status.is_none() {
            break;
        }
    }
    let failed = results.iter().filter(|result| result["ok"] == false).count();
    lines.push(if failed == 0 {
        "The receiver passes.".to_owned()
    } else {
        format!("The receiver fails {failed} of {} checks.", results.len())
    });
    terminal.report(json!({ "ok": failed == 0, "checks": results }), lines);
    Ok(failed == 0)
}

fn fault(probe: &Probe, answer: &Answer, can_tell_why: bool) -> Option<String> {
    let reason = match (probe.must_accept, answer.status) {
        (true, Some(200..=299)) | (false, Some(400..=499)) => return None,
        (_, None) => return Some(answer.summary()),
        (_, Some(300..=399)) => "It redirects, and senders do not follow redirects.",
        (true, Some(404 | 405)) => "Nothing takes a POST at this URL.",
        (_, Some(500..)) => "It fails with a server error. See its log.",
        (true, _) if !can_tell_why => "Mend the valid case first.",
        _ => probe.fault,
    };
    Some(reason.to_owned())
}

fn probes(webhook: &Webhook, organization: &str) -> Result<Vec<Probe>> {
    let signed = |age: u64, respell: fn(String) -> String| {
        let (id, data) =
            (new_id("evt_"), json!({ "object": { "id": "ping_1", "object": "ping", "amount": 100, "note": "ping" } }));
        let body = respell(test_event(&id, EVENT_TYPE, Some(organization), &data)?);
        anyhow::Ok((webhook.headers(&id, UnixTime::from_seconds(now().seconds() - age), &body)?, body))
    };
    let plain = || signed(0, |body| body);
    let [.., [signature, _]] = HEADER_NAMES;

    let valid = plain()?;
    // No serialiser writes this spacing, number or escape back.
    let odd = signed(0, |body| {
        body.replace(',', " ,\r\n\t").replace(":100", ": 1.00e2").replace(r#""note":"ping""#, r#""note":"ação \u0061""#)
            + "\n"
    })?;
    let mut rotated = plain()?;
    let stranger = Webhook::new(&lacre::secret_from_entropy(&rand::random()))?.sign("id", now(), "")?;
    let ours = rotated.0[signature].to_str()?;
    rotated.0.insert(signature, HeaderValue::from_str(&format!("{stranger} {ours} {stranger}"))?);
    let tampered = plain().map(|(headers, body)| (headers, body.replace(":100", ":999")))?;
    let mut unsigned = plain()?;
    unsigned.0.remove(signature);

    let probes = [
        (
            "valid",
            true,
            "It refuses a good event. Check that it has the same secret, verifies the raw body, and takes test events of unknown types.",
            valid.clone(),
        ),
        (
            "oddly formatted",
            true,
            "It re-serialises or trims the body before verifying. It must verify the raw bytes.",
            odd,
        ),
        (
            "rotated",
            true,
            "It reads only one signature, such as the first. Any entry may match, or a secret's rotation loses events.",
            rotated,
        ),
        (
            "duplicate",
            true,
            "It refuses an event that it has seen. It must answer 2xx and do nothing, or the sender keeps retrying.",
            valid,
        ),
        (
            "tampered",
            false,
            "It skips signature verification: a changed body was accepted, so anyone can forge a payment.",
            tampered,
        ),
        (
            "stale",
            false,
            "It ignores the timestamp: an hour-old request was accepted, so a captured one can be replayed.",
            signed(3600, |body| body)?,
        ),
        (
            "unsigned",
            false,
            "It skips verification when the signature is missing, so anyone can forge a payment.",
            unsigned,
        ),
    ];
    Ok(probes
        .into_iter()
        .map(|(name, must_accept, fault, request)| Probe { name, must_accept, fault, request })
        .collect())
}
