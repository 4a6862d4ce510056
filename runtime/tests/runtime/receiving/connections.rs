//! Saving connections, and the calls that they make.

use axum::http::{Method, StatusCode};
use trilha::connections::{Connections, Draft, Options};
use trilha::testing::{Receiver, Reply, TestApp, TestOptions};
use trilha::{Error, Operator};

use super::fixture::{start, start_with};
use crate::support::Database;

async fn post(app: &TestApp, action: &str, fields: &[(&str, &str)]) -> Reply {
    let name = [("name", "crm")];
    let named = fields.iter().any(|(field, _)| *field == "name");
    let form = [&[("action", action)], fields, &name[..usize::from(!named)]].concat();
    app.post("/connections").admin().form(&form).send().await
}

async fn call(app: &TestApp, path: &str) -> Result<StatusCode, Error> {
    let crm = Connections::of(app.app()).get("crm").await?;
    Ok(crm.send(crm.request(Method::GET, path)?).await?.status())
}

on_every_engine!(each_kind_of_credential_is_sent_as_its_service_expects);
async fn each_kind_of_credential_is_sent_as_its_service_expects(db: &Database) {
    let ((app, _), service) = (start_with(db.options()).await, Receiver::start().await);
    let url = format!(" {}/ ", service.url().replace("http", "HTTP"));
    let kinds = [
        ("Bearer", "bearer  t0ken\n", "authorization", "Bearer t0ken"),
        ("header", "k3y", "x-api-key", "k3y"),
        ("basic", "pa:ss", "authorization", "Basic YW5hOnBhOnNz"),
        ("basic", "", "authorization", "Basic YW5hOnBhOnNz"),
        ("none", "", "authorization", ""),
    ];
    for (auth, secret, header, value) in kinds {
        let fields = [
            ("auth", auth),
            ("secret", secret),
            ("base_url", &url),
            ("header", "X-Api-Key:"),
            ("username", " ana"),
        ];
        assert_eq!(post(&app, "save", &fields).await.status, 303, "{auth}");
        call(&app, "/contacts?page=2").await.unwrap();
        assert_eq!(service.received().pop().unwrap().header(header), value);
    }
    assert_eq!(post(&app, "delete", &[]).await.status, 303);
    assert!(
        call(&app, "")
            .await
            .unwrap_err()
            .to_string()
            .contains("`crm` is not set up")
    );
    for action in ["delete", "test", "end-overlap", "another"] {
        assert_eq!(post(&app, action, &[]).await.status, 422, "{action}");
    }
    app.stop().await;
}

#[tokio::test]
async fn a_credential_goes_to_its_own_origin_alone() {
    let ((app, _), own, other) = (
        start().await,
        Receiver::start().await,
        Receiver::start().await,
    );
    app.save_connection(Draft::bearer("crm", &own.url(), "t0ken"))
        .await;

    call(&app, &other.url()).await.unwrap();
    call(&app, &own.url().replace("127.0.0.1", "localhost"))
        .await
        .unwrap();
    assert_eq!(other.received()[0].header("authorization"), "");
    assert_eq!(own.received()[0].header("authorization"), "");

    let elsewhere = other.url();
    own.answer_with(move || std::future::ready(axum::response::Redirect::to(&elsewhere)));
    let lookalike = other.url().replace("http:", "");
    for path in [own.url().as_str(), "../../x", &lookalike] {
        assert_eq!(call(&app, path).await.unwrap(), 303);
        assert_eq!(
            own.received().pop().unwrap().header("authorization"),
            "Bearer t0ken"
        );
    }
    assert_eq!(other.received().len(), 1);
}

#[tokio::test]
async fn a_blank_secret_is_kept_only_within_its_origin() {
    let (app, _) = start().await;
    app.save_connection(Draft::bearer("crm", "https://crm.test/v1", "t0ken"))
        .await;
    let urls = [
        ("https://CRM.test:443/v2", 303),
        ("https://crm.test:8443/v2", 422),
        ("http://crm.test/v2", 422),
        ("https://other.test/v2", 422),
        ("", 422),
    ];
    for (url, status) in urls {
        assert_eq!(
            post(&app, "save", &[("base_url", url)]).await.status,
            status,
            "{url}"
        );
    }
}

