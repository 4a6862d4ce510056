//! The screen's one form: what was posted, and doing it.

use axum::extract::{FromRequest, Request};
use serde::Deserialize;

use crate::api::Form;
use crate::lang::phrase;
use crate::ui::visit::word;
use crate::webhook::{Credentials, Hooks, NewSubscription, Overlap, PRACTICE_PATH, parse_since};
use crate::{Admin, Error};

/// A form posted to the screen: `action`, and the fields that it takes.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Action {
    #[serde(deserialize_with = "word")]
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
        Ok(Form::from_request(request, state).await?.0)
    }
}

/// What an action did.
pub(super) enum Done {
    /// A subscription was made, or its secret was rotated.
    Keyed(Credentials),
    Queued,
    Revoked,
    Recovered,
    OverlapEnded,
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
            "subscribe" => Done::Keyed(hooks.subscribe(admin, self.subscription()?).await?),
            "practice" if hooks.app().is_dev() => {
                let mut practice = NewSubscription::to([origin, PRACTICE_PATH].concat());
                let label = hooks
                    .app()
                    .lang()
                    .pick("Practice endpoint", "Endpoint de treino");
                practice.label = Some(label.to_owned());
                let credentials = hooks.subscribe(admin, practice).await?;
                let ping = hooks.ping(admin, &credentials.id).await?;
                return Ok((Done::Keyed(credentials), Some(ping)));
            }
            "test" => return Ok((Done::Queued, Some(hooks.ping(admin, id).await?))),
            "retry" => return Ok((Done::Queued, Some(hooks.retry(admin, id).await?))),
            "revoke" => hooks.revoke(admin, id).await.map(|()| Done::Revoked)?,
            "rotate" => {
                let overlap = self.leaked.as_ref().map_or(Overlap::Day, |_| Overlap::None);
                Done::Keyed(hooks.rotate(admin, id, overlap).await?)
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
