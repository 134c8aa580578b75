//! A receiver's rules.

use lacre::receive::{
    Admission, Claim, Lease, Limit, MemoryClaims, Next, Operation, Outcome, POSTGRES, SQLITE, Signal, Step, best_match,
    body_limit, check_listed, check_namespace, check_pattern, check_type_field, near_miss, retention_millis,
};
use lacre::{Code, UnixTime};

#[test]
fn the_closest_pattern_wins_in_any_order() {
    let mut patterns = vec!["a.b_c.d", "a_b.c.d", "a.b_c.*", "a_b_c.*", "a.*", "*"];
    while let Some(&closest) = patterns.first() {
        assert_eq!(best_match(patterns.iter().copied(), "a.b_c.d"), Some(0), "{closest}");
        assert_eq!(best_match(patterns.iter().rev().copied(), "a.b_c.d"), Some(patterns.len() - 1), "{closest}");
        patterns.remove(0);
    }
    assert_eq!(best_match(["a", "a.b.c", "ab.*", "a.b.*", "b.*", "a.c"], "a.b"), None);
    assert_eq!(best_match(["a.*"], "é"), None);
}

#[test]
fn letter_case_matters_only_between_two_spellings() {
    assert_eq!(best_match(["*", "Invoice.Paid"], "invoice.paid"), Some(1));
    assert_eq!(best_match(["INVOICE.*", "*"], "invoice.paid"), Some(0));
    assert_eq!(best_match(["invoice.paid", "Invoice.Paid"], "invoice.paid"), Some(0));
}

#[test]
fn a_pattern_that_cannot_match_or_repeats_is_refused() {
    for pattern in ["", ".*", "a*", "*.b", "a.*.c", "a.b ", "a,b", "a.", "a.b"] {
        assert_eq!(check_pattern(pattern, ["a.b"]).unwrap_err().code(), Code::OptionInvalid, "{pattern}");
    }
    for pattern in ["*", "a.*", "a_b", "user:created"] {
        assert_eq!(check_pattern(pattern, ["a.b"]), Ok(()));
    }
}

