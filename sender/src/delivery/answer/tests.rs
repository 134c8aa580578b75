use proptest::prelude::*;

use super::*;

/// The status, the body, and what becomes of the connection.
fn read(bytes: &[u8], piece: usize) -> Result<(Option<u16>, String, &'static str), String> {
    let (mut answer, mut is_over) = (Answer::default(), false);
    for piece in bytes.chunks(piece) {
        answer.received.extend(piece);
        is_over = answer.advance()?;
    }
    let fate = [["waits", "waits"], ["closed", "kept"]][is_over as usize][answer.leaves_connection_usable() as usize];
    Ok((answer.status, String::from_utf8_lossy(&answer.body).into_owned(), fate))
}

#[test]
fn a_connection_is_kept_only_where_the_answers_end_is_certain() {
    const CHUNKED: &str = "HTTP/1.1 200 OK|Transfer-Encoding: Chunked||";
    let cases = [
        ("HTTP/1.1 200 OK|Content-Length: 2||ok", 200, "ok", "kept"),
        ("HTTP/1.1 200|content-length : 0||", 200, "", "kept"),
        ("|HTTP/1.1 200 OK\nX: a\n b\nnot a header\nContent-Length: 2\n\nok", 200, "ok", "kept"),
        ("HTTP/1.1 204 No Content||", 204, "", "kept"),
        ("HTTP/1.1 100 Continue||HTTP/1.1 103 Hints|Link: a||HTTP/1.1 500 No|Content-Length: 1||x", 500, "x", "kept"),
        (&format!("{CHUNKED}2|ok|A;note=1|0123456789|0||"), 200, "ok0123456789", "kept"),
        (&format!("{CHUNKED}2|ok|0|Trailer: 1||"), 200, "ok", "closed"),
        (&format!("{CHUNKED}2|okay|0||"), 200, "ok", "closed"),
        (&format!("{CHUNKED}two|ok|"), 200, "", "closed"),
        (&format!("{CHUNKED}2;{}", "x".repeat(300)), 200, "", "closed"),
        (&format!("{CHUNKED}2|ok|"), 200, "ok", "waits"),
        ("HTTP/1.1 200 OK|Content-Length: 9|Transfer-Encoding: chunked||1|x|0||", 200, "x", "closed"),
        ("HTTP/1.1 200 OK|Content-Length: 1|Content-Length: 2||x", 200, "x", "closed"),
        ("HTTP/1.1 200 OK|Content-Length: two||", 200, "", "closed"),
        ("HTTP/1.1 500 No|Content-Length: 0||HTTP/1.1 200 OK|Content-Length: 0||", 500, "", "closed"),
        ("HTTP/1.1 200 OK|Connection: keep-alive, Close|Content-Length: 0||", 200, "", "closed"),
        ("HTTP/1.0 200 OK|Content-Length: 0||", 200, "", "closed"),
        ("HTTP/1.1 101 Switching||", 101, "", "closed"),
        ("HTTP/1.1 200 OK|Content-Length: 3||ok", 200, "ok", "waits"),
        ("HTTP/1.1 200 OK||until closed", 200, "until closed", "waits"),
        ("HTTP/1.1 200 OK|Content-Length: 1|Transfer-Encoding: gzip||xy", 200, "xy", "waits"),
    ];
    for (text, status, body, fate) in cases {
        let bytes = text.replace('|', "\r\n");
        for piece in 1..=bytes.len() {
            assert_eq!(read(bytes.as_bytes(), piece), Ok((Some(status), body.into(), fate)), "{text} by {piece}");
        }
    }
}

#[test]
fn what_is_not_http_or_has_no_end_is_refused() {
    assert!(read(b"SSH-2.0-OpenSSH\r\n", 100).unwrap_err().contains("not HTTP/1.1"));
    for endless in ["HTTP/1.1 200 OK\r\nX: ".to_owned() + &"x".repeat(MAX_BYTES), "HTTP/1.1 100 \n\n".repeat(5000)] {
        assert!(read(endless.as_bytes(), 1).unwrap_err().contains("past 64 KiB"));
    }
}

#[test]
fn long_headers_within_the_limit_are_read() {
    let long = format!("HTTP/1.1 204 OK\r\nSet-Cookie: {}\r\n\r\n", "x".repeat(65_000));
    assert_eq!(read(long.as_bytes(), 1400), Ok((Some(204), String::new(), "kept")));
}

#[test]
fn a_long_body_is_cut() {
    let long = format!("HTTP/1.1 200 OK\r\nContent-Length: 9000\r\n\r\n{}", "x".repeat(5000));
    assert_eq!(read(long.as_bytes(), 700), Ok((Some(200), "x".repeat(KEPT_RESPONSE_BYTES), "closed")));
}

proptest! {
    #[test]
    fn how_the_bytes_are_split_changes_nothing(
        parts in prop::collection::vec(prop::sample::select(&[
            "HTTP/1.1 200 OK\r\n", "HTTP/1.1 100 \r\n", "Content-Length: 3\r\n", "Transfer-Encoding: chunked\r\n",
            "\r\n", "\r\n", "\n", "3\r\n", "0\r\n", "abc", " ", ":",
        ][..]), 0..12),
        piece in 1..9_usize,
    ) {
        let bytes = format!("HTTP/1.1 200 OK\r\n{}", parts.concat());
        if let Ok(whole) = read(bytes.as_bytes(), usize::MAX) {
            prop_assert_eq!(read(bytes.as_bytes(), piece), Ok(whole));
        }
    }
}
