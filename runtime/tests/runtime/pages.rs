//! Layouts, errors and shared values.

use axum::routing::get;
use maud::{Markup, html};
use trilha::testing::TestApp;
use trilha::{Error, Lang, Page, Result, Route, Use};

use crate::support::site;

fn inner(page: Page) -> Markup {
    html! { section { (page.content) } }
}

fn outer(page: Page) -> Markup {
    html! { (maud::DOCTYPE) title { (page.title) } (page.content) }
}

async fn app_with(route: Route) -> TestApp {
    let mut site = site(|app| {
        app.provide(7_u8);
        Ok(())
    });
    site.lang(Lang::Pt);
    site.add(route);
    TestApp::start(site).await
}

#[tokio::test]
async fn layouts_wrap_a_page_from_the_inside_out() {
    let page = get(|Use(number): Use<u8>| async move { Page::new("a < b", html! { (number) }) });
    let app = app_with(Route::page("/", page).layout(inner).layout(outer)).await;
    let expected = "<!DOCTYPE html><title>a &lt; b</title><section>7</section>";
    assert_eq!(app.get("/").send().await.text(), expected);
}

#[tokio::test]
async fn a_page_with_no_layout_is_a_whole_document_and_other_answers_are_left_alone() {
    let page = get(|| async {
        html! { p { "hi" } }
    })
    .post(|| async { "plain" });
    let app = app_with(Route::page("/", page)).await;
    let text = app.get("/").send().await.text();
    assert!(
        text.starts_with(r#"<!DOCTYPE html><html lang="pt-BR">"#)
            && text.contains("<body><p>hi</p>")
    );
    assert_eq!(app.post("/").send().await.text(), "plain");
}

#[tokio::test]
async fn an_error_is_html_on_a_page_and_a_problem_on_an_endpoint() {
    let missing = || get(|| async { Result::<()>::Err(Error::NotFound.into()) });
    let page = app_with(Route::page("/", missing()))
        .await
        .get("/")
        .send()
        .await;
    let endpoint = app_with(Route::endpoint("/", missing()))
        .await
        .get("/")
        .send()
        .await;

    assert!(page.status == 404 && page.text().contains("<p>Não encontrado.</p>"));
    assert_eq!(endpoint.header("content-type"), "application/problem+json");
    assert_eq!(endpoint.json()["status"], 404);
}

#[tokio::test]
async fn the_cause_of_a_server_error_is_not_shown() {
    let failing = get(|| async { Result::<()>::Err("password hunter2 refused".into()) });
    let reply = app_with(Route::endpoint("/", failing))
        .await
        .get("/")
        .send()
        .await;
    assert!(reply.status == 500 && !reply.text().contains("hunter2"));
}

#[tokio::test]
async fn a_route_of_the_apps_own_takes_the_place_of_healthz() {
    let app = app_with(Route::endpoint("/healthz", get(|| async { "mine" }))).await;
    assert_eq!(app.get("/healthz").send().await.text(), "mine");
}
