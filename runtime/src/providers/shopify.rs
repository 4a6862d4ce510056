use jiff::Timestamp;
use serde_json::json;

use crate::inbox::{Incoming, Item, Provider, Reading, Sample, Unreadable};
use crate::signature::{Encoding, Scheme, Source};

const SCHEME: Scheme = Scheme {
    signature: Source::header(&["x-shopify-hmac-sha256", "shopify-hmac-sha256"]),
    encoding: Encoding::Base64,
    ..Scheme::BODY
};

/// Shopify, under header names with and without `X-`. The type is the topic: `orders/create`.
///
/// The id, the topic and the shop's domain are headers, which Shopify does not sign: see
/// [`Event::body_hash`](crate::inbox::Event::body_hash).
pub const SHOPIFY: Provider = Provider {
    limit: 8 << 20,
    headers: &[
        "x-shopify-shop-domain",
        "x-shopify-api-version",
        "x-shopify-event-id",
        "x-shopify-triggered-at",
    ],
    hint: |lang| {
        lang.pick(
            "Your Shopify app's client secret. Subscribe the address to the topics that you need.",
            "O client secret do seu app da Shopify. Inscreva o endereço nos tópicos que quiser.",
        )
    },
    sample: Some(sample),
    ..Provider::new("shopify", SCHEME, read)
};

fn read(incoming: &Incoming) -> Result<Reading, Unreadable> {
    incoming.json_if_any()?;
    let header = |name| incoming.header(name);
    let item = Item::new(header("x-shopify-webhook-id"), header("x-shopify-topic"))?;
    let at = header("x-shopify-triggered-at").and_then(|time| time.parse().ok());
    Ok(Item { at, ..item }.into())
}

fn sample(id: &str, at: Timestamp) -> Sample {
    let body = json!({"id": 1001, "name": "#1001", "total_price": "49.00", "currency": "USD"});
    Sample::json(&body)
        .header("x-shopify-webhook-id", id)
        .header("x-shopify-topic", "orders/create")
        .header("x-shopify-shop-domain", "example.myshopify.com")
        .header("x-shopify-triggered-at", &at.to_string())
}
