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
use crate::trigger::Made;

/// A type that no real handler acts on.
const EVENT_TYPE: &str = "lacre.check.ping";

#[derive(clap::Args)]
pub struct Options {
    /// The receiver
    #[arg(value_parser = parse_url)]
    url: Url,
    /// The events' organization, if the receiver expects one
    #[arg(long, value_name = "ID", default_value = "org_lacre_check")]
    organization: String,
    /// Mark the events as live, for a receiver that refuses test events
    #[arg(long)]
    live: bool,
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

type Tried = (Probe, Answer);

impl Probe {
    /// What tells one answer from another: the status, and the body less the event's own id.
    fn gist(&self, answer: &Answer) -> (Option<u16>, String) {
        let id = self.request.0.get(HEADER_NAMES[0][0]).and_then(|id| id.to_str().ok()).unwrap_or_default();
        (answer.status, answer.detail.replace(id, ""))
    }
}

pub async fn run(options: Options, terminal: Terminal) -> Result<bool> {
    let (app, mut tried) = (App::new(options.url.clone())?, Vec::new());
    for probe in probes(&options)? {
        let _waiting = progress(format!("Trying: {}", probe.name));
        let answer = app.post(probe.request.0.clone(), probe.request.1.clone()).await;
        let is_down = answer.status.is_none();
        tried.push((probe, answer));
        if is_down {
            break;
        }
    }
    let passed_verification = if options.live { None } else { refusal_of_test_events(&tried) };
    let is_accepted = |(probe, answer): &Tried| {
        answer.response().is_success() || passed_verification.as_ref().is_some_and(|is_same| is_same(probe, answer))
    };
    let (mut results, mut lines) = (Vec::new(), Vec::new());
    for attempt @ (probe, answer) in &tried {
        let fault = fault(probe, answer, is_accepted(attempt), results.is_empty() || is_accepted(&tried[0]));
        let wanted = match (probe.must_accept, &passed_verification) {
            (true, None) => "2xx",
            (true, Some(_)) => "to verify",
            (false, _) => "4xx",
        };
        let got = answer.status.map_or("nothing".to_owned(), |status| status.to_string());
        lines.push(format!("{} {:<16} needs {wanted}, got {got}", mark(fault.is_none()), probe.name));
        lines.extend(fault.iter().map(|fault| format!("    {fault}")));
        results.push(json!({ "name": probe.name, "ok": fault.is_none(), "expected": wanted, "status": answer.status, "reason": fault }));
    }
    let refuses_test_events = passed_verification.is_some();
    if refuses_test_events {
        lines.push(format!("It verifies these test events and then refuses them: {}", tried[0].1.summary()));
        lines
            .push("That is right for a live receiver. --live and --organization send ones that it should take.".into());
    }
    let failed = results.iter().filter(|result| result["ok"] == false).count();
    lines.push(if failed == 0 {
        "The receiver passes.".to_owned()
    } else {
        format!("The receiver fails {failed} of {} checks.", results.len())
    });
    terminal.report(json!({ "ok": failed == 0, "checks": results, "refuses_test_events": refuses_test_events }), lines);
    Ok(failed == 0)
}

/// If the receiver refuses the valid event in another way than the tampered one, it verified it first.
/// Then this gives the test for that refusal.
fn refusal_of_test_events(tried: &[Tried]) -> Option<impl Fn(&Probe, &Answer) -> bool> {
    let gist = |name| tried.iter().find(|(probe, _)| probe.name == name).map(|(probe, answer)| probe.gist(answer));
    let (valid, again, tampered) = (gist("valid")?, gist("duplicate")?, gist("tampered")?);
    // A body with a time or a request id in it differs from every other, and so tells nothing.
    let is_body_steady = valid.1 == again.1;
    let is_refusal = matches!(valid.0, Some(400..=499));
    let is_same = move |other: &(Option<u16>, String)| other.0 == valid.0 && (!is_body_steady || other.1 == valid.1);
    (is_refusal && !is_same(&tampered)).then_some(move |probe: &Probe, answer: &Answer| is_same(&probe.gist(answer)))
}

fn fault(probe: &Probe, answer: &Answer, is_accepted: bool, can_tell_why: bool) -> Option<String> {
    let reason = match (probe.must_accept, answer.status) {
        (true, _) if is_accepted => return None,
        (false, Some(400..=499)) if !is_accepted => return None,
        (_, None) => return Some(answer.summary()),
        (_, Some(300..=399)) => "It redirects, and senders do not follow redirects.",
        (true, Some(404 | 405)) => "Nothing takes a POST at this URL.",
        (_, Some(500..)) => "It fails with a server error. See its log.",
        (true, _) if !can_tell_why => "Mend the valid case first.",
        _ => probe.fault,
    };
    Some(reason.to_owned())
}

fn probes(options: &Options) -> Result<Vec<Probe>> {
    let (webhook, organization) = (options.keys.webhook(None)?, Some(options.organization.as_str()));
    let signed = |age: u64, respell: fn(String) -> String| {
        let (id, data) =
            (new_id("evt_"), json!({ "object": { "id": "ping_1", "object": "ping", "amount": 100, "note": "ping" } }));
        let event = Made { id: &id, event_type: EVENT_TYPE, created_at: now(), organization, livemode: options.live };
        let body = respell(event.payload(&data)?);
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
            "It refuses a good event. Check that it has the same secret, verifies the raw body, and takes unknown types. If it takes only live events, add --live.",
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
