//! Flattens a webhook's body into updates.

use std::collections::HashMap;

use super::{Change, Contact, Fault, Location, Media, Message, Status, Update};
use crate::inbox::{Json, Unreadable};

/// Meta sends 1,000 at most. Each costs a row, so a body of a million `0`s is refused.
const UPDATE_LIMIT: usize = 20_000;
/// What is copied into every update of a change is kept this short.
const SHARED_TEXT_LIMIT: usize = 512;
const FAULT_LIMIT: usize = 4;
const CARD_LIMIT: usize = 1000;

/// Every message, status and other change of a body, in order.
///
/// An item that cannot be read as a message or a status becomes a [`Change`], so it is neither lost
/// nor costs the others. It fails only if the body is not JSON with an `entry` list, or holds over
/// 20,000 updates.
pub fn parse(body: &[u8]) -> Result<Vec<Update>, Unreadable> {
    let body = String::from_utf8_lossy(body);
    let entries = Json::parse(body.as_bytes())
        .unwrap_or_default()
        .get("entry");
    if !entries.raw().get().starts_with('[') {
        return Err(Unreadable::Body);
    }
    let mut updates = Vec::new();
    for entry in list(entries)? {
        let [id, time, changes] = entry.fields(["id", "time", "changes"]);
        let mut about = Change {
            account_id: short(id).unwrap_or_default(),
            at: time.time(),
            ..Change::default()
        };
        if changes.is_null() {
            about.field = "unknown".to_owned();
            updates.push(passed_on(&about, entry));
        }
        for change in list(changes)? {
            read_change(about.clone(), change, &mut updates)?;
            if updates.len() > UPDATE_LIMIT {
                return Err(Unreadable::Body);
            }
        }
    }
    Ok(updates)
}

fn read_change(
    mut about: Change,
    change: Json,
    updates: &mut Vec<Update>,
) -> Result<(), Unreadable> {
    let [field, value] = change.fields(["field", "value"]);
    let [metadata, contacts, messages, statuses, errors] =
        value.fields(["metadata", "contacts", "messages", "statuses", "errors"]);
    about.field = short(field).unwrap_or_else(|| "unknown".to_owned());
    about.phone_number_id = short(metadata.get("phone_number_id")).unwrap_or_default();
    // Calls have `statuses` too.
    if about.field != "messages" {
        let whole = if value.is_null() { change } else { value };
        updates.push(passed_on(&about, whole));
        return Ok(());
    }
    let (messages, statuses) = (list(messages)?, list(statuses)?);
    let (names, errors) = (Names::new(contacts, messages.len()), faults(errors));
    for item in &messages {
        updates.push(match message(*item, &about, &names, &errors) {
            Some(message) => Update::Message(Box::new(message)),
            None => passed_on(&about, *item),
        });
    }
    for item in &statuses {
        updates.push(match status(*item, &about) {
            Some(status) => Update::Status(Box::new(status)),
            None => passed_on(&about, *item),
        });
    }
    if messages.is_empty() && (statuses.is_empty() || !errors.is_empty()) {
        updates.push(passed_on(&about, value));
    }
    Ok(())
}

fn passed_on(about: &Change, value: Json) -> Update {
    Update::Change(Change {
        value: value.raw().to_owned(),
        ..about.clone()
    })
}

/// The items of what should be a list. Anything else in its place is one item.
fn list(json: Json) -> Result<Vec<Json>, Unreadable> {
    if !json.is_null() && !json.raw().get().starts_with('[') {
        return Ok(vec![json]);
    }
    let items = json.items(UPDATE_LIMIT + 1);
    (items.len() <= UPDATE_LIMIT)
        .then_some(items)
        .ok_or(Unreadable::Body)
}

fn short(json: Json) -> Option<String> {
    let text = json.text()?;
    Some(text[..text.floor_char_boundary(SHARED_TEXT_LIMIT)].to_owned())
}

/// The profile names of a change's senders.
struct Names {
    /// By phone number and by user id.
    known: HashMap<String, String>,
    /// The one contact of a change with one message: its `wa_id` need not be the phone number.
    only: Option<String>,
}

impl Names {
    fn new(contacts: Json, messages: usize) -> Self {
        let (contacts, mut known) = (contacts.items(UPDATE_LIMIT), HashMap::new());
        let mut only = None;
        for contact in &contacts {
            let [profile, keys @ ..] = contact.fields(["profile", "wa_id", "user_id"]);
            let name = short(profile.get("name"));
            if (contacts.len(), messages) == (1, 1) {
                only = name;
            } else if let Some(name) = name {
                let keys = keys.into_iter().filter_map(short);
                known.extend(keys.map(|key| (key, name.clone())));
            }
        }
        Self { known, only }
    }

    fn of(&self, keys: [&Option<String>; 2]) -> Option<String> {
        let mut keys = keys.into_iter().flatten();
        let found = keys.find_map(|key| self.known.get(key));
        found.or(self.only.as_ref()).cloned()
    }
}

