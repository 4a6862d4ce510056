//! Who gets into a screen.

use std::time::Duration;

use axum::routing::get;
use trilha::testing::{ADMIN_TOKEN, Reply, TestApp, TestOptions};
use trilha::{Actor, Admin, Kind, Operator, Route, Site};

fn site() -> Site {
    let mut site = crate::support::site(|_| Ok(()));
    let closed = || get(|_: Admin| async {}).post(|_: Admin| async {});
    site.add(Route::page("/screen", closed()));
    site.add(Route::endpoint("/api", closed()).kind(Kind::Api));
    site.add(Route::page("/staff", get(|_: Operator| async {})));
    site
}

async fn sign_in(app: &TestApp, token: &str, next: &str) -> Reply {
    let form = [("token", token), ("next", next)];
    app.post("/_trilha/sign-in").form(&form).send().await
}

async fn status_with(app: &TestApp, path: &str, session: &Reply) -> u16 {
    app.get(path)
        .cookies_of(session)
        .send()
        .await
        .status
        .as_u16()
}

#[tokio::test]
async fn a_screen_is_closed_in_dev_too_and_offers_the_form() {
    let app = TestApp::start(site()).await;
    let reply = app.get("/screen?a=1").send().await;
    assert_eq!(reply.status, 401);
    assert!(reply.text().contains(r#"name="next" value="/screen?a=1""#));
    let wrong = app.get("/screen").header("authorization", "Bearer wrong");
    assert_eq!(wrong.send().await.status, 401);
    let loose = app
        .get("/screen")
        .header("authorization", &format!("bearer  {ADMIN_TOKEN}"));
    assert_eq!(loose.send().await.status, 200);
}

#[tokio::test]
async fn with_no_token_nobody_gets_in() {
    let app = TestOptions::default()
        .var("TRILHA_ADMIN_TOKEN", "")
        .start(site())
        .await;
    assert_eq!(app.sign_in_link(), None);
    assert_eq!(sign_in(&app, "", "").await.status, 401);
    assert_eq!(
        app.get("/screen")
            .header("authorization", "Bearer ")
            .send()
            .await
            .status,
        401
    );
}

#[tokio::test]
async fn a_session_ends_after_twelve_hours() {
    let app = TestApp::start(site()).await;
    assert_eq!(sign_in(&app, "wrong", "").await.status, 401);
    let session = sign_in(&app, &format!(" {ADMIN_TOKEN}\n"), "").await;

    app.advance(Duration::from_mins(12 * 60 - 1)).await;
    assert_eq!(status_with(&app, "/screen", &session).await, 200);
    app.advance(Duration::from_mins(1)).await;
    assert_eq!(status_with(&app, "/screen", &session).await, 401);
}

#[tokio::test]
async fn a_session_survives_a_restart_but_not_a_new_token() {
    let session = sign_in(&TestApp::start(site()).await, ADMIN_TOKEN, "").await;
    let restarted = TestApp::start(site()).await;
    assert_eq!(status_with(&restarted, "/screen", &session).await, 200);

    let options = TestOptions::default().var("TRILHA_ADMIN_TOKEN", &"n".repeat(32));
    assert_eq!(
        status_with(&options.start(site()).await, "/screen", &session).await,
        401
    );
}

#[tokio::test]
async fn the_cookie_is_guarded_and_secure_in_prod() {
    for (env, secure) in [("dev", false), ("prod", true)] {
        let app = TestOptions::default()
            .var("TRILHA_ENV", env)
            .start(site())
            .await;
        let session = sign_in(&app, ADMIN_TOKEN, "").await;
        let cookie = session.header("set-cookie");
        assert!(
            cookie.contains("HttpOnly") && cookie.contains("SameSite=Lax"),
            "{cookie}"
        );
        assert_eq!(cookie.contains("; Secure"), secure);
        assert_eq!(app.sign_in_link().is_none(), secure);
    }
}

#[tokio::test]
async fn the_dev_link_works_once() {
    let app = TestApp::start(site()).await;
    let link = app.sign_in_link().unwrap();
    assert_eq!(app.get(&format!("{link}0")).send().await.status, 401);
    let session = app.get(&link).send().await;
    assert_eq!(
        status_with(&app, session.header("location"), &session).await,
        200
    );
    assert_eq!(app.get(&link).send().await.status, 401);
}

#[tokio::test]
async fn signing_in_never_leads_to_another_site() {
    let app = TestApp::start(site()).await;
    assert_eq!(
        sign_in(&app, ADMIN_TOKEN, "/staff?a=1")
            .await
            .header("location"),
        "/staff?a=1"
    );
    for next in [
        "//example.com",
        "/\\example.com",
        "/\t/example.com",
        "https://example.com",
        "é",
    ] {
        assert_eq!(
            sign_in(&app, ADMIN_TOKEN, next).await.header("location"),
            "/screen"
        );
    }
}

#[tokio::test]
async fn cross_site_posts_are_refused_except_on_api_routes_which_ignore_the_cookie() {
    let app = TestApp::start(site()).await;
    let session = sign_in(&app, ADMIN_TOKEN, "").await;
    let post = |path, header, value| app.post(path).cookies_of(&session).header(header, value);

    assert_eq!(
        post("/screen", "sec-fetch-site", "same-origin")
            .send()
            .await
            .status,
        200
    );
    assert_eq!(
        post("/screen", "sec-fetch-site", "cross-site")
            .send()
            .await
            .status,
        403
    );
    assert_eq!(
        post("/screen", "sec-fetch-site", "same-site")
            .send()
            .await
            .status,
        403
    );
    assert_eq!(
        post("/screen", "origin", "https://other.example")
            .send()
            .await
            .status,
        403
    );
    assert_eq!(
        post("/api", "sec-fetch-site", "same-origin")
            .send()
            .await
            .status,
        401
    );
    assert_eq!(
        post("/api", "sec-fetch-site", "cross-site")
            .admin()
            .send()
            .await
            .status,
        200
    );
}

#[tokio::test]
async fn middleware_can_make_an_admin_but_a_plain_actor_is_nobody() {
    let app = TestApp::start(site()).await;
    let manager = Admin::tenant_manager("manager", "acme");
    for (path, as_manager) in [("/screen", 200), ("/staff", 403), ("/metrics", 403)] {
        let status = async |request: trilha::testing::TestRequest| request.send().await.status;
        assert_eq!(
            status(app.get(path).extension(Admin::operator("op"))).await,
            200
        );
        assert_eq!(
            status(app.get(path).extension(manager.clone())).await,
            as_manager
        );
        assert_eq!(
            status(app.get(path).extension(Actor::new("admin"))).await,
            401
        );
    }
}

#[tokio::test]
async fn another_site_cannot_post_to_the_api_as_the_apps_own_signed_in_admin() {
    let app = TestApp::start(site()).await;
    let from = |site| {
        app.post("/api")
            .extension(Admin::operator("by cookie"))
            .header("sec-fetch-site", site)
    };

    assert_eq!(from("same-origin").send().await.status, 200);
    assert_eq!(from("cross-site").send().await.status, 401);
    let with_a_token = from("cross-site").header("authorization", "Bearer of-the-app");
    assert_eq!(with_a_token.send().await.status, 200);
}
