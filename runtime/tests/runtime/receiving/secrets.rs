//! Signing secrets: pasting, rotation, and sealing.

use std::time::Duration;

use trilha::connections::{Connections, Draft};
use trilha::{Operator, Secret};

use super::fixture::{Handlers, SECRET, send_under, start, start_with};
use crate::support::Database;

#[tokio::test]
async fn a_secret_pasted_with_space_around_it_works_as_the_clean_one() {
    let (app, _) = start().await;
    for (n, pasted) in ["a\n", " b\r\n", "\tc ", "d\u{a0}", "\u{feff}e"]
        .iter()
        .enumerate()
    {
        let form = [
            ("action", "save"),
            ("name", " Stripe-Webhook "),
            ("secret", pasted),
        ];
        let saved = app.post("/connections").admin().form(&form).send().await;
        assert_eq!(saved.status, 303);
        assert_eq!(
            send_under(&app, &"abcde"[n..=n], "evt_1").await,
            200,
            "{pasted:?}"
        );
    }
}

on_every_engine!(the_previous_secret_is_accepted_for_a_day);
async fn the_previous_secret_is_accepted_for_a_day(db: &Database) {
    let (app, _) = start_with(db.options()).await;
    app.save_connection(Draft::signing("stripe", "new")).await;
    app.advance(Duration::from_hours(23)).await;
    // Saving it again, or with the secret blank, neither ends nor prolongs the overlap.
    app.save_connection(Draft::signing("stripe", "new")).await;
    app.save_connection(Draft::signing("stripe", "")).await;
    assert_eq!(send_under(&app, SECRET, "1").await, 200);

    app.advance(Duration::from_hours(1)).await;
    assert_eq!(send_under(&app, SECRET, "2").await, 401);
    assert_eq!(send_under(&app, "new", "2").await, 200);
    app.stop().await;
}

on_every_engine!(a_leaked_secret_can_be_ended_at_once);
async fn a_leaked_secret_can_be_ended_at_once(db: &Database) {
    let (app, _) = start_with(db.options()).await;
    app.save_connection(Draft::signing("stripe", "new")).await;
    assert_eq!(send_under(&app, SECRET, "1").await, 200);

    let form = [("action", "end-overlap"), ("name", "stripe-webhook")];
    app.post("/connections").admin().form(&form).send().await;
    assert_eq!(send_under(&app, SECRET, "2").await, 401);
    assert_eq!(send_under(&app, "new", "2").await, 200);
    app.stop().await;
}

on_lasting_engines!(secrets_are_sealed_and_survive_a_rotation_of_the_apps_key);
async fn secrets_are_sealed_and_survive_a_rotation_of_the_apps_key(db: &Database) {
    let (old, new) = ("o".repeat(32), "n".repeat(32));
    let under = |key: &str| db.options().var("TRILHA_SECRET", key);
    let (app, handlers) = start_with(under(&old)).await;
    app.save_connection(Draft::signing("stripe", "second"))
        .await;
    app.save_connection(Draft::bearer("crm", "", "a-token"))
        .await;
    let stored = app.app().store().connection("crm").await.unwrap().unwrap();
    assert!(!String::from_utf8_lossy(&stored.secret.unwrap().0).contains("a-token"));
    app.stop().await;

    let rotating = under(&new).var("TRILHA_SECRET_PREVIOUS", &old);
    rotating.start(handlers.site()).await.stop().await;

    let app = under(&new).start(Handlers::new().site()).await;
    assert_eq!(send_under(&app, "second", "1").await, 200);
    assert_eq!(send_under(&app, SECRET, "2").await, 200);
    let crm = Connections::of(app.app()).get("crm").await.unwrap();
    assert_eq!(crm.secret(), Some(&Secret::new("a-token")));
    app.stop().await;
}

#[tokio::test]
async fn a_secret_that_the_scheme_cannot_use_is_refused_when_it_is_saved() {
    let (app, _) = start().await;
    let (connections, by) = (Connections::of(app.app()), Operator::new("test"));
    for secret in ["not base64!", "whsec_", "whpk_c2hvcnQ="] {
        let saved = connections
            .save(&by, Draft::signing("standard", secret))
            .await;
        assert!(
            saved.unwrap_err().to_string().contains("base64"),
            "{secret}"
        );
    }
}
