//! The screen's one form: what was posted, and doing it.

use axum::extract::{FromRequest, Request};
use serde::{Deserialize, Serialize};

use crate::api::Form;
use crate::lang::phrase;
use crate::webhook::{Credentials, Hooks, NewSubscription, Overlap, PRACTICE_PATH, parse_since};
use crate::{Admin, Error};

/// A form posted to the screen: `action`, and the fields that it takes.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Action {
    pub(super) action: String,
    id: String,
    pub(super) url: String,
    pub(super) label: Option<String>,
    pub(super) events: Vec<String>,
    pub(super) signing: Option<String>,
    pub(super) tenant: Option<String>,
    pub(super) since: Option<String>,
    leaked: Option<String>,
}

impl<S: Sync> FromRequest<S> for Action {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self, Error> {
        let Form(mut form) = Form::<Self>::from_request(request, state).await?;
        form.action = form.action.trim().to_ascii_lowercase();
        Ok(form)
    }
}

/// What an action did. It crosses the redirect in an encrypted cookie, and is shown once.
#[derive(Serialize, Deserialize)]
pub(super) enum Done {
    /// A subscription was made, or its secret was rotated.
    Keyed {
        subscription: String,
        secret: Option<String>,
        public_key: Option<String>,
    },
    Queued,
    Revoked,
    Recovered,
    OverlapEnded,
}

impl From<Credentials> for Done {
    fn from(credentials: Credentials) -> Self {
        Self::Keyed {
            subscription: credentials.id,
            secret: credentials.secret.map(|secret| secret.reveal().to_owned()),
            public_key: credentials.public_key,
        }
    }
}

impl Action {
    /// Returns what was done, and the delivery that it queued, if any.
    pub(super) async fn perform(
        &self,
        hooks: &Hooks,
        admin: &Admin,
        origin: &str,
    ) -> Result<(Done, Option<String>), Error> {
        let id = &self.id;
        let done = match self.action.as_str() {
            "subscribe" => hooks.subscribe(admin, self.subscription()?).await?.into(),
            "practice" if hooks.app().is_dev() => {
                let mut practice = NewSubscription::to([origin, PRACTICE_PATH].concat());
                let label = hooks
                    .app()
                    .lang()
                    .pick("Practice endpoint", "Endpoint de treino");
                practice.label = Some(label.to_owned());
                let credentials = hooks.subscribe(admin, practice).await?;
                let ping = hooks.ping(admin, &credentials.id).await?;
                return Ok((credentials.into(), Some(ping)));
            }
            "test" => return Ok((Done::Queued, Some(hooks.ping(admin, id).await?))),
            "retry" => return Ok((Done::Queued, Some(hooks.retry(admin, id).await?))),
            "revoke" => hooks.revoke(admin, id).await.map(|()| Done::Revoked)?,
            "rotate" => {
                let overlap = self.leaked.as_ref().map_or(Overlap::Day, |_| Overlap::None);
                hooks.rotate(admin, id, overlap).await?.into()
            }
            "end-overlap" => hooks
                .end_overlap(admin, id)
                .await
                .map(|()| Done::OverlapEnded)?,
            "recover" => {
                let since = self.since.as_deref().map(parse_since).transpose()?;
                hooks
                    .recover(admin, id, since)
                    .await
                    .map(|()| Done::Recovered)?
            }
            other => {
                return Err(Error::Invalid(phrase!(
                    "`{other}` is not an action of this screen",
                    "`{other}` não é uma ação desta tela"
                )));
            }
        };
        Ok((done, None))
    }

    fn subscription(&self) -> Result<NewSubscription, Error> {
        Ok(NewSubscription {
            url: self.url.clone(),
            label: self.label.clone(),
            events: Some(self.events.clone()),
            signing: self.signing.as_deref().map(str::parse).transpose()?,
            tenant: self
                .tenant
                .clone()
                .filter(|tenant| !tenant.trim().is_empty()),
        })
    }
}
