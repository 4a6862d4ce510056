//! A connection as someone typed it, and what is stored for it.

use axum::http::{HeaderName, HeaderValue};
use jiff::Timestamp;
use url::Url;

use super::{OVERLAP, is_signing};
use crate::lang::phrase;
use crate::net::parse_url;
use crate::secret::Keys;
use crate::store::{StoredConnection, word_enum};
use crate::{Error, Secret};

const NAME_LIMIT: usize = 64;

word_enum! {
    /// How a connection sends its secret.
    Auth {
        /// It has none.
        None = "none",
        /// `Authorization: Bearer <secret>`.
        Bearer = "bearer",
        /// The secret is the value of a named header.
        Header = "header",
        /// HTTP basic authentication, with the secret as the password.
        Basic = "basic",
    }
}

/// A connection to be saved.
#[derive(Debug, Clone)]
pub struct Draft {
    /// Letters, digits, `-`, `_` and `.`; it is kept in lower case.
    pub name: String,
    /// How the secret is sent.
    pub auth: Auth,
    /// The service's address. The secret goes to its origin alone.
    pub base_url: String,
    /// The header, for [`Auth::Header`].
    pub header: String,
    /// The user name, for [`Auth::Basic`].
    pub username: String,
    /// With none, the saved secret is kept, unless the base URL's origin has changed.
    pub secret: Option<Secret>,
}

impl Draft {
    /// A bearer token for `base_url`.
    pub fn bearer(name: &str, base_url: &str, token: &str) -> Self {
        Self {
            name: name.to_owned(),
            auth: Auth::Bearer,
            base_url: base_url.to_owned(),
            header: String::new(),
            username: String::new(),
            secret: Some(Secret::new(token)),
        }
    }

    /// The secret that `provider` signs with.
    pub fn signing(provider: &str, secret: &str) -> Self {
        let name = [provider, super::SIGNING_SUFFIX].concat();
        Self::bearer(&name, "", secret)
    }

    /// The same, trimmed and with only the fields that its kind uses, or the reason why not.
    pub(super) fn cleaned(self) -> Result<Self, Error> {
        let mut clean = Self {
            name: clean_name(&self.name)?,
            auth: Auth::Header,
            base_url: String::new(),
            header: String::new(),
            username: String::new(),
            secret: self.secret.filter(|secret| !secret.reveal().is_empty()),
        };
        let text = clean.secret.as_ref().map_or("", Secret::reveal);
        if HeaderValue::from_str(text).is_err() {
            return Err(Error::Invalid(phrase!(
                "the secret has a line break or a control character inside it",
                "o segredo tem uma quebra de linha ou um caractere de controle no meio"
            )));
        }
        if is_signing(&clean.name) {
            return Ok(clean);
        }
        clean.auth = self.auth;
        clean.base_url = clean_url(&self.base_url)?;
        match self.auth {
            Auth::None if clean.secret.is_some() => {
                return Err(Error::Invalid(phrase!(
                    "choose how the secret is sent, or leave it blank",
                    "escolha como o segredo é enviado, ou deixe-o em branco"
                )));
            }
            Auth::None => {}
            Auth::Bearer => {
                // Dashboards often show the token inside a whole header.
                if let Some((scheme, token)) = text.split_once(' ')
                    && scheme.eq_ignore_ascii_case("bearer")
                {
                    clean.secret = Some(Secret::new(token));
                }
            }
            Auth::Header => clean.header = clean_header(&self.header)?,
            Auth::Basic => clean.username = clean_username(&self.username)?,
        }
        Ok(clean)
    }

    /// The row that takes the place of `before`.
    pub(super) fn stored_over(
        self,
        before: Option<StoredConnection>,
        keys: &Keys,
        now: Timestamp,
    ) -> Result<StoredConnection, Error> {
        let moved = |before: &StoredConnection| origin(&before.base_url) != origin(&self.base_url);
        let has_moved = before.as_ref().is_some_and(moved);
        let (old, mut previous_secret, mut overlap_until) = before
            .map(|before| (before.secret, before.previous_secret, before.overlap_until))
            .unwrap_or_default();
        let secret = match (&self.secret, old) {
            _ if self.auth == Auth::None => None,
            (Some(new), old) => {
                let differs = |old: &_| keys.open(&self.name, old).is_ok_and(|old| old != *new);
                if let Some(old) = old.filter(|old| is_signing(&self.name) && differs(old)) {
                    (previous_secret, overlap_until) = (Some(old), Some(now + OVERLAP));
                }
                Some(keys.seal(&self.name, new))
            }
            // Otherwise whoever can edit a connection could have its secret sent to them.
            (None, Some(_)) if has_moved => {
                return Err(Error::Invalid(phrase!(
                    "the base URL has another origin now, so enter the secret again",
                    "a URL base agora tem outra origem; informe o segredo de novo"
                )));
            }
            (None, Some(old)) => Some(old),
            (None, None) => {
                let reason = phrase!("the secret is missing", "falta o segredo");
                return Err(Error::Invalid(reason));
            }
        };
        Ok(StoredConnection {
            name: self.name,
            auth: self.auth.as_str().to_owned(),
            base_url: self.base_url,
            header: self.header,
            username: self.username,
            secret,
            previous_secret,
            overlap_until,
            updated: now,
        })
    }
}

fn origin(url: &str) -> Option<url::Origin> {
    Url::parse(url).ok().map(|url| url.origin())
}

fn clean_name(name: &str) -> Result<String, Error> {
    let name = name.trim().to_ascii_lowercase();
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if name.is_empty() || name.len() > NAME_LIMIT || !name.chars().all(plain) {
        return Err(Error::Invalid(phrase!(
            "a name is 1 to {NAME_LIMIT} letters, digits, `-`, `_` or `.`",
            "um nome tem de 1 a {NAME_LIMIT} letras sem acento, dígitos, `-`, `_` ou `.`"
        )));
    }
    Ok(name)
}

fn clean_url(text: &str) -> Result<String, Error> {
    if text.trim().is_empty() {
        return Ok(String::new());
    }
    let url = parse_url(text)?;
    // The base URL is stored and shown as it is, so it must be no place for a credential.
    let has_user = !url.username().is_empty() || url.password().is_some();
    if has_user || url.query().is_some() || url.fragment().is_some() {
        return Err(Error::Invalid(phrase!(
            "a base URL has no user name, password, `?` or `#`; a credential goes in the secret",
            "uma URL base não tem usuário, senha, `?` nem `#`; a credencial vai no segredo"
        )));
    }
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

fn clean_header(header: &str) -> Result<String, Error> {
    let header = header.trim().trim_end_matches(':');
    match HeaderName::try_from(header) {
        Ok(_) => Ok(header.to_owned()),
        Err(_) => Err(Error::Invalid(phrase!(
            "name the header that carries the secret, such as X-Api-Key",
            "informe o cabeçalho que leva o segredo, como X-Api-Key"
        ))),
    }
}

fn clean_username(username: &str) -> Result<String, Error> {
    if username.contains(':') {
        return Err(Error::Invalid(phrase!(
            "a user name cannot hold `:`; the password goes in the secret",
            "o usuário não pode ter `:`; a senha vai no segredo"
        )));
    }
    Ok(username.trim().to_owned())
}
