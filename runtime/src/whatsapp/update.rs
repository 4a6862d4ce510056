//! What WhatsApp tells the app.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Error, Fault};

/// One item of a webhook's body.
#[derive(Debug, Clone)]
pub enum Update {
    /// Someone wrote.
    Message(Box<Message>),
    /// A message that the app sent has moved on.
    Status(Box<Status>),
    /// Anything else.
    Change(Change),
}

impl Update {
    /// The business number that it concerns, or nothing.
    pub fn phone_number_id(&self) -> &str {
        match self {
            Self::Message(message) => &message.phone_number_id,
            Self::Status(status) => &status.phone_number_id,
            Self::Change(change) => &change.phone_number_id,
        }
    }
}

/// A message of any kind, in one shape.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Message {
    /// Meta's id, `wamid.…`. An edit has its own.
    pub id: String,
    /// Whom to answer: the sender's phone number or, where Meta withholds that, their user id.
    pub from: String,
    /// Meta's word: `text`, `image`, `audio`, `video`, `document`, `sticker`, `location`,
    /// `contacts`, `reaction`, `interactive`, `button`, `edit`, `revoke`, or any other.
    pub kind: String,
    /// The body, a caption, a reaction's emoji, a chosen button's title or `lat,lon`; otherwise
    /// empty. A reaction with no text is the removal of one.
    pub text: String,
    /// The attached file.
    pub media: Option<Media>,
    /// The message that this one quotes, reacts to, edits or revokes.
    pub reply_to: Option<String>,
    /// When it was sent.
    pub at: Option<Timestamp>,
    /// The name in the sender's profile.
    pub name: Option<String>,
    /// The sender's business-scoped user id.
    pub user_id: Option<String>,
    /// The business number at which it arrived.
    pub phone_number_id: String,
    /// The group in which it was sent.
    pub group_id: Option<String>,
    /// The id or payload of the chosen button or list row, or a Flow's answer as JSON.
    pub choice: Option<String>,
    /// The shared place.
    pub location: Option<Location>,
    /// The shared contact cards.
    pub contacts: Vec<Contact>,
    /// Whether it was forwarded.
    pub forwarded: bool,
    /// Why Meta could not give its content.
    pub errors: Vec<Fault>,
    /// Meta's own JSON for it.
    pub raw: Box<RawValue>,
}

/// A file on Meta's servers, for [`Client::download`](super::Client::download). It lasts 7 days.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Media {
    /// Meta's id for it.
    pub id: String,
    /// Its type, perhaps with parameters: `audio/ogg; codecs=opus`.
    pub mime_type: String,
    /// Its SHA-256, in base64.
    pub sha256: Option<String>,
    /// A document's name. The sender chose it: never use it as a path.
    pub filename: Option<String>,
    /// Whether it is a voice note.
    pub voice: bool,
}

/// A place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Location {
    /// Degrees north.
    pub latitude: f64,
    /// Degrees east.
    pub longitude: f64,
    /// Its name.
    pub name: Option<String>,
    /// Its address.
    pub address: Option<String>,
}

/// A contact card. The rest of it is in [`Message::raw`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contact {
    /// The whole name.
    pub name: Option<String>,
    /// The phone numbers, as they were typed.
    pub phones: Vec<String>,
}

/// News of a message that the app sent. They come in any order, and `delivered` may be skipped.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Status {
    /// The id of the message that was sent.
    pub id: String,
    /// `sent`, `delivered`, `read`, `played`, `failed`, or any other.
    pub status: String,
    /// The recipient's phone number or user id, or the group's id.
    pub recipient: String,
    /// In a group, the member whom it is about.
    pub participant: Option<String>,
    /// When it happened.
    pub at: Option<Timestamp>,
    /// The business number that sent the message.
    pub phone_number_id: String,
    /// Why it failed.
    pub errors: Vec<Fault>,
    /// Meta's own JSON for it.
    pub raw: Box<RawValue>,
}

impl Status {
    /// Why the message failed, as the error that sending it could have returned. Meta may accept a
    /// text and only here report [`Error::WindowClosed`].
    pub fn error(&self) -> Option<Error> {
        self.errors.first().cloned().map(Error::from)
    }
}

/// Any other news: templates, the account, calls, errors, or an item too odd to be read.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Change {
    /// The webhook field, such as `message_template_status_update`.
    pub field: String,
    /// The business account's id.
    pub account_id: String,
    /// The business number that it concerns, or nothing.
    pub phone_number_id: String,
    /// When it happened.
    pub at: Option<Timestamp>,
    /// Meta's own JSON for it.
    pub value: Box<RawValue>,
}