fn message(item: Json, about: &Change, names: &Names, shared: &[Fault]) -> Option<Message> {
    let [id, phone, user_id, kind, time] =
        item.fields(["id", "from", "from_user_id", "type", "timestamp"]);
    let [context, group_id, errors] = item.fields(["context", "group_id", "errors"]);
    let [quoted, once, often] = context.fields(["id", "forwarded", "frequently_forwarded"]);
    let (phone, user_id) = (phone.text(), user_id.text());
    let name = names.of([&user_id, &phone]);
    let mut message = Message {
        id: id.text()?,
        from: phone.or(user_id.clone()).unwrap_or_default(),
        kind: kind.text().unwrap_or_else(|| "unknown".to_owned()),
        reply_to: quoted.text(),
        at: time.time(),
        name,
        user_id,
        phone_number_id: about.phone_number_id.clone(),
        group_id: group_id.text(),
        forwarded: once.is_true() || often.is_true(),
        errors: [&faults(errors), shared].concat(),
        raw: item.raw().to_owned(),
        ..Message::default()
    };
    let (mut kind, mut content) = (message.kind.clone(), item.get(&message.kind));
    let [reacted_to, original, edited] =
        content.fields(["message_id", "original_message_id", "message"]);
    if let Some(target) = reacted_to.text().or(original.text()) {
        message.reply_to = Some(target);
    }
    if kind == "edit" {
        kind = edited.get("type").text().unwrap_or_default();
        content = edited.get(&kind);
    }
    read_content(&mut message, &kind, content);
    Some(message)
}

fn read_content(message: &mut Message, kind: &str, content: Json) {
    let text = match kind {
        "location" => {
            let [north, east, name, address] =
                content.fields(["latitude", "longitude", "name", "address"]);
            let degrees = |json: Json| json.text()?.parse().ok().filter(|n: &f64| n.is_finite());
            let place = degrees(north).zip(degrees(east));
            message.location = place.map(|(latitude, longitude)| Location {
                latitude,
                longitude,
                name: name.text(),
                address: address.text(),
            });
            place.map(|(north, east)| format!("{north},{east}"))
        }
        "contacts" => {
            message.contacts = content.items(CARD_LIMIT).into_iter().map(card).collect();
            None
        }
        "interactive" => {
            let chosen = content.get(&content.get("type").text().unwrap_or_default());
            let [title, id, flow] = chosen.fields(["title", "id", "response_json"]);
            message.choice = id.text().or(flow.text());
            title.text()
        }
        _ => {
            let [payload, words @ ..] =
                content.fields(["payload", "body", "caption", "emoji", "text"]);
            message.choice = payload.text();
            message.media = media(kind, content);
            words.into_iter().find_map(Json::text)
        }
    };
    message.text = text.unwrap_or_default();
}

fn media(kind: &str, content: Json) -> Option<Media> {
    let [id, mime_type, sha256, filename, voice] =
        content.fields(["id", "mime_type", "sha256", "filename", "voice"]);
    let is_file = matches!(kind, "image" | "audio" | "video" | "document" | "sticker");
    Some(Media {
        id: id.text().filter(|_| is_file || !mime_type.is_null())?,
        mime_type: mime_type.text().unwrap_or_default(),
        sha256: sha256.text(),
        filename: filename.text(),
        voice: voice.is_true(),
    })
}

fn card(card: Json) -> Contact {
    let [name, phones] = card.fields(["name", "phones"]);
    let number = |phone: Json| {
        phone
            .fields(["phone", "wa_id"])
            .into_iter()
            .find_map(Json::text)
    };
    Contact {
        name: name.get("formatted_name").text(),
        phones: phones
            .items(CARD_LIMIT)
            .into_iter()
            .filter_map(number)
            .collect(),
    }
}

fn status(item: Json, about: &Change) -> Option<Status> {
    let [id, status, time, errors, recipient @ ..] = item.fields([
        "id",
        "status",
        "timestamp",
        "errors",
        "recipient_id",
        "recipient_user_id",
    ]);
    let participant = item.fields([
        "recipient_participant_id",
        "participant_recipient_id",
        "recipient_participant_user_id",
    ]);
    Some(Status {
        id: id.text()?,
        status: status.text()?,
        recipient: recipient
            .into_iter()
            .find_map(Json::text)
            .unwrap_or_default(),
        participant: participant.into_iter().find_map(Json::text),
        at: time.time(),
        phone_number_id: about.phone_number_id.clone(),
        errors: faults(errors),
        raw: item.raw().to_owned(),
    })
}

fn faults(errors: Json) -> Vec<Fault> {
    let errors = errors.items(FAULT_LIMIT).into_iter();
    errors.map(fault).collect()
}

/// One of Meta's error objects, from a webhook or from an answer.
pub(super) fn fault(error: Json) -> Fault {
    let [code, message, title, data] = error.fields(["code", "message", "title", "error_data"]);
    Fault {
        code: code.text().and_then(|code| code.parse().ok()),
        message: short(message).or(short(title)).unwrap_or_default(),
        details: short(data.get("details")),
    }
}
