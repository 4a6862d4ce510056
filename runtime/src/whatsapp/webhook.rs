//! WhatsApp as a provider of the inbox: one entry for each update.

use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde_json::json;

use super::{Update, parse};
use crate::Secret;
use crate::inbox::{Event, Incoming, Item, Provider, Reading, Sample, Unreadable, sha256_hex};
use crate::signature::Scheme;

/// Meta's webhook. Entries have the type `message.<kind>`, `status.<status>` or `change.<field>`.
pub const WHATSAPP: Provider = Provider {
    limit: 3 << 20,
    handshake: Some(handshake),
    verify_token: Some(verify_token),
    hint: |lang| {
        lang.pick(
            "The app secret, from App settings → Basic in Meta's dashboard. Once it is saved, \
             paste the address and the verify token under WhatsApp → Configuration, and subscribe \
             to “messages”.",
            "A chave secreta do app, em Configurações do app → Básico no painel da Meta. Depois de \
             salvar, cole o endereço e o token de verificação em WhatsApp → Configuração e assine \
             “messages”.",
        )
    },
    sample: Some(sample),
    ..Provider::new("whatsapp", Scheme::BODY, read)
};

/// The token that Meta's dashboard asks for. It is derived from the app secret, so there is no
/// third value to invent and keep. An empty secret has an empty token, which no handshake passes.
pub fn verify_token(app_secret: &Secret) -> String {
    let signature = Scheme::BODY.sign(app_secret, "", "", b"trilha/whatsapp/verify-token");
    let digits = |signature: String| signature[Scheme::BODY.signature.prefix.len()..][..32].into();
    signature.map(digits).unwrap_or_default()
}

fn handshake(head: &Parts, _: &[u8], secrets: &[Secret]) -> Option<Response> {
    if head.method == Method::POST {
        return None;
    }
    let query = url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
    let get = |name: &str| {
        let mut pairs = query.filter(|(_, value)| !value.is_empty());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value)
    };
    let is_ours = |token: &str| {
        let mut tokens = secrets.iter().map(|it| Secret::from(verify_token(it)));
        tokens.any(|ours| ours == Secret::new(token))
    };
    let proven = get("hub.mode").is_some_and(|mode| mode == "subscribe")
        && get("hub.verify_token").is_some_and(|token| is_ours(&token));
    let plain = [(header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    Some(match get("hub.challenge").filter(|_| proven) {
        Some(challenge) => (plain, challenge.into_owned()).into_response(),
        None => StatusCode::FORBIDDEN.into_response(),
    })
}

fn read(incoming: &Incoming) -> Result<Reading, Unreadable> {
    let updates = parse(&incoming.body)?;
    Ok(Reading::Events(updates.into_iter().map(item).collect()))
}

fn item(update: Update) -> Item {
    match update {
        Update::Message(message) => Item {
            body: Some(to_json(&message).into()),
            event_type: format!("message.{}", message.kind),
            // The user id is there whether or not Meta shows the phone number.
            order: Some(format!(
                "{}/{}",
                message.phone_number_id,
                message.user_id.as_ref().unwrap_or(&message.from)
            )),
            at: message.at,
            id: message.id,
        },
        Update::Status(status) => Item {
            body: Some(to_json(&status).into()),
            event_type: format!("status.{}", status.status),
            order: None,
            at: status.at,
            // A message's id comes back with each status, and for each member of a group.
            id: match &status.participant {
                Some(member) => format!("{}:{}:{member}", status.id, status.status),
                None => format!("{}:{}", status.id, status.status),
            },
        },
        Update::Change(change) => {
            let body = to_json(&change);
            Item {
                id: sha256_hex(&body),
                body: Some(body.into()),
                event_type: format!("change.{}", change.field),
                order: None,
                at: change.at,
            }
        }
    }
}

fn to_json(update: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(update).expect("an update has only text for keys")
}

/// The update that [`item`] stored.
pub(super) fn stored(event: &Event) -> serde_json::Result<Update> {
    match event.event_type.split('.').next() {
        Some("message") => event.json().map(Update::Message),
        Some("status") => event.json().map(Update::Status),
        _ => event.json().map(Update::Change),
    }
}

/// It arrives at no real number, so a handler that answers it sends nothing to anyone.
fn sample(id: &str, at: Timestamp) -> Sample {
    Sample::json(&json!({
        "object": "whatsapp_business_account",
        "entry": [{"id": "0", "changes": [{"field": "messages", "value": {
            "messaging_product": "whatsapp",
            "metadata": {"display_phone_number": "15555550100", "phone_number_id": "sample"},
            "contacts": [{"wa_id": "15555550123", "profile": {"name": "Sample"}}],
            "messages": [{
                "id": format!("wamid.{id}"),
                "from": "15555550123",
                "timestamp": at.as_second().to_string(),
                "type": "text",
                "text": {"body": "Hello from the inbox screen"},
            }],
        }}]}],
    }))
}
