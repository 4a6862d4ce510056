use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde_json::json;

use crate::Secret;
use crate::inbox::{Incoming, Item, Provider, Reading, Sample, Unreadable};
use crate::signature::{Part, Scheme};

/// Any sender of Standard Webhooks, also under Svix's header names. The id is signed; the type is
/// the body's `type`.
///
/// The secret is a shared one (`whsec_…`), or the sender's public key (`whpk_…`), followed for
/// `v2a` signatures by a space and the endpoint's id.
pub const STANDARD: Provider = Provider {
    limit: 4 << 20,
    handshake: Some(challenge),
    hint: |lang| {
        lang.pick(
            "Give the address to the sender, and copy the endpoint's secret (whsec_…). For Ed25519, \
             enter the public key (whpk_…), a space and the endpoint's id.",
            "Informe o endereço a quem envia e copie o segredo do endpoint (whsec_…). Para Ed25519, \
             digite a chave pública (whpk_…), um espaço e o id do endpoint.",
        )
    },
    sample: Some(sample),
    ..Provider::new("standard", Scheme::STANDARD, read)
};

/// The optional endpoint verification. Its key is derived, so an answer is never an event's signature.
fn challenge(head: &Parts, _: &[u8], secrets: &[Secret]) -> Option<Response> {
    let challenge = head.headers.get("webhook-challenge")?;
    let plain = Scheme {
        signed: &[Part::Body],
        ..Scheme::STANDARD
    };
    let key = plain.sign(secrets.first()?, "", "", b"wev-v1").ok()?;
    let key = Secret::new(key.strip_prefix(plain.signature.prefix)?);
    let answer = plain.sign(&key, "", "", challenge.as_bytes()).ok()?;
    Some([("webhook-challenge-response", answer)].into_response())
}

fn read(incoming: &Incoming) -> Result<Reading, Unreadable> {
    let [kind, time] = incoming.json_if_any()?.fields(["type", "timestamp"]);
    // The very value that was verified, whichever other names the request also carries.
    let id = Scheme::STANDARD
        .id
        .and_then(|id| id.values(&incoming.headers).next());
    let item = Item::new(id.map(str::to_owned), kind.text())?;
    let at = time.text().and_then(|time| time.parse().ok());
    Ok(Item { at, ..item }.into())
}

fn sample(id: &str, at: Timestamp) -> Sample {
    let body = json!({"type": "user.created", "timestamp": at, "data": {"id": "user_sample"}});
    Sample::json(&body).header("webhook-id", id)
}
