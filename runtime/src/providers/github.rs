use jiff::Timestamp;
use serde_json::json;

use crate::inbox::{Incoming, Item, Provider, Reading, Sample, Unreadable};
use crate::signature::Scheme;

/// GitHub, as JSON or as a form. The type is the event, then its action if it has one: `push`,
/// `issues.opened`.
///
/// The id and the event are headers, which GitHub does not sign: see
/// [`Event::body_hash`](crate::inbox::Event::body_hash).
pub const GITHUB: Provider = Provider {
    limit: 25 << 20,
    hint: |lang| {
        lang.pick(
            "Make up a long secret, and give the same one to GitHub with the address, under \
             Settings → Webhooks. Either content type works.",
            "Invente um segredo longo e informe o mesmo ao GitHub, com o endereço, em Settings → \
             Webhooks. Os dois tipos de conteúdo funcionam.",
        )
    },
    sample: Some(sample),
    ..Provider::new("github", Scheme::BODY, read)
};

fn read(incoming: &Incoming) -> Result<Reading, Unreadable> {
    let action = incoming.json()?.get("action").text();
    let kind = incoming.header("x-github-event").map(|event| match action {
        Some(action) => format!("{event}.{action}"),
        None => event,
    });
    Ok(Item::new(incoming.header("x-github-delivery"), kind)?.into())
}

fn sample(id: &str, _: Timestamp) -> Sample {
    let body = json!({
        "action": "opened",
        "issue": {"number": 1, "title": "A sample from the inbox screen"},
        "repository": {"full_name": "example/app"},
    });
    Sample::json(&body)
        .header("x-github-delivery", id)
        .header("x-github-event", "issues")
}
