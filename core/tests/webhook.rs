//! Keys, headers and the time window, beyond the shared vectors.

use std::time::{Duration, SystemTime};

use lacre::{Class, Code, Error, Format, Headers, Secret, UnixTime, Webhook};

const SECRET: &str = "whsec_c2VsbyBkZSBjZXJhIHZlcm1lbGhhIDE3ODk=";
const SEED: &str = "whsk_BwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwc=";
const NOW: UnixTime = UnixTime::from_seconds(1_800_000_000);

fn signature() -> String {
    Webhook::new(SECRET).unwrap().sign("id", NOW, "{}").unwrap()
}

fn verify(id: &str, timestamp: &str, signature: &str) -> Result<String, Error> {
    Webhook::new(SECRET)?
        .verify("{}", Headers::new(id, timestamp, signature), NOW)
        .map(|message| message.id().to_owned())
}

fn code<T>(result: Result<T, Error>) -> Option<Code> {
    result.err().map(|error| error.code())
}

#[test]
fn a_secret_means_the_same_however_it_was_pasted() {
    let spellings =
        ["'S'", " S\r\n", "\u{feff}S", "“S”", "`S`", "\"v1,S\"\n", "v1, \"S\"", "V1,S", "S\u{a0}", "\tS\u{200b}"];
    for spelling in
        spellings.map(|spelling| spelling.replace('S', SECRET)).into_iter().chain([SECRET.replace("whsec", "Whsec")])
    {
        assert_eq!(Webhook::new(&spelling).unwrap().sign("id", NOW, "{}").unwrap(), signature(), "{spelling:?}");
    }
}

#[test]
fn an_unset_variable_never_becomes_a_key() {
    for unset in ["null", "None", "undefined", " ", "whsec_null", "\"\"", "whpk_"] {
        assert_eq!(code(Webhook::new(unset)), Some(Code::SecretMissing), "{unset}");
    }
    for unset in ["null", "undefined", "\n"] {
        assert_eq!(code(Webhook::builder().format(Format::Raw).build([unset])), Some(Code::SecretMissing));
    }
    assert_eq!(code(Webhook::new(Secret::Bytes(b""))), Some(Code::SecretMissing));
}

#[test]
fn a_wrong_kind_of_secret_is_named_and_not_shown() {
    let twice = format!("whsec_{SECRET}");
    let two = format!("{SECRET},{SECRET}");
    let causes = [
        ("ch_live_abcd1234", "API key"),
        ("polar_whs_abcd12", "raw"),
        (&twice, "twice"),
        (&two, "list"),
        ("whsec_====", "base64"),
        ("whsk_abcd1234", "32-byte seed"),
        // The identity point, under which one signature fits every message.
        ("whpk_AQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=", "public key"),
        (
            "whsk_BwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBw==",
            "its own public key",
        ),
    ];
    for (secret, cause) in causes {
        let error = Webhook::new(secret).unwrap_err();
        assert_eq!((error.code(), error.code().class()), (Code::SecretInvalid, Class::Setup), "{secret}");
        assert!(error.message().contains(cause) && !error.to_string().contains(&secret[secret.len() - 6..]), "{error}");
    }
}

#[test]
fn a_public_key_cannot_be_a_raw_hmac_key() {
    let public = "whpk_WWwcerKLiSNLh3tZ1/jVdbLk/AulhFPV8t0HSssWvn8=";
    assert_eq!(code(Webhook::builder().format(Format::Raw).build([public])), Some(Code::SecretInvalid));
    assert_eq!(code(Webhook::new(Secret::Bytes(public.as_bytes()))), Some(Code::SecretInvalid));
}

