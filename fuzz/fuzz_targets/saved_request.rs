//! Any file is read or refused, and a body saved with its length comes back whole.

#![no_main]

use lacre::SavedRequest;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    _ = SavedRequest::parse(file);
    let head = format!("POST / HTTP/1.1\nContent-Length: {}\n\n", file.len());
    assert_eq!(SavedRequest::parse(&[head.as_bytes(), file, b"\n"].concat()).unwrap().body, file);
});
