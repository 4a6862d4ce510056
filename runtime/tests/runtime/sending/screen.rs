//! The screen, through HTTP.

use maud::html;
use trilha::testing::{Receiver, TestOptions};
use trilha::ui::webhooks::Panel;
use trilha::webhook::DeliveryState::Delivered;
use trilha::webhook::{NewSubscription, Options, Paging};
use trilha::{Admin, Lang};

use super::{Sender, admin, panel, screen, site};
use crate::support::Database;

async fn sender() -> Sender {
    Sender::on(&Database::memory().await).await
}

#[tokio::test]
async fn a_refused_form_comes_back_with_its_values_and_the_reason() {
    let form = [
        ("action", "subscribe"),
        ("url", "ftp://example.com/\"><x>"),
        ("label", "Billing"),
        ("events", "order.refunded"),
    ];
    let reply = sender()
        .await
        .post("/webhooks")
        .admin()
        .form(&form)
        .send()
        .await;

    let page = reply.text();
    assert_eq!(reply.status, 422);
    assert!(page.contains("The address must start with https://."));
    assert!(
        page.contains(r#"value="ftp://example.com/&quot;&gt;&lt;x&gt;""#)
            && page.contains(r#"value="Billing""#)
    );
    assert!(
        page.contains(r#"value="order.refunded" checked"#)
            && !page.contains(r#"value="order.paid" checked"#)
    );
}

#[tokio::test]
async fn a_bad_form_is_refused_with_its_cause() {
    let (sender, receiver) = (sender().await, Receiver::start().await);
    let (url, long) = (receiver.url(), "x".repeat(201));
    let forms: [(&[_], _); 5] = [
        (&[("action", "explode")], "is not an action"),
        (&[("action", "subscribe")], "is not a URL"),
        (
            &[
                ("action", "subscribe"),
                ("url", &url),
                ("events", "order.piad"),
            ],
            "order.piad",
        ),
        (
            &[("action", "subscribe"), ("url", &url), ("label", &long)],
            "longer than 200",
        ),
        (&[("action", "revoke"), ("id", "sub_\0")], "Not found"),
    ];
    for (form, cause) in forms {
        let reply = sender.post("/webhooks").admin().form(form).send().await;
        assert!(
            reply.status == 422 && reply.text().contains(cause),
            "{form:?}"
        );
    }
}

on_every_engine!(typed_text_stays_text);
async fn typed_text_stays_text(db: &Database) {
    let (sender, receiver) = (Sender::on(db).await, Receiver::start().await);
    let url = format!("{}?<script>", receiver.url());
    let form = [
        ("action", "subscribe"),
        ("url", &url),
        ("label", "<script>'?\0"),
        ("tenant", "<script>"),
        ("events", "order.paid"),
        ("events", "order.refunded"),
    ];
    assert_eq!(
        sender
            .post("/webhooks")
            .admin()
            .form(&form)
            .send()
            .await
            .status,
        303
    );

    let stored = sender
        .hooks
        .subscriptions(&admin(), &Paging::default())
        .await
        .unwrap()
        .items
        .remove(0);
    assert_eq!(stored.events, ["order.paid", "order.refunded"]);
    let ping = sender.hooks.ping(&admin(), &stored.id).await.unwrap();
    for query in [
        String::new(),
        format!("subscription={}", stored.id),
        format!("delivery={ping}"),
    ] {
        let page = sender
            .get(&format!("/webhooks?{query}"))
            .admin()
            .send()
            .await
            .text();
        assert!(page.contains("&lt;script&gt;'?") && !page.contains("<script"));
    }
    sender.stop().await;
}

#[tokio::test]
async fn the_secret_crosses_the_redirect_encrypted_and_for_one_person() {
    let (sender, receiver) = (sender().await, Receiver::start().await);
    let form = [("action", "subscribe"), ("url", &receiver.url())];
    let posted = sender.post("/webhooks").admin().form(&form).send().await;
    assert_eq!(posted.header("location"), "/webhooks");
    assert!(!posted.header("set-cookie").contains("whsec_"));

    let other = sender
        .get("/webhooks")
        .extension(Admin::tenant_manager("admin", "acme"));
    assert!(
        !other
            .cookies_of(&posted)
            .send()
            .await
            .text()
            .contains("whsec_")
    );
    let shown = sender
        .get("/webhooks")
        .admin()
        .cookies_of(&posted)
        .send()
        .await;
    assert!(shown.text().contains("whsec_") && shown.header("cache-control") == "no-store");
    let again = sender
        .get("/webhooks")
        .admin()
        .cookies_of(&shown)
        .send()
        .await;
    assert!(!again.text().contains("whsec_"));
}

#[tokio::test]
async fn the_practice_endpoint_verifies_in_dev_and_does_not_exist_in_prod() {
    let dev = sender().await;
    dev.post("/webhooks")
        .admin()
        .form(&[("action", "practice")])
        .send()
        .await;
    dev.settle().await;
    let stored = dev.newest().await;
    assert_eq!(stored.delivery.state, Delivered);
    assert!(
        stored.attempts[0]
            .response
            .starts_with(b"Signature verified")
    );
    let forged = dev
        .post("/_trilha/practice")
        .header("x-webhook-id", &stored.delivery.id);
    assert_eq!(forged.body("{}").send().await.status, 401);

    let prod = Sender::start(
        TestOptions::default().var("TRILHA_ENV", "prod"),
        site(Options::default()),
    )
    .await;
    assert_eq!(prod.post("/_trilha/practice").send().await.status, 404);
    assert!(
        !prod
            .get("/webhooks")
            .admin()
            .send()
            .await
            .text()
            .contains("practice")
    );
    assert_eq!(
        prod.post("/webhooks")
            .admin()
            .form(&[("action", "practice")])
            .send()
            .await
            .status,
        422
    );
}

#[tokio::test]
async fn deliveries_are_paged_and_filtered() {
    let (sender, _receiver, _) = Sender::subscribed(&Database::memory().await).await;
    sender.emit_many(30).await;
    sender.settle().await;
    let page = async |query: &str| {
        sender
            .get(&format!("/webhooks{query}"))
            .admin()
            .send()
            .await
            .text()
    };

    let first = page("?state=Delivered&subscription=").await;
    let next = first
        .split(r#"rel="next" href=""#)
        .nth(1)
        .unwrap()
        .split('"')
        .next()
        .unwrap();
    let second = page(&next.replace("&amp;", "&")).await;
    assert_eq!(
        [&first, &second].map(|page| page.matches("?delivery=").count()),
        [25, 5]
    );
    assert!(
        next.contains("state=delivered")
            && page("?state=failed").await.contains("No deliveries match")
    );
}

#[tokio::test]
async fn the_panel_can_be_read_only_in_portuguese_with_its_own_dates() {
    let mut site = site(Options::default());
    site.lang(Lang::Pt);
    site.add(screen("/report", |listing| Panel {
        read_only: true,
        date_format: Some(|_| html! { "a day" }),
        log_format: Some(|_| html! { "an hour" }),
        ..panel(listing)
    }));
    let sender = Sender::start(TestOptions::default(), site).await;
    let (_receiver, credentials) = sender.receiver_with(NewSubscription::default()).await;
    sender.emit_and_settle(1).await;

    let page = sender.get("/report").admin().send().await.text();
    assert!(
        ["a day", "an hour", "Inscrições", "entregue"]
            .iter()
            .all(|text| page.contains(text))
    );
    assert!(!page.contains(r#"method="post""#));
    let revoke = sender
        .post("/report")
        .admin()
        .form(&[("action", "revoke"), ("id", &credentials.id)]);
    assert_eq!(revoke.send().await.status, 422);
}