#[test]
fn options_out_of_range_are_refused() {
    for tolerance in [f64::NAN, f64::INFINITY, -0.5] {
        let builder = lacre::Builder { tolerance: Some(tolerance), ..Default::default() };
        assert_eq!(code(builder.build([SECRET])), Some(Code::OptionInvalid));
    }
    for endpoint_id in ["", " ", "we.1"] {
        assert_eq!(code(Webhook::builder().endpoint_id(endpoint_id).build([SEED])), Some(Code::OptionInvalid));
    }
    assert_eq!(code(Webhook::builder().build([SECRET; 32])), None);
    assert_eq!(code(Webhook::builder().build([SECRET; 33])), Some(Code::OptionInvalid));
    assert_eq!("standard".parse(), Ok(Format::Standard));
    assert_eq!(code("hex".parse::<Format>()), Some(Code::OptionInvalid));
    for millis in [f64::NAN, -1.0, 1.8e15] {
        assert_eq!(code(UnixTime::try_from_millis(millis)), Some(Code::OptionInvalid));
    }
    assert_eq!(UnixTime::try_from_millis(1500.9).map(|time| (time.seconds(), time.millis())), Ok((1, 1500)));
}

#[test]
fn a_good_signature_survives_any_neighbour() {
    let good = signature();
    for header in ["junk,G", "v1,G", "v1,,G", "v9,abc,G", ",,G,,", "G,junk", "v1a,G", "x\tG", "v1, G"] {
        assert_eq!(code(verify("id", "1800000000", &header.replace('G', &good))), None, "{header}");
    }
}

#[test]
fn a_signature_has_one_spelling() {
    let good = signature();
    let spellings = [
        good.replace('=', ""),
        format!("{good}="),
        format!("{good}AAAA"),
        good.replace("v1,", "v1, "),
        good.replace("v1", "V1"),
    ];
    for spelling in spellings {
        assert_eq!(code(verify("id", "1800000000", &spelling)), Some(Code::SignatureMismatch), "{spelling}");
    }
}

#[test]
fn entries_of_every_kind_count_towards_the_limit() {
    for entry in ["x ", "v9,abc,", "v1, ", "new,abc "] {
        assert_eq!(code(verify("id", "1800000000", &(entry.repeat(31) + &signature()))), None, "{entry}");
        assert_eq!(
            code(verify("id", "1800000000", &(entry.repeat(32) + &signature()))),
            Some(Code::HeaderInvalid),
            "{entry}"
        );
    }
    assert_eq!(code(verify("id", "1800000000", &"x ".repeat(33))), Some(Code::HeaderInvalid));
}

#[test]
fn blank_space_around_a_header_is_not_part_of_it() {
    assert_eq!(verify(" id\t", " 1800000000\r\n", &format!(" {} ", signature())).unwrap(), "id");
}

#[test]
fn the_standard_names_win_and_repeats_are_joined() {
    let good = signature();
    let pairs = [
        ("SVIX-ID", "other"),
        ("Webhook-Id", " id"),
        ("svix-timestamp", "1800000000"),
        ("webhook-signature", "v1,x"),
        ("Webhook-Signature", &good),
    ];
    let headers = Headers::from_pairs(pairs.map(|(name, value)| (name, value.as_bytes())));
    let message = Webhook::new(SECRET).unwrap().verify("{}", headers, NOW).unwrap();
    assert_eq!((message.id(), message.sent_at(), message.body()), ("id", NOW, &b"{}"[..]));
    assert_eq!([b"Svix-Id".as_slice(), b"host"].map(Headers::known_name), [Some("svix-id"), None]);

    let webhook = Webhook::new(SECRET).unwrap();
    let joined = webhook.sign("a,b", NOW, "").unwrap();
    let pairs = [
        ("webhook-id", "a"),
        ("webhook-id", "b "),
        ("webhook-timestamp", "1800000000"),
        ("webhook-signature", &joined),
    ];
    assert_eq!(
        webhook.verify("", Headers::from_pairs(pairs.map(|(name, value)| (name, value.as_bytes()))), NOW).unwrap().id(),
        "a,b"
    );
}

