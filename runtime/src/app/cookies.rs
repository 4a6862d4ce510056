//! Encrypted cookies that end at a set time.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, header};
use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use cookie::{Cookie, SameSite};

use super::App;
use crate::Secret;
use crate::secret::Sealed;

impl App {
    /// A `Set-Cookie` header whose value only this app can read, and only for `lifetime`. A
    /// lifetime of zero clears the cookie.
    pub fn set_cookie(&self, name: &str, value: &str, lifetime: Duration) -> (HeaderName, String) {
        let ends = (self.clock().now() + lifetime).as_second();
        let sealed = self
            .keys()
            .seal(&owner(name), &format!("{ends} {value}.").into());
        let cookie = Cookie::build((name, URL_SAFE_NO_PAD.encode(sealed.0)))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(!self.is_dev())
            .max_age(lifetime.try_into().unwrap_or_default());
        (header::SET_COOKIE, cookie.to_string())
    }

    /// The value that [`set_cookie`](Self::set_cookie) gave this cookie, unless it has ended.
    pub fn cookie(&self, headers: &HeaderMap, name: &str) -> Option<Secret> {
        let open = |cookie: Cookie<'_>| {
            let sealed = Sealed(URL_SAFE_NO_PAD.decode(cookie.value()).ok()?);
            let opened = self.keys().open(&owner(name), &sealed).ok()?;
            let (ends, value) = opened.reveal().strip_suffix('.')?.split_once(' ')?;
            (self.clock().now().as_second() < ends.parse().ok()?).then(|| Secret::new(value))
        };
        let lines = headers.get_all(header::COOKIE).into_iter();
        lines
            .flat_map(|line| Cookie::split_parse(String::from_utf8_lossy(line.as_bytes())))
            .flatten()
            .filter(|cookie| cookie.name() == name)
            .find_map(open)
    }
}

fn owner(name: &str) -> String {
    format!("cookie {name}")
}
