//! Checking and building the envelope.

use lacre::catalogue::{Resource, SAMPLES};
use lacre::{Code, Error, Event, NewEvent};
use serde_json::value::RawValue;
use serde_json::{Value, json};

fn with(field: &str, value: Value) -> Result<(), Error> {
    let mut event: Value = serde_json::from_str(SAMPLES[0].1).unwrap();
    *field.split('.').fold(&mut event, |parent, name| &mut parent[name]) = value;
    Event::parse(event.to_string().as_bytes()).map(drop)
}

fn build(object: &str) -> Result<String, Error> {
    let object: &RawValue = serde_json::from_str(object).unwrap();
    let event = NewEvent {
        id: "evt_1",
        event_type: "a.b",
        created_at: "2026-01-01T00:00:00Z",
        livemode: true,
        organization: Some("org_\"1"),
        request_id: None,
        object,
        previous_attributes: Some(serde_json::from_str(r#"{"b":1, "a":null}"#).unwrap()),
    };
    event.to_payload()
}

#[test]
fn a_wrong_field_is_named_and_its_value_is_not() {
    let fields = [
        "id",
        "object",
        "type",
        "created_at",
        "livemode",
        "organization",
        "request",
        "request.id",
        "data.object",
        "data.previous_attributes",
    ];
    for field in fields {
        let error = with(field, json!(4242)).unwrap_err();
        assert_eq!(error.code(), Code::EnvelopeInvalid);
        assert!(error.message().contains(&format!(" {field} must")) && !error.message().contains("4242"), "{error}");
    }
    assert!(with("type", json!("")).is_err() && with("data", json!([{}])).is_err() && Event::parse(b"").is_err());
    assert!(with("data.previous_attributes", Value::Null).is_ok() && with("request", Value::Null).is_ok());
}

#[test]
fn created_at_is_rfc_3339() {
    let good = [
        "2024-02-29T23:59:60Z",
        "2000-02-29t00:00:00.123456789z",
        "2026-12-31 00:00:00-03:00",
        "2026-04-30T00:00:00.0+23:59",
    ];
    let bad = [
        "2026-02-29T00:00:00Z",
        "2100-02-29T00:00:00Z",
        "2024-02-30T00:00:00Z",
        "2026-04-31T00:00:00Z",
        "2026-13-01T00:00:00Z",
        "2026-00-01T00:00:00Z",
        "2026-01-00T00:00:00Z",
        "2026-01-32T00:00:00Z",
        "2026-01-01T24:00:00Z",
        "2026-01-01T00:60:00Z",
        "2026-01-01T00:00:61Z",
        "2026-01-01T00:00:00",
        "2026-01-01T00:00:00.Z",
        "2026-01-01T00:00:00.1",
        "2026-01-01T00:00:00+0300",
        "2026-01-01T00:00:00+03:00 ",
        "2026-01-01",
        "2O26-01-01T00:00:00Z",
        "2026-01-01T00:00Z",
    ];
    assert_eq!(good.map(|time| with("created_at", json!(time))), [const { Ok(()) }; 4]);
    for time in bad {
        assert!(with("created_at", json!(time)).is_err(), "{time}");
    }
}

#[test]
fn repeated_and_escaped_keys_read_as_in_javascript() {
    let body = SAMPLES[0].1.strip_suffix('}').unwrap();
    let shadowed = format!(r#"{body},"\u0074ype":"a\/\b\t\n\f\r\"\\\u00e7\ud83d\udd12","\ud800":1}}"#);
    assert_eq!(Event::parse(shadowed.as_bytes()).unwrap().event_type, "a/\u{8}\t\n\u{c}\r\"\\ç🔒");
    assert!(Event::parse(format!(r#"{body},"data":{{}}}}"#).as_bytes()).is_err());
}

#[test]
fn broken_json_gives_a_position_and_no_content() {
    let cases = [
        ("{\n\"a\": segredo}", "is not JSON at line 2, column 6"),
        ("{\"a\":", "is cut short"),
        ("{} x", "column 4"),
        ("{1:2}", "column 2"),
    ];
    for (body, fault) in cases {
        let error = Event::parse(body.as_bytes()).unwrap_err();
        assert!(error.code() == Code::PayloadNotJson && error.message().contains(fault), "{error}");
    }
    assert!(Event::parse(b"{\"a\":\"\xe7\"}").unwrap_err().message().contains("not UTF-8 at byte 6"));
    assert!(lacre::parse_json::<u8>(b"{}").unwrap_err().message().contains("does not fit"));
}

#[test]
fn the_payload_is_canonical_and_keeps_its_numbers() {
    let object = r#"{ "z": [ {"b":1, "id":2}, [] ], "é": 1e400, "Z": "\u00e7\/\n\ud83d\udd12", "s": "\ud800", "object": 2.50, "id": 123456789012345678901234567890 }"#;
    assert_eq!(
        build(object).unwrap(),
        concat!(
            r#"{"id":"evt_1","object":"event","created_at":"2026-01-01T00:00:00Z","data":{"object":{"id":123456789012345678901234567890,"#,
            r#""object":2.50,"Z":"ç/\n🔒","s":"\ud800","z":[{"id":2,"b":1},[]],"é":1e400},"previous_attributes":{"a":null,"b":1}},"#,
            r#""livemode":true,"organization":"org_\"1","request":{"id":null},"type":"a.b"}"#
        )
    );
}

#[test]
fn a_payload_that_would_be_ambiguous_or_too_deep_is_not_built() {
    let nested =
        |levels: usize, open: &str, close: &str| format!("{{\"a\":{}1{}}}", open.repeat(levels), close.repeat(levels));
    assert!(build(&nested(61, "[", "]")).is_ok() && build(&nested(61, "{\"a\":", "}")).is_ok());
    for object in [&nested(62, "[", "]"), &nested(62, "{\"a\":", "}"), r#"{"a":1,"\u0061":2}"#, "[]", r#"{"\ud800":1}"#]
    {
        assert_eq!(build(object).unwrap_err().code(), Code::EnvelopeInvalid);
    }
}

#[test]
fn every_sample_is_an_event_of_its_struct() {
    assert_eq!(SAMPLES.len(), 39);
    for (name, sample) in SAMPLES {
        let event = Event::parse(sample.as_bytes()).unwrap();
        assert!(event.event_type == *name && !event.livemode);
        assert_eq!(
            matches!(event.resource().unwrap(), Resource::Other(_)),
            name.starts_with("organization.review"),
            "{name}"
        );
    }
}

#[test]
fn a_resource_of_a_new_shape_still_reads() {
    let changed = SAMPLES[0].1.replace(r#""amount":15990"#, r#""amount":"159.90""#);
    assert!(
        matches!(Event::parse(changed.as_bytes()).unwrap().resource(), Ok(Resource::Other(object)) if object["amount"] == "159.90")
    );
}

#[test]
fn a_string_ends_where_serde_json_says_at_any_length() {
    for (before, after) in (0..20).flat_map(|before| (0..20).map(move |after| (before, after))) {
        for middle in ["", "\"", "\\", "\\\"", "\n", "\u{1f}", "é"] {
            let text = format!("\"{}{middle}{}\"", "a".repeat(before), "b".repeat(after));
            let expected = serde_json::from_str::<String>(&text).ok().map(|_| text.clone());
            assert_eq!(lacre::canonical_json(&text).ok(), expected);
        }
    }
}

#[test]
fn escaping_a_letter_never_mends_a_stray_backslash() {
    let escaped = [r#""\€""#, r#""\\€""#, r#""\\\€""#].map(lacre::escape_non_ascii);
    assert_eq!(escaped, [r#""\?""#, r#""\\\u20ac""#, r#""\\\?""#]);
}
