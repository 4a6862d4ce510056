//! What a start accepts and refuses.

use futures_util::future::join_all;
use trilha::testing::TestOptions;

use crate::support::{Database, site};

const OTHER_SECRET: &str = "another-secret-of-at-least-32-characters";

async fn refusal(options: TestOptions) -> String {
    let started = options.try_start(site(|_| Ok(()))).await;
    started.err().expect("a refusal").to_string()
}

on_every_engine!(a_new_database_is_healthy);
async fn a_new_database_is_healthy(db: &Database) {
    let app = db.options().start(site(|_| Ok(()))).await;
    assert_eq!(app.get("/healthz").send().await.status, 200);
    app.settle().await;
    app.stop().await;
}

on_lasting_engines!(replicas_can_start_together);
async fn replicas_can_start_together(db: &Database) {
    let start = |_| tokio::spawn(db.options().start(site(|_| Ok(()))));
    for app in join_all((0..6).map(start)).await {
        let app = app.unwrap();
        assert_eq!(app.get("/healthz").send().await.status, 200);
        app.stop().await;
    }
}

on_lasting_engines!(a_wrong_secret_stops_the_start);
async fn a_wrong_secret_stops_the_start(db: &Database) {
    db.options().start(site(|_| Ok(()))).await.stop().await;
    let message = refusal(db.options().var("TRILHA_SECRET", OTHER_SECRET)).await;
    assert!(message.contains("TRILHA_SECRET_PREVIOUS"), "{message}");
}

on_lasting_engines!(a_newer_database_stops_the_start);
async fn a_newer_database_stops_the_start(db: &Database) {
    let app = db.options().start(site(|_| Ok(()))).await;
    app.execute("INSERT INTO trilha_migrations VALUES (99)")
        .await;
    app.stop().await;
    let message = refusal(db.options()).await;
    assert!(message.contains("schema 99"), "{message}");
}

#[tokio::test]
async fn a_bad_setting_is_named() {
    let settings = [
        ("TRILHA_SECRET", "", "trilha secret"),
        ("TRILHA_SECRET", "short", "32 characters"),
        ("TRILHA_ADMIN_TOKEN", "short", "32 characters"),
        ("TRILHA_ENV", "staging", "`dev` or `prod`"),
        ("PORT", "http", "port number"),
        ("TRILHA_URL", "app.example.com", "an origin"),
        ("DATABASE_URL", "mysql://localhost/app", "sqlite:"),
    ];
    for (name, value, advice) in settings {
        let message = refusal(TestOptions::default().var(name, value)).await;
        assert!(
            message.contains(name) && message.contains(advice),
            "{message}"
        );
    }
}

#[tokio::test]
async fn an_unset_env_is_prod_and_needs_a_database() {
    let options = TestOptions::default().var("TRILHA_ENV", "");
    let message = refusal(options.var("DATABASE_URL", "")).await;
    assert!(message.contains("DATABASE_URL is not set"), "{message}");
}

#[tokio::test]
async fn settings_may_be_typed_loosely() {
    let options = TestOptions::default().var("TRILHA_ENV", " DEV\r");
    let options = options.var("TRILHA_URL", "HTTPS://App.Example.com/ ");
    let app = options.start(site(|_| Ok(()))).await;
    assert!(app.app().is_dev());
    let origin = app.app().origin(&Default::default());
    assert_eq!(origin, "https://app.example.com");
}
