//! Each mistake is named.

use lacre::{Cause, Format, Headers, SavedRequest, Secret, UnixTime, Webhook};

const SECRET: &str = "whsec_c2VsbyBkZSBjZXJhIHZlcm1lbGhhIDE3ODk=";
const NOW: UnixTime = UnixTime::from_seconds(1_800_000_000);

fn cause(signer: &Webhook, signed: impl AsRef<[u8]>, receiver: &Webhook, received: impl AsRef<[u8]>) -> Cause {
    receiver.diagnose(received.as_ref(), &signer.headers("id", NOW, signed).unwrap(), NOW).cause
}

#[test]
fn a_changed_body_is_traced_to_its_change() {
    let webhook = Webhook::new(SECRET).unwrap();
    let compact = r#"{"id":"a \" \\","a":[1,{}],"b":"ação 🔒 \\u00e7"}"#;
    let pretty = "{\n  \"id\": \"a \\\" \\\\\",\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": \"ação 🔒 \\\\u00e7\"\n}";
    let python = r#"{"id": "a \" \\", "a": [1, {}], "b": "a\u00e7\u00e3o \ud83d\udd12 \\u00e7"}"#;
    let sorted = r#"{"a":[1,{}],"b":"ação 🔒 \\u00e7","id":"a \" \\"}"#;
    let changes = [
        ("{}", "{}", Cause::None),
        ("{}", "{}\n", Cause::NewlineAdded),
        ("{}\n", "{}\n\n", Cause::NewlineAdded),
        ("{}\n", "{}\n\r\n", Cause::NewlineAdded),
        ("{}", "{}\n\n", Cause::NewlineAdded),
        ("{}\n", "{}", Cause::NewlineLost),
        ("{}\r\n", "{}", Cause::NewlineLost),
        ("{\n}", "{\r\n}", Cause::LineEndings),
        ("{\r\n}", "{\n}", Cause::LineEndings),
        ("\u{feff}{}", "{}", Cause::BomStripped),
        ("{}", "\u{feff}{}", Cause::BomAdded),
        ("\"ação\"", "\"aÃ§Ã£o\"", Cause::WrongCharset),
        ("\"É\"", "\"Ã‰\"", Cause::WrongCharset),
        (compact, pretty, Cause::BodyReserialized),
        (pretty, compact, Cause::BodyReserialized),
        (&format!("{pretty}\n"), compact, Cause::BodyReserialized),
        (compact, python, Cause::BodyReserialized),
        (pretty, python, Cause::BodyReserialized),
        (python, compact, Cause::BodyReserialized),
        (compact, sorted, Cause::BodyReserialized),
        (r#"{"amount":1}"#, r#"{"amount":2}"#, Cause::Unknown),
    ];
    for (signed, received, expected) in changes {
        assert_eq!(cause(&webhook, signed, &webhook, received), expected, "{signed:?} as {received:?}");
    }
    assert_eq!(cause(&webhook, "ç", &webhook, b"\xe7"), Cause::WrongCharset);
}

#[test]
fn a_misread_secret_is_traced_to_its_reading() {
    let standard = |secret: &str| Webhook::new(secret).unwrap();
    let raw = |secret: &str| Webhook::builder().format(Format::Raw).build([secret]).unwrap();
    let encoded_again = "whsec_YzJWc2J5QmtaU0JqWlhKaElIWmxjbTFsYkdoaElERTNPRGs9";
    let readings = [
        (raw(SECRET), standard(SECRET), Cause::SecretUsedAsText),
        (raw(&SECRET[6..]), standard(SECRET), Cause::SecretUsedAsText),
        (standard(SECRET), raw(SECRET), Cause::SecretNotDecoded),
        (standard(SECRET), Webhook::new(Secret::Bytes(SECRET.as_bytes())).unwrap(), Cause::SecretNotDecoded),
        (standard(SECRET), standard(encoded_again), Cause::SecretDecodedTwice),
        (raw("abc"), raw("abc\n"), Cause::SecretPadded),
        (standard(SECRET), standard("whsk_BwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwc="), Cause::WrongKeyKind),
        (standard(SECRET), standard("whsec_b3V0cm8gc2VncmVkbw=="), Cause::Unknown),
    ];
    for (signer, receiver, expected) in readings {
        assert_eq!(cause(&signer, "{}", &receiver, "{}"), expected);
    }
}

#[test]
fn time_and_headers_are_explained_too() {
    let webhook = Webhook::new(SECRET).unwrap();
    let old = webhook.headers("id", UnixTime::from_seconds(NOW.seconds() - 900), "{}").unwrap();
    assert!(webhook.diagnose(b"{}", &old, NOW).to_string().starts_with(
        "clock_skew: The signature matches, but this is clock skew or an old request: webhook-timestamp is 900 s"
    ));
    assert!(webhook.diagnose(b"{}\n", &old, NOW).message.contains("after signing. Also, webhook-timestamp is 900 s"));
    assert_eq!(webhook.diagnose(b"{}", Headers::default(), NOW).cause, Cause::BadHeaders);
}

#[test]
fn a_wrapped_body_is_not_blamed_on_the_secret() {
    let webhook = Webhook::new(SECRET).unwrap();
    let signed = r#"{"a":"é \"1\" & 🔒"}"#;
    let as_json = |text: &str| serde_json::to_string(text).unwrap();
    let each_byte = |spell: fn(u8) -> String, gap: &str| signed.bytes().map(spell).collect::<Vec<_>>().join(gap);
    let base64 = "eyJhIjoiw6kgXCIxXCIgJiDwn5SSIn0=";
    let wrappings = [
        (as_json(signed), Cause::BodyQuoted),
        (as_json(&as_json(signed)) + "\n", Cause::BodyQuoted),
        (format!("'{signed}'"), Cause::BodyQuoted),
        (r#"{\"a\":\"\u00e9 \\\"1\\\" & \ud83d\udd12\"}"#.into(), Cause::BodyQuoted),
        (r#"b'{"a":"\xc3\xa9 \\"1\\" & \xf0\x9f\x94\x92"}'"#.into(), Cause::BodyQuoted),
        (each_byte(|byte| format!("\\{byte:03o}"), ""), Cause::BodyQuoted),
        (format!("\"{}\"", signed.replace('"', "\"\"")), Cause::BodyQuoted),
        (signed.replace('&', "&amp;").replace('"', "&quot;"), Cause::BodyQuoted),
        (format!(r#"{{"body":"{base64}","isBase64Encoded":true}}"#), Cause::BodyQuoted),
        (format!("{base64}\n"), Cause::BodyEncoded),
        (format!("\\x{}", each_byte(|byte| format!("{byte:02x}"), "")), Cause::BodyEncoded),
        (format!("<Buffer {}>", each_byte(|byte| format!("{byte:02x}"), " ")), Cause::BodyEncoded),
        (format!(r#"{{"type":"Buffer","data":[{}]}}"#, each_byte(|byte| byte.to_string(), ",")), Cause::BodyEncoded),
        (format!("payload={}", each_byte(|byte| format!("%{byte:02X}"), "")), Cause::BodyEncoded),
        (format!("{:x}\r\n{signed}\r\n0\r\n\r\n", signed.len()), Cause::BodyChunked),
        (signed[..10].into(), Cause::BodyTruncated),
        (String::new(), Cause::BodyTruncated),
        ("{'a': 'é \"1\" & 🔒'}".into(), Cause::BodyNotJson),
        (signed.replace('"', ""), Cause::BodyNotJson),
        ("[object Object]".into(), Cause::BodyNotJson),
        (signed.replace('1', "2"), Cause::Unknown),
        ("some text".into(), Cause::Unknown),
        (format!("|{signed}|"), Cause::Unknown),
    ];
    for (received, expected) in wrappings {
        assert_eq!(cause(&webhook, signed, &webhook, &received), expected, "{received}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{signed}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(cause(&webhook, signed, &webhook, utf16), Cause::WrongCharset);
    assert_eq!(cause(&webhook, signed, &webhook, &signed.as_bytes()[..7]), Cause::BodyTruncated);
    assert_eq!(cause(&webhook, signed, &webhook, b"\x1f\x8b\x08\0\0\0"), Cause::BodyCompressed);
}

#[test]
fn a_body_is_held_against_its_content_length() {
    let webhook = Webhook::new(SECRET).unwrap();
    let headers = webhook.headers("id", NOW, "some text").unwrap();
    let diagnose = |body: &str| webhook.diagnose_with_length(body.as_bytes(), Some(9), &(&headers).into(), NOW);
    assert!(diagnose("some").to_string().ends_with("It has 4 bytes, and its Content-Length is 9."));
    assert_eq!([diagnose("some text").cause, diagnose("some test").cause], [Cause::None, Cause::Unknown]);
}

const VALUES: [&str; 3] = ["evt_1", "1800000000", "v1,a/b+c= v1,d="];

fn read(pasted: &str) -> Result<([String; 3], String), String> {
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    let pasted = pasted.replace("ID!", VALUES[0]).replace("TIME!", VALUES[1]).replace("SIG!", VALUES[2]);
    let request = SavedRequest::parse(pasted.as_bytes()).map_err(|error| error.to_string())?;
    Ok((request.values.map(text), text(request.body)))
}

#[test]
fn headers_are_read_however_they_were_printed() {
    let pastes = [
        "POST /hooks?webhook-id=7\nWebhook-Id: ID!\nX-Webhook-Id: 8\nwebhook-timestamp:TIME!\nwebhook-signature: SIG!",
        "webhook-id: ID!\nwebhook-timestamp: TIME!\nwebhook-signature: v1,a/b+c=\nwebhook-signature: v1,d=\n",
        "webhook-id: ID!\n\nwebhook-timestamp: TIME!\n\nwebhook-signature: SIG!\n",
        "svix-id\tID!\r\nsvix-timestamp\tTIME!\r\nsvix-signature\tSIG!\r\n",
        "webhook-id:\nID!\nwebhook-timestamp\nTIME!\nwebhook-signature\nSIG!",
        "> webhook-id: ID!\n> webhook-timestamp: TIME!\n> webhook-signature: SIG!\n>",
        "| webhook-id | ID! |\n| webhook-timestamp | TIME! |\n| webhook-signature | SIG! |",
        r#"{"webhook-id":"ID!","webhook-timestamp":TIME!,"webhook-signature":"v1,a\/b\u002Bc= v1,d="}"#,
        r#""{\"webhook-id\":\"ID!\",\"webhook-timestamp\":\"TIME!\",\"webhook-signature\":\"v1,a\\/b+c= v1,d=\"}""#,
        "{\n \"Webhook-Id\": [\n  \"ID!\"\n ],\n \"Webhook-Timestamp\": [\"TIME!\"],\n \"Webhook-Signature\": [\"v1,a/b+c=\", \"v1,d=\"]}",
        r#"[{"name": "webhook-id", "value": "ID!"}, {"name":"webhook-timestamp","value":"TIME!"}, {"name":"webhook-signature","value":"SIG!"}]"#,
        "Headers({'webhook-id': 'ID!', 'webhook-timestamp': 'TIME!', 'webhook-signature': 'SIG!', 'host': 'a'})",
        "[(b'webhook-id', b'ID!'), (b'webhook-timestamp', b'TIME!'), (b'webhook-signature', b'SIG!')]",
        "{'HTTP_WEBHOOK_ID': 'ID!', 'HTTP_WEBHOOK_TIMESTAMP': 'TIME!', 'HTTP_WEBHOOK_SIGNATURE': 'SIG!'}",
        "{“webhook-id” => “ID!”, “webhook-timestamp” => “TIME!”, “webhook-signature” =>\u{a0}“SIG!”}",
        "[webhook-id] => ID!\n[webhook-timestamp] => TIME!\n[webhook-signature] => SIG!\n",
        "map[Webhook-Id:[ID!] Webhook-Signature:[SIG!] Webhook-Timestamp:[TIME!]]",
        "{webhook-id=ID!, webhook-timestamp=TIME!, webhook-signature=SIG!}",
        r#""webhook-id: ID!" "webhook-timestamp: TIME!" "webhook-signature: SIG!""#,
        &format!("Cookie: {}\nwebhook-id: ID!\nwebhook-timestamp: TIME!\nwebhook-signature: SIG!", "a".repeat(60_000)),
        "-H 'webhook-id: ID!' \\\n  -H \"webhook-timestamp: TIME!\" --header 'webhook-signature: SIG!'",
    ];
    for pasted in pastes {
        assert_eq!(read(pasted), Ok((VALUES.map(String::from), String::new())), "{pasted}");
    }
}

#[test]
fn a_body_is_taken_out_of_its_capture() {
    let flags = r#"-H 'webhook-id: ID!' -H "webhook-timestamp: TIME!" --header 'webhook-signature: SIG!'"#;
    let lines = "webhook-id: ID!\r\nwebhook-timestamp: TIME!\r\nwebhook-signature: SIG!\r\n";
    let object = r#"{"webhook-id":"ID!","webhook-timestamp":"TIME!","webhook-signature":"SIG!"}"#;
    let captures = [
        format!("POST /hooks\r\n{lines}\r\n{{\"a\":\"d'é\"}}"),
        serde_json::to_string(&format!("POST / HTTP/1.1\r\n{lines}\r\n{{\"a\":\"d'é\"}}")).unwrap(),
        format!("{object}\n\n{{\"a\":\"d'é\"}}"),
        format!(r#"curl -X POST 'http://a/' {flags} -d '{{"a":"d'\''é"}}'"#),
        format!("$ curl http://a/ {flags} \\\r\n  --data-raw $'{{\"a\":\"d\\'\\u00e9\"}}'\n"),
        format!(r#"curl.exe ^"http://a/^" {flags} --data-binary ^"^{{^\^"a^\^":^\^"d'é^\^"^}}^""#),
        format!(r#"{{"headers":{object},"multiValueHeaders":{{"webhook-id":["ID!"]}},"body":"{{\"a\":\"d'é\"}}"}}"#),
        format!(r#"{{"body":"eyJhIjoiZCfDqSJ9","isBase64Encoded":true,"headers":{object}}}"#),
    ];
    for capture in captures {
        assert_eq!(read(&capture), Ok((VALUES.map(String::from), r#"{"a":"d'é"}"#.into())), "{capture}");
    }
}

#[test]
fn a_header_on_its_own_line_is_read_whole() {
    let request =
        SavedRequest::parse(b"webhook-id: a b,c;d\nwebhook-timestamp: 1800000000\nwebhook-signature: v1,AA").unwrap();
    assert_eq!(request.values[0], b"a b,c;d");
    assert_eq!(request.headers().timestamp(), Ok(NOW));
}

#[test]
fn a_curl_command_is_split_as_a_shell_would() {
    let (values, body) = read(r"curl -H   'webhook-id: ID!' -d   $'2^8\t'").unwrap();
    assert_eq!([&values[0], &body], [VALUES[0], "2^8\t"]);
}

fn body_after(header: &str, saved: &str) -> Result<String, String> {
    read(&format!("webhook-id: ID!\n{header}\n\n{saved}")).map(|(_, body)| body)
}

#[test]
fn chunks_are_joined_unless_they_already_were() {
    let [header, chunks] = ["Transfer-Encoding: Chunked", "1\r\n{\r\n1\r\n}\r\n0\r\n\r\n"];
    assert_eq!([chunks, "{}"].map(|saved| body_after(header, saved).unwrap()), ["{}", "{}"]);
    assert_eq!(body_after("Host: a", chunks).unwrap(), chunks);
    assert!(body_after(header, "9\r\n{}").unwrap_err().contains("cut short"));
}

#[test]
fn content_length_undoes_what_saving_did_to_a_body() {
    for (saved, sent) in [("a\nb\n", "a\nb"), ("a\r\nb", "a\nb"), ("a\nb", "a\r\nb"), ("a b \nc ", "a b\nc")] {
        assert_eq!(body_after(&format!("Content-Length: {}", sent.len()), saved).unwrap(), sent);
    }
    assert_eq!(body_after("Content-Length: 1", "abc").unwrap(), "abc");
}

#[test]
fn a_paste_that_cannot_be_read_is_not_called_a_missing_header() {
    let pastes = [
        (" \n", "empty"),
        ("ID! TIME! SIG!", "no webhook header can be made out"),
        (r#"{"id":"evt_1"}"#, "no webhook header can be made out"),
        (":path /hooks", "no webhook header can be made out"),
        ("webhook-id,webhook-timestamp,webhook-signature", "the value of webhook-id"),
        ("webhook-id: a\nwebhook-id: b", "twice"),
    ];
    for (pasted, why) in pastes {
        assert!(read(pasted).is_err_and(|error| error.contains(why)), "{pasted}");
    }
    let without_id = read("Host: a\nwebhook-id:\nwebhook-timestamp: TIME!\nwebhook-signature: SIG!").unwrap();
    assert_eq!(without_id.0, ["", VALUES[1], VALUES[2]]);
}

proptest::proptest! {
    #[test]
    fn no_text_makes_the_reader_or_the_diagnosis_panic(text in r#"(curl |webhook-id|-H|-d|[ "'\\$\n:,%=\[\]{}^&;]|[uxb0-9]|é){0,40}"#) {
        let webhook = Webhook::new(SECRET).unwrap();
        _ = SavedRequest::parse(text.as_bytes());
        proptest::prop_assert_ne!(cause(&webhook, "signed", &webhook, &text), Cause::None);
    }
}
