use jiff::Timestamp;
use serde_json::json;

use crate::inbox::{Incoming, Item, Provider, Reading, Sample, Unreadable};
use crate::signature::{Part, Scheme, Source};

const HEADER: Source = Source::header(&["stripe-signature"]).split(',');
const SCHEME: Scheme = Scheme {
    signature: HEADER.after("v1="),
    timestamp: Some(HEADER.after("t=")),
    signed: &[Part::Timestamp, Part::Text("."), Part::Body],
    ..Scheme::BODY
};

/// Stripe. The id and the type are the body's, and so are signed. Events come in no order, and one
/// change can make two of them: `data.object.id` and the type reveal that.
pub const STRIPE: Provider = Provider {
    limit: 4 << 20,
    hint: |lang| {
        lang.pick(
            "Add the address as a webhook endpoint in Stripe's dashboard, and copy its signing \
             secret (whsec_…). Test and live endpoints have different secrets.",
            "Cadastre o endereço como endpoint de webhook no painel da Stripe e copie o segredo de \
             assinatura (whsec_…). Endpoints de teste e de produção têm segredos diferentes.",
        )
    },
    sample: Some(sample),
    ..Provider::new("stripe", SCHEME, read)
};

fn read(incoming: &Incoming) -> Result<Reading, Unreadable> {
    let [id, kind, created] = incoming.json()?.fields(["id", "type", "created"]);
    let item = Item::new(id.text(), kind.text())?;
    let at = created.time();
    Ok(Item { at, ..item }.into())
}

fn sample(id: &str, at: Timestamp) -> Sample {
    Sample::json(&json!({
        "id": format!("evt_{id}"),
        "object": "event",
        "type": "invoice.paid",
        "created": at.as_second(),
        "livemode": false,
        "data": {"object": {
            "id": "in_sample", "object": "invoice", "amount_paid": 4900, "currency": "usd",
        }},
    }))
}
