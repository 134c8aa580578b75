//! A body that an inbox takes comes back unchanged, and no filter or answer makes it panic or write bad JSON.

#![no_main]

use lacre::UnixTime;
use lacre::inbox::{self, Arrival, Entry, MemoryInbox, Operation};
use lacre::receive::MemoryClaims;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (mut memory, mut claims) = (MemoryInbox::default(), MemoryClaims::new(None, 1.0).unwrap());
    let mut ask = |operation, input: &str| {
        lacre::check_json(input.as_bytes()).unwrap();
        memory.run(&mut claims, operation, input, UnixTime::from_seconds(1))
    };
    for (id, envelope) in [("a", true), ("b", false)] {
        let arrival =
            Arrival { namespace: "n", id, body: text.as_bytes(), envelope, type_field: None, is_signed: true };
        let Ok(row) = arrival.row() else { continue };
        assert_eq!(ask(Operation::Store, &format!("[{row}]")), inbox::queued_line("n", id));
        let answer = ask(Operation::List, &inbox::input("list", "n", "{}").unwrap());
        assert_eq!(Entry::read(&answer).next().unwrap().body.as_deref(), Some(text));
    }
    for name in ["list", "retry", "erase", "latest", "forget", "watch"] {
        if let Ok(input) = inbox::input(name, "n", text) {
            ask(name.parse().unwrap(), &input);
        }
        lacre::check_json(inbox::output(name, text).unwrap().as_bytes()).unwrap();
    }
});
