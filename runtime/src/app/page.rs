//! Turns what a page's handler answered into a whole document.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use maud::{PreEscaped, html};

use super::route::Layout;
use super::{App, sign_in};
use crate::{Error, Page, Phrase, html};

const HTML: &str = "text/html; charset=utf-8";

pub(super) async fn draw(
    State(layouts): State<Arc<[Layout]>>,
    app: App,
    request: Request,
    next: Next,
) -> Response {
    let address = request.uri().path_and_query().map(ToString::to_string);
    let (mut head, body) = next.run(request).await.into_parts();
    let content_type = head.headers.get(header::CONTENT_TYPE);
    let is_html = content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/html"));

    let mut page = if let Some(reason) = head.extensions.remove::<Phrase>() {
        match head.status {
            StatusCode::UNAUTHORIZED => sign_in::form(&app, &address.unwrap_or_default(), None),
            status => {
                let reason = html::sentence(reason.get(app.lang()));
                html::dialog(status.as_str(), html! { p { (reason) } })
            }
        }
    } else if is_html {
        let title = head.extensions.remove::<html::Title>().unwrap_or_default();
        match axum::body::to_bytes(body, usize::MAX).await {
            Ok(bytes) => Page::new(title.0, PreEscaped(String::from_utf8_lossy(&bytes).into())),
            Err(error) => return Error::other(error).into_response(),
        }
    } else {
        return Response::from_parts(head, body);
    };
    for layout in layouts.iter() {
        page = Page::new(page.title.clone(), layout(page));
    }

    head.headers.remove(header::CONTENT_LENGTH);
    let content_type = HeaderValue::from_static(HTML);
    head.headers.insert(header::CONTENT_TYPE, content_type);
    // In another site's frame, a signed-in visitor could be tricked into pressing a button.
    let framing = head.headers.entry(header::X_FRAME_OPTIONS);
    framing.or_insert(HeaderValue::from_static("SAMEORIGIN"));
    Response::from_parts(head, Body::from(html::document(page, app.lang()).0))
}