#[test]
fn admission_checks_what_is_expected_with_or_without_the_envelope() {
    let (name, sample) = lacre::catalogue::SAMPLES[0];
    for envelope in [true, false] {
        let admit = |livemode, organization| {
            let admitted = Admission { envelope, type_field: None, livemode, organization }.admit_stored(
                sample.as_bytes(),
                None,
                ["x", name],
            );
            admitted.map(|admitted| (admitted.id, admitted.route)).map_err(|error| error.code())
        };
        assert_eq!(admit(Some(false), Some("org_Sy6Mc2VgL8fBq4Zu")), Ok(("evt_sample".into(), Some(1))));
        assert_eq!(admit(Some(true), None), Err(Code::EventUnexpected));
        assert_eq!(admit(None, Some("org_other")), Err(Code::EventUnexpected));
    }
    let any = Admission { envelope: false, type_field: None, livemode: None, organization: None };
    assert_eq!(any.admit_stored(b"[1]", Some("msg"), ["a", "*"]).unwrap().route, Some(1));
    assert_eq!(any.admit_stored(br#"{"id":""}"#, None, ["*"]).unwrap_err().code(), Code::OptionInvalid);
    assert!(Admission { livemode: Some(false), ..any }.admit_stored(b"{}", Some("msg"), ["*"]).is_err());
}

#[test]
fn a_request_is_claimed_under_its_header_id() {
    let (webhook, now) = (lacre::Webhook::new("whsec_c2VsbyBkZSBjZXJh").unwrap(), UnixTime::from_seconds(1));
    let (_, sample) = lacre::catalogue::SAMPLES[0];
    let headers = webhook.headers("msg_1", now, sample).unwrap();
    let admit = |envelope| {
        Admission { envelope, type_field: None, livemode: None, organization: None }
            .admit(webhook.verify(sample, &headers, now).unwrap(), ["*"])
    };
    assert_eq!(admit(false).unwrap().id, "msg_1");
    assert_eq!(admit(true).unwrap_err().code(), Code::EnvelopeInvalid);
}

#[test]
fn each_outcome_has_its_status() {
    let statuses = |wanted: u16| {
        Outcome::all()
            .filter(|outcome| outcome.reply().status == wanted)
            .map(Outcome::as_str)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(statuses(200), "handled queued duplicate unhandled");
    assert_eq!(statuses(204), "challenge");
    assert_eq!(statuses(400), "payload_not_json envelope_invalid event_unexpected body_incomplete");
    assert_eq!(statuses(401), "header_missing header_invalid timestamp_too_old timestamp_too_new signature_mismatch");
    assert_eq!(
        [405, 409, 413, 503].map(statuses),
        ["method_not_allowed", "in_progress", "body_too_large", "options_unavailable store_unavailable"]
    );
    for outcome in Outcome::all() {
        let reply = outcome.reply();
        assert_eq!(outcome.is_reported(), [400, 500, 503].contains(&reply.status));
        assert_eq!(reply.headers.contains(&("allow", "POST".into())), reply.status == 405);
        assert!(reply.headers.contains(&("lacre-outcome", outcome.as_str().into())));
        let body = match reply.status {
            200 => r#"{"received":true}"#.to_owned(),
            204 => String::new(),
            _ => format!(r#"{{"error":{{"code":"{}"}}}}"#, outcome.as_str()),
        };
        assert_eq!(reply.body, body);
    }
}

// Each host follows the table through tests/vectors/flow.json.
#[test]
fn every_flow_ends_and_only_a_handler_that_took_effect_is_acknowledged() {
    fn walk(step: Step, signals: &mut Vec<Signal>) {
        assert!(signals.len() < 8, "a loop: {signals:?}");
        for &(signal, _) in Signal::ALL {
            signals.push(signal);
            let transition = step.after(signal);
            match transition.next {
                Next::Do(following) => walk(following, signals),
                Next::Reply(Outcome::Handled) => {
                    assert!(step == Step::Complete || signal == Signal::Done, "{signals:?}");
                    assert!(step != Step::Complete || signals[1] == Signal::Returned, "{signals:?}");
                }
                Next::Wait => assert_eq!(step.limit(), Limit::Renewal),
                Next::End => assert!(signals.contains(&Signal::Cancelled), "no reply: {signals:?}"),
                Next::Reply(_) => {}
            }
            signals.pop();
        }
    }
    walk(Step::Claim, &mut Vec::new());
    walk(Step::Begin, &mut Vec::new());
}

#[test]
fn the_dot_before_a_star_matches_only_a_dot() {
    assert_eq!(best_match(["invoice.*"], "invoice_item.created"), None);
    assert_eq!(best_match(["payment_intent.*"], "payment.intent.succeeded"), Some(0));
    assert_eq!(best_match(["payment.intent.*"], "payment_intent.succeeded"), Some(0));
}

#[test]
fn a_near_miss_names_the_type_that_was_meant() {
    for (typed, meant) in [
        ("subscription.cancelled", "subscription.canceled"),
        ("invoice.payed", "invoice.paid"),
        ("Invoice.Piad", "invoice.paid"),
        ("invoicePaid", "invoice.paid"),
        ("\"invoice.paid\"", "invoice.paid"),
        ("payment_intent.succeded", "payment.intent.succeeded"),
        ("payment.method.dettached", "payment.method.detached"),
        ("subscription.trial.will.e", "subscription.trial.will.end"),
        ("invoice", "invoice.*"),
        ("invoices.*", "invoice.*"),
        ("checkout.sessions.*", "checkout.session.*"),
        ("invoice.paid.*", "invoice.paid"),
        ("customer.subscription.updated", "subscription.updated"),
        ("customer.subscription.*", "subscription.*"),
    ] {
        assert_eq!(near_miss(typed).as_deref(), Some(meant), "{typed}");
        assert!(check_listed(typed).unwrap_err().message().contains(meant));
    }
    let listed = lacre::catalogue::SAMPLES.iter().map(|(name, _)| *name);
    let unknown = ["dispute.created", "payout.*", "price.deleted", "invoice_item.created", "subscription.paused", "é"];
    for pattern in listed.chain(unknown).chain(["*", "payment.*", "PAYMENT_INTENT.*", "my_invoice.paid"]) {
        assert_eq!(check_listed(pattern), Ok(()), "{pattern}");
    }
}

#[test]
fn an_event_with_no_type_is_refused_unless_a_star_takes_it() {
    let admit = |type_field, body: &str, pattern| {
        let admission = Admission { envelope: false, type_field, livemode: None, organization: None };
        admission.admit_stored(body.as_bytes(), Some("msg"), [pattern]).map(|it| it.route).map_err(|error| error.code())
    };
    let body = r#"{"event_type":"order.paid","meta":{"kind":"order.sent"},"a.b":"order.lost","type":7}"#;
    assert_eq!(admit(None, body, "order.*"), Err(Code::EnvelopeInvalid));
    assert_eq!(admit(None, body, "*"), Ok(Some(0)));
    for (field, event_type) in [("event_type", "order.paid"), ("meta.kind", "order.sent"), ("a.b", "order.lost")] {
        assert_eq!(admit(Some(field), body, event_type), Ok(Some(0)));
        assert_eq!(admit(Some(field), body, "other"), Ok(None));
        assert_eq!(admit(Some(field), "", "other"), Err(Code::EnvelopeInvalid));
    }
    assert_eq!(
        [(false, "kind"), (true, "kind"), (false, "")].map(|(on, name)| check_type_field(on, name).is_ok()),
        [true, false, false]
    );
}

#[test]
fn limits_have_their_defaults_and_ranges() {
    let parts = |lease: Lease| [lease.millis(), lease.renew_every_millis(), lease.retry_after_seconds()];
    assert_eq!(Lease::from_seconds(None).map(parts), Ok([60_000, 20_000, 60]));
    assert_eq!(Lease::from_seconds(Some(1.5)).map(parts), Ok([1500, 500, 2]));
    assert!([0.0, f64::NAN, 86_401.0].iter().all(|&seconds| Lease::from_seconds(Some(seconds)).is_err()));
    assert_eq!([None, Some(1.0), Some(0.0)].map(|bytes| body_limit(bytes).ok()), [Some(10_485_760), Some(1), None]);
    assert_eq!(
        [2.0, 3e9, 4e9, 0.0].map(|seconds| retention_millis(seconds).ok()),
        [Some(Some(2000)), Some(Some(3_000_000_000_000)), Some(None), None]
    );
    assert_eq!((lacre::receive::MAX_HOLD_MILLIS, lacre::receive::VOLATILE_RETENTION_SECONDS), (900_000, 3_024_000));
    assert!(
        check_namespace("", false).is_ok()
            && check_namespace("a b", true).is_ok()
            && check_namespace(&"a".repeat(255), true).is_ok()
    );
    assert!(["", "a\tb", "a ", &"a".repeat(256)].iter().all(|namespace| check_namespace(namespace, true).is_err()));
}

#[test]
fn memory_forgets_the_oldest_done_id_and_never_a_live_claim() {
    let mut claims = MemoryClaims::new(Some(2.0), 10.0).unwrap();
    let mut run = |operation, id, token, at| {
        claims.run(operation, Claim { namespace: "", id, token }, 1000, UnixTime::from_millis(at))
    };
    run(Operation::Claim, "live", "1", 0);
    for id in ["a", "b"] {
        run(Operation::Complete, id, "1", 0);
    }
    run(Operation::Forget, "a", "", 0);
    run(Operation::Forget, "live", "", 0);
    run(Operation::Complete, "a", "1", 0);
    assert_eq!(["a", "b"].map(|id| run(Operation::Confirm, id, "", 0)), [Signal::Done; 2]);
    run(Operation::Complete, "c", "1", 0);
    assert_eq!(
        ["live", "a", "b", "c"].map(|id| run(Operation::Claim, id, "2", 1)),
        [Signal::InProgress, Signal::Done, Signal::Acquired, Signal::Done]
    );
    assert_eq!([9_999, 10_000].map(|at| run(Operation::Claim, "c", "3", at)), [Signal::Done, Signal::Acquired]);
    assert!(MemoryClaims::new(Some(0.0), 1.0).is_err());
}

#[test]
fn both_databases_have_every_statement() {
    for (statements, setup_length) in [(SQLITE, 2), (POSTGRES, 1)] {
        assert!(Operation::ALL.iter().all(|(_, wanted)| {
            statements.all().any(|(name, sql)| name == *wanted && sql.ends_with(';') && !sql.contains("--"))
        }));
        assert_eq!((statements.schema().matches("CREATE").count(), statements.setup().len()), (2, setup_length));
        assert!(statements.all().all(|(_, sql)| !sql.replace("{home}", "").contains('{')));
    }
}