#[test]
fn errors_name_the_header_and_the_gap() {
    let message = |id, timestamp, signature| verify(id, timestamp, signature).unwrap_err().to_string();
    assert!(message("", "1", "x").starts_with("header_missing: the request has no webhook-id"));
    assert!(message("id", "-1", "x").starts_with("header_invalid: webhook-timestamp"));
    assert!(message("id", "1799999000", "x").contains("1000 s in the past"));
    assert!(message("id", "1800000000000", "x").contains("milliseconds"));
    assert!(message("id", "1790000000000", "x").contains("milliseconds"));
    assert!(!message("id", "1800001000", "x").contains("milliseconds"));
    assert!(!message("id", "3000000000000", "x").contains("milliseconds"));
    assert!(message("id", &"9".repeat(400), "x").starts_with("timestamp_too_new"));
    let not_text = Headers::new(&b"\xff"[..], b"1", b"x");
    assert_eq!(code(Webhook::new(SECRET).unwrap().verify("", not_text, NOW)), Some(Code::HeaderInvalid));
}

#[test]
fn an_id_that_a_header_would_change_is_not_signed() {
    for id in ["", " id", "id\n", "a\r\nb: c"] {
        assert_eq!(code(Webhook::new(SECRET).unwrap().sign(id, NOW, "")), Some(Code::OptionInvalid), "{id:?}");
    }
}

#[test]
fn a_challenge_needs_text_and_a_key_that_has_one() {
    assert_eq!(code(Webhook::new(SECRET).unwrap().challenge_response(" ")), Some(Code::HeaderMissing));
    assert_eq!(code(Webhook::new(SEED).unwrap().challenge_response("abc")), Some(Code::OptionInvalid));
}

#[test]
fn tolerance_takes_a_duration_and_the_clock_a_system_time() {
    let webhook = Webhook::builder().tolerance(Duration::from_secs(10)).build([SECRET]).unwrap();
    let headers = webhook.headers("id", NOW, "").unwrap();
    let at = |millis: u64| SystemTime::UNIX_EPOCH + Duration::from_millis(NOW.millis() + millis);
    assert_eq!(code(webhook.verify("", &headers, at(10_999))), None);
    assert_eq!(code(webhook.verify("", &headers, at(11_000))), Some(Code::TimestampTooOld));
}

#[test]
fn debug_shows_no_key_and_no_payload() {
    let webhook = Webhook::new(SECRET).unwrap();
    let body = lacre::catalogue::SAMPLES[0].1;
    let headers = webhook.headers("evt_sample", NOW, body).unwrap();
    let message = webhook.verify(body, &headers, NOW).unwrap();
    let shown = format!("{webhook:?} {message:?} {:?}", message.event().unwrap());
    assert_eq!(
        shown,
        r#"Webhook { tolerance: 300, .. } Verified { id: "evt_sample", sent_at: UnixTime { millis: 1800000000000 }, .. } Event { id: "evt_sample", type: "charge.failed", .. }"#
    );
    assert!(!message.json::<Vec<u8>>().unwrap_err().to_string().contains("evt_"));
}

#[test]
fn a_signature_cannot_be_spliced_onto_the_tail_of_its_body() {
    let webhook = Webhook::new(SECRET).unwrap();
    let signature = webhook.sign("id", NOW, r#"{"note":"a.1800000001.paid"}"#).unwrap();
    let spliced = Headers::new(r#"id.1800000000.{"note":"a"#, "1800000001", &signature);
    assert_eq!(code(webhook.verify(r#"paid"}"#, spliced, NOW)), Some(Code::HeaderInvalid));
    for id in ["id.1800000000", "id.01800000000.x"] {
        assert_eq!(code(webhook.sign(id, NOW, "{}")), Some(Code::OptionInvalid));
    }
}

#[test]
fn other_ids_with_dots_sign_and_verify() {
    let webhook = Webhook::new(SECRET).unwrap();
    for id in ["order.42.paid", "1800000000.1", "a.1800000000123.b", "."] {
        assert_eq!(verify(id, "1800000000", &webhook.sign(id, NOW, "{}").unwrap()), Ok(id.into()));
    }
    // Another sender may end an id with a time, and that splices only a body which starts with one.
    assert_eq!(code(verify("id.1800000000", "1800000000", &signature())), Some(Code::SignatureMismatch));
}
