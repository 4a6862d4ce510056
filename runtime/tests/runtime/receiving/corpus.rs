//! The 74 bodies of pywa's test data (github.com/david-lev/pywa, `tests/data/updates`), one file
//! each, in a folder for each of its groups.

use std::path::Path;

use serde_json::{Value, json};
use trilha::whatsapp::{Update, parse};

/// Where in Meta's item a file's text and target are. This follows from the file's name alone.
fn places(group: &str, name: &str) -> (&'static str, &'static str, &'static str) {
    let quoted = "/context/id";
    match (group, name) {
        ("callback_button", "button") => ("interactive", "/interactive/button_reply/title", quoted),
        ("callback_button", _) => ("button", "/button/text", quoted),
        ("callback_selection", _) => ("interactive", "/interactive/list_reply/title", quoted),
        ("call_permission_update" | "flow_completion", _) | (_, "interactive_message_with_err") => {
            ("interactive", "/none", quoted)
        }
        ("deleted_message", _) => ("revoke", "/none", "/revoke/original_message_id"),
        ("edited_message", _) => (
            "edit",
            "/edit/message/image/caption",
            "/edit/original_message_id",
        ),
        ("system", _) => ("system", "/system/body", quoted),
        (_, "animated_sticker" | "static_sticker") => ("sticker", "/none", quoted),
        (_, "audio" | "voice") => ("audio", "/none", quoted),
        (_, "chosen_location" | "current_location") => ("location", "/location", quoted),
        (_, "contacts") => ("contacts", "/none", quoted),
        (_, "document") => ("document", "/document/caption", quoted),
        (_, "image" | "media_with_url") => ("image", "/image/caption", quoted),
        (_, "video") => ("video", "/video/caption", quoted),
        (_, "order") => ("order", "/order/text", quoted),
        (_, "unsupported" | "unsupported_with_type") => ("unsupported", "/none", quoted),
        _ if name.contains("reaction") => ("reaction", "/reaction/emoji", "/reaction/message_id"),
        _ => ("text", "/text/body", quoted),
    }
}

fn check(group: &str, name: &str, bytes: &[u8]) {
    let body: Value = serde_json::from_slice(bytes).unwrap();
    let change = &body["entry"][0]["changes"][0];
    let value = &change["value"];
    let number = value["metadata"]["phone_number_id"]
        .as_str()
        .unwrap_or_default();
    let seconds = |item: &Value| item["timestamp"].as_str().unwrap().parse::<i64>().unwrap();
    let [update] = parse(bytes).unwrap().try_into().unwrap();
    assert_eq!(update.phone_number_id(), number);
    match update {
        Update::Message(message) => {
            let (item, (kind, text, target)) = (&value["messages"][0], places(group, name));
            let text = match item.pointer(text) {
                Some(Value::String(text)) => text.clone(),
                Some(place) => format!("{},{}", place["latitude"], place["longitude"]),
                None => String::new(),
            };
            let file = item.pointer("/edit/message/image").unwrap_or(&item[kind]);
            let media = message.media.map(|it| (it.id, it.mime_type));
            let has_media = file
                .get("mime_type")
                .map(|mime_type| (&file["id"], mime_type));
            let name = value.pointer("/contacts/0/profile/name");
            assert_eq!((&message.kind[..], message.text), (kind, text));
            assert_eq!(
                json!([
                    message.id,
                    message.from,
                    message.name,
                    message.reply_to,
                    media
                ]),
                json!([
                    item["id"],
                    item["from"],
                    name,
                    item.pointer(target),
                    has_media
                ])
            );
            assert_eq!(message.at.unwrap().as_second(), seconds(item));
            assert_eq!(
                &serde_json::from_str::<Value>(message.raw.get()).unwrap(),
                item
            );
        }
        Update::Status(status) => {
            let item = &value["statuses"][0];
            assert_eq!(group, "message_status");
            assert_eq!(
                json!([
                    status.id,
                    status.status,
                    status.recipient,
                    status.participant
                ]),
                json!([
                    item["id"],
                    item["status"],
                    item["recipient_id"],
                    item["recipient_participant_id"]
                ])
            );
            assert_eq!(status.at.unwrap().as_second(), seconds(item));
            assert_eq!(status.error().is_some(), name == "failed");
        }
        Update::Change(read) => {
            assert_ne!(read.field, "messages");
            assert_eq!(change["field"], read.field);
            assert_eq!(
                &serde_json::from_str::<Value>(read.value.get()).unwrap(),
                value
            );
        }
    }
}

#[test]
#[ignore = "needs pywa's payloads: set WHATSAPP_PAYLOADS to their folder, and pass --include-ignored"]
fn real_whatsapp_payloads_parse_to_the_right_kind_and_fields() {
    let folder = std::env::var("WHATSAPP_PAYLOADS").expect("WHATSAPP_PAYLOADS names a folder");
    let children = |path: &Path| path.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let stem = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let mut count = 0;
    for group in children(folder.as_ref()).filter(|path| path.is_dir()) {
        for file in children(&group) {
            println!("{}", file.display());
            check(&stem(&group), &stem(&file), &std::fs::read(&file).unwrap());
            count += 1;
        }
    }
    assert_eq!(count, 74);
}
