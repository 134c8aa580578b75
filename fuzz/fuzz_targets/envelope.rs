//! The envelope check and each respelling agree with serde_json, and diagnosis never panics.

#![no_main]

use lacre::{Code, Event, UnixTime, Webhook};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let text = lacre::json_text(body).unwrap_or("not json");
    let is_json = serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    let event = Event::parse(body);
    assert_eq!(event.as_ref().err().map(|error| error.code()) != Some(Code::PayloadNotJson), is_json || body.is_empty());

    let value = serde_json::from_str::<Value>(text).ok();
    if let (Ok(event), Some(value)) = (event, &value) {
        assert!(value["id"] == *event.id && value["type"] == *event.event_type && value["livemode"] == event.livemode);
        assert_eq!(event.object::<Value>().unwrap(), value["data"]["object"]);
    }
    if let Ok(canonical) = lacre::canonical_json(text) {
        assert!(is_json && lacre::canonical_json(&canonical).as_ref() == Ok(&canonical));
        assert_eq!(serde_json::from_str::<Value>(&canonical).ok(), value);
    }
    let latin1: String = lacre::latin1_json(text).into_iter().map(char::from).collect();
    for narrow in [latin1, lacre::escape_non_ascii(text)] {
        assert_eq!(serde_json::from_str::<serde::de::IgnoredAny>(&narrow).is_ok(), is_json);
        assert!(value.is_none() || serde_json::from_str::<Value>(&narrow).ok() == value);
    }
    let (webhook, now) = (Webhook::new("whsec_c2VsbyBkZSBjZXJh").unwrap(), UnixTime::from_seconds(1));
    webhook.diagnose(body, &webhook.headers("id", now, "other").unwrap(), now);
});
