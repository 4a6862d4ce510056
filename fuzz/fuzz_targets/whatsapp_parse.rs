//! No body makes `parse` panic, and every update that it gives survives being stored and read back.

#![no_main]

use trilha::whatsapp::{Change, Message, Status, Update, parse};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    check(data);
    // The same bytes where Meta puts a change's value and a message, which is where the logic is.
    let start = br#"{"entry":[{"changes":[{"field":"messages","value":"#;
    check(&[start, data, b"}]}]}"].concat());
    check(&[start, &br#"{"messages":["#[..], data, b"]}}]}]}"].concat());
});

fn check(body: &[u8]) {
    for update in parse(body).unwrap_or_default() {
        match update {
            Update::Message(message) => {
                let stored = serde_json::to_vec(&message).unwrap();
                let read: Message = serde_json::from_slice(&stored).unwrap();
                assert!(!read.id.is_empty());
                assert_eq!((read.text, read.at), (message.text, message.at));
            }
            Update::Status(status) => {
                let stored = serde_json::to_vec(&status).unwrap();
                let read: Status = serde_json::from_slice(&stored).unwrap();
                assert_eq!((read.id, read.errors), (status.id, status.errors));
            }
            Update::Change(change) => {
                let stored = serde_json::to_vec(&change).unwrap();
                let read: Change = serde_json::from_slice(&stored).unwrap();
                assert_eq!(read.value.get(), change.value.get());
            }
        }
    }
}
