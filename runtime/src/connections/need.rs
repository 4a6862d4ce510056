//! What the app tells the screen about a connection that it uses.

use std::sync::Arc;

use super::{Auth, Draft};
use crate::{Lang, Phrase, Secret};

/// Refuses, with the reason, values that the app could not use.
pub type Check = Arc<dyn Fn(&Draft) -> Result<(), Phrase> + Send + Sync>;

/// A connection that the app uses. The screen shows a form for it until it is saved.
#[derive(Clone)]
pub struct Need {
    /// The connection's name.
    pub name: String,
    /// How the service takes its credential.
    pub auth: Auth,
    /// What the form offers as the base URL.
    pub base_url: &'static str,
    /// Where to find the values.
    pub hint: fn(Lang) -> &'static str,
    /// The path at which the provider reaches this app.
    pub callback: Option<String>,
    /// Derives from the secret a token that the provider's dashboard asks for.
    pub verify_token: Option<fn(&Secret) -> String>,
    /// Runs before each save.
    pub check: Option<Check>,
}

impl Need {
    /// A connection of this name, with nothing to paste elsewhere.
    pub fn new(name: &str, auth: Auth) -> Self {
        Self {
            name: name.trim().to_ascii_lowercase(),
            auth,
            base_url: "",
            hint: |_| "",
            callback: None,
            verify_token: None,
            check: None,
        }
    }
}
