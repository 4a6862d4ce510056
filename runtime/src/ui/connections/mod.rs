//! The connections screen: what the app still needs, what is saved, and the values to paste into
//! providers' dashboards.

mod draw;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use maud::html;
use serde::Deserialize;

use self::draw::{Card, View};
use super::visit::{Visit, word};
use crate::api::Form;
use crate::connections::{Auth, Connections, Draft, is_signing};
use crate::html::Tone;
use crate::lang::phrase;
use crate::{Error, Operator, Phrase, Secret};

/// A form posted to the screen, as an extractor: `action=save`, `delete`, `test` or `end-overlap`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Action {
    #[serde(deserialize_with = "word")]
    action: String,
    #[serde(deserialize_with = "word")]
    name: String,
    auth: String,
    base_url: String,
    header: String,
    username: String,
    secret: Option<Secret>,
}

impl<S: Sync> FromRequest<S> for Action {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self, Error> {
        Ok(Form::from_request(request, state).await?.0)
    }
}

/// A request to the screen, as an extractor.
pub struct Screen {
    connections: Connections,
    visit: Visit,
}

impl<S: Sync> FromRequestParts<S> for Screen {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        Ok(Self {
            connections: Connections::from_request_parts(parts, state).await?,
            visit: Visit::of(parts).await?,
        })
    }
}

impl Screen {
    /// Answers a GET.
    pub async fn show(self, by: &Operator) -> Result<Response, Error> {
        self.draw(by, None).await
    }

    /// Answers a POST: does the action and redirects, or answers 422 with the screen, the reason
    /// and the values that were typed, less the secret.
    pub async fn submit(self, by: &Operator, action: Action) -> Result<Response, Error> {
        match self.perform(by, &action).await {
            Ok((tone, news)) => {
                let news = html! { (news.get(self.visit.app.lang())) };
                Ok(self.visit.done(by, "", tone, news))
            }
            Err(error @ Error::Unavailable(_)) => self.draw(by, Some((&action, &error))).await,
            Err(error) if error.status().is_server_error() => Err(error),
            Err(error) => self.draw(by, Some((&action, &error))).await,
        }
    }

    async fn perform(&self, by: &Operator, action: &Action) -> Result<(Tone, Phrase), Error> {
        let (connections, name) = (&self.connections, action.name.as_str());
        let news = match action.action.as_str() {
            "save" => {
                connections.save(by, self.draft(action)?).await?;
                phrase!("Saved {name}.", "Conexão {name} salva.")
            }
            "delete" => {
                connections.delete(by, name).await?;
                phrase!("Deleted {name}.", "Conexão {name} excluída.")
            }
            "end-overlap" => {
                connections.end_overlap(by, name).await?;
                phrase!(
                    "The previous secret of {name} is no longer accepted.",
                    "O segredo anterior de {name} não é mais aceito."
                )
            }
            "test" => return self.test(by, name).await,
            _ => {
                return Err(Error::Malformed(phrase!(
                    "`action` is one of: save, delete, test, end-overlap",
                    "`action` é um destes: save, delete, test, end-overlap"
                )));
            }
        };
        Ok((Tone::Good, news))
    }

    fn draft(&self, action: &Action) -> Result<Draft, Error> {
        let needs = self.connections.needs();
        let need = needs.iter().find(|need| need.name == action.name);
        let auth = match action.auth.trim() {
            "" => need.map_or(Auth::Bearer, |need| need.auth),
            word => word.parse()?,
        };
        Ok(Draft {
            name: action.name.clone(),
            auth,
            base_url: action.base_url.clone(),
            header: action.header.clone(),
            username: action.username.clone(),
            secret: action.secret.clone(),
        })
    }

    async fn test(&self, by: &Operator, name: &str) -> Result<(Tone, Phrase), Error> {
        let connection = self.connections.get(name).await?;
        if is_signing(name) {
            let news = phrase!(
                "The secret of {name} is saved. Only a request from its provider can test it.",
                "O segredo de {name} está salvo. Só uma requisição do provedor pode testá-lo."
            );
            return Ok((Tone::Warn, news));
        }
        match connection.test(by).await? {
            status if status.is_success() => {
                let news = phrase!("{name} answered {status}.", "{name} respondeu {status}.");
                Ok((Tone::Good, news))
            }
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                Err(Error::Invalid(phrase!(
                    "the service refused the credential of {name}, with {status}",
                    "o serviço recusou a credencial de {name}, com {status}"
                )))
            }
            status => {
                let news = phrase!(
                    "{name} answered {status} at its base URL, which does not show whether the \
                     credential is good.",
                    "{name} respondeu {status} na URL base, o que não mostra se a credencial é boa."
                );
                Ok((Tone::Warn, news))
            }
        }
    }

    async fn draw(
        &self,
        by: &Operator,
        refused: Option<(&Action, &Error)>,
    ) -> Result<Response, Error> {
        let (app, mut needs) = (&self.visit.app, self.connections.needs());
        let mut saved = Vec::new();
        for summary in self.connections.list().await? {
            let need = needs
                .extract_if(.., |need| need.name == summary.name)
                .next();
            let mut verify_token = None;
            if let Some(derive) = need.as_ref().and_then(|need| need.verify_token) {
                let connection = self.connections.get(&summary.name).await?;
                verify_token = connection.secret().map(derive);
            }
            saved.push(Card {
                summary,
                need,
                verify_token,
            });
        }
        needs.sort_by(|a, b| a.name.cmp(&b.name));
        let (lang, typed) = (app.lang(), refused.map(|(action, _)| action));
        let view = View {
            lang,
            origin: self.visit.origin(),
            needs,
            saved,
            typed: typed.filter(|typed| typed.action == "save"),
        };
        let about = lang.pick(
            "Credentials for other services. Secrets are sealed, and never shown again.",
            "Credenciais de outros serviços. Os segredos são cifrados e nunca mais exibidos.",
        );
        let (title, error) = (lang.pick("Connections", "Conexões"), refused.map(|it| it.1));
        Ok(self.visit.draw(by, (title, about), error, view.draw()))
    }
}