#[tokio::test]
async fn a_refused_form_comes_back_with_its_values_and_its_reason_but_not_its_secret() {
    let (app, _) = start().await;
    let refusals: [(&[_], _); 9] = [
        (&[("name", "my <crm>")], "letters, digits"),
        (&[("auth", "digest")], "not one of"),
        (&[("auth", "none")], "how the secret is sent"),
        (&[("auth", "header"), ("header", "X Key")], "X-Api-Key"),
        (&[("auth", "basic"), ("username", "a:b")], "cannot hold"),
        (&[("base_url", "crm.test")], "not a URL"),
        (
            &[("base_url", "https://crm.test/?key=1")],
            "goes in the secret",
        ),
        (&[("base_url", "ftp://crm.test")], "https://"),
        (
            &[
                ("name", "whatsapp"),
                ("base_url", "https://graph.test/v26.0"),
            ],
            "must end in the phone number id",
        ),
    ];
    for (fields, reason) in refusals {
        let reply = post(&app, "save", &[fields, &[("secret", "t0ken")]].concat()).await;
        let (page, typed) = (reply.text(), fields.last().unwrap().1);
        assert_eq!(reply.status, 422, "{fields:?}");
        assert!(page.contains(reason), "{reason}");
        assert!(page.contains(&maud::html! { (typed) }.0), "{typed}");
        assert!(!page.contains("t0ken") && !page.contains("<crm>"));
    }
    assert_eq!(post(&app, "save", &[]).await.status, 422);
    assert_eq!(
        post(&app, "save", &[("secret", "two\nlines")]).await.status,
        422
    );
}

#[tokio::test]
async fn in_prod_a_connection_reaches_no_private_address_unless_allowed() {
    let (app, _) = start_with(TestOptions::default().var("TRILHA_ENV", "prod")).await;
    let (connections, by) = (Connections::of(app.app()), Operator::new("test"));
    let port = Receiver::start().await.port();
    let save = async |host: &str| {
        let draft = Draft::bearer("crm", &format!("{host}:{port}"), "t0ken");
        connections.save(&by, draft).await
    };
    for host in ["https://127.0.0.1", "https://localhost", "http://crm.test"] {
        assert!(save(host).await.is_err(), "{host}");
    }
    save("https://crm.test").await.unwrap();
    app.resolver().set("crm.test", &["127.0.0.1"]);
    assert!(
        call(&app, "")
            .await
            .unwrap_err()
            .to_string()
            .contains("not public")
    );

    let options = Options {
        allow_private_urls: true,
        proxy: None,
    };
    connections.configure(options).unwrap();
    save("https://localhost").await.unwrap();
}

#[tokio::test]
async fn a_test_says_what_the_service_made_of_the_credential() {
    let ((app, _), service) = (start().await, Receiver::start().await);
    app.save_connection(Draft::bearer("crm", &service.url(), "t0ken"))
        .await;
    for (status, news) in [
        (200, "crm answered 200 OK."),
        (404, "does not show whether"),
    ] {
        service.answer(status, "");
        let tested = post(&app, "test", &[]).await;
        let next = app
            .get(tested.header("location"))
            .admin()
            .cookies_of(&tested);
        assert!(next.send().await.text().contains(news), "{news}");
    }
    service.answer(401, "");
    assert!(
        post(&app, "test", &[])
            .await
            .text()
            .contains("refused the credential")
    );

    app.save_connection(Draft::bearer("crm", "https://crm.test", "t0ken"))
        .await;
    assert!(
        post(&app, "test", &[])
            .await
            .text()
            .contains("does not resolve")
    );
}

#[tokio::test]
async fn a_signing_connection_never_dials() {
    let ((app, _), service) = (start().await, Receiver::start().await);
    let name = ("name", "github-webhook");
    let fields = [
        name,
        ("auth", "header"),
        ("base_url", &service.url()),
        ("secret", "s"),
    ];
    assert_eq!(post(&app, "save", &fields).await.status, 303);
    assert_eq!(post(&app, "test", &[name]).await.status, 303);
    assert!(service.received().is_empty());
}
