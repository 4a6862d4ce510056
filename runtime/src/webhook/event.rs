//! The closed list of an app's events.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;

use crate::Error;

const NAME_LIMIT: usize = 128;

/// A type that can be emitted. [`events!`](crate::events) implements it.
pub trait Event: Serialize + JsonSchema {
    /// The name that subscribers choose, and that `X-Webhook-Event` carries.
    const NAME: &'static str;
}

/// Declares the app's events: implements [`Event`](crate::webhook::Event) for each type, and
/// defines `pub fn events()`, which lists them.
#[macro_export]
macro_rules! events {
    ($($name:literal => $type:ty),* $(,)?) => {
        $(impl $crate::webhook::Event for $type {
            const NAME: &'static str = $name;
        })*

        /// Every event that this app emits.
        pub fn events() -> $crate::webhook::Events {
            $crate::webhook::Events::default()$(.with::<$type>())*
        }

        $crate::when_probing! {
            #[test]
            fn trilha_openapi_events() {
                $crate::openapi::document::add_events(::std::module_path!(), &events());
            }
        }
    };
}

/// One entry of [`Events`].
#[derive(Debug, Clone, Copy)]
pub struct EventKind {
    /// The event's name.
    pub name: &'static str,
    /// The schema of its payload.
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

/// The events of an app.
#[derive(Debug, Clone, Default)]
pub struct Events(Vec<EventKind>);

impl Events {
    /// The same list, and `E`.
    pub fn with<E: Event>(mut self) -> Self {
        self.0.push(EventKind {
            name: E::NAME,
            schema: SchemaGenerator::subschema_for::<E>,
        });
        self
    }

    /// The events, in the order declared.
    pub fn iter(&self) -> impl Iterator<Item = &EventKind> {
        self.0.iter()
    }

    /// The declared name that `typed` means: itself, or the only one that differs just in case.
    pub fn find(&self, typed: &str) -> Result<&'static str, Error> {
        let mut names = self.iter().map(|kind| kind.name);
        let found = names.find(|name| name.eq_ignore_ascii_case(typed.trim()));
        found.ok_or_else(|| Error::UnknownEvent(typed.chars().take(NAME_LIMIT).collect()))
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        for (index, EventKind { name, .. }) in self.iter().enumerate() {
            let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-:".contains(&byte);
            let is_twin = |earlier: &EventKind| earlier.name.eq_ignore_ascii_case(name);
            if name.is_empty() || name.len() > NAME_LIMIT || !name.bytes().all(allowed) {
                return Err(Error::Config(format!(
                    "the event name `{name}` must be 1 to {NAME_LIMIT} letters, digits or `._-:`"
                )));
            } else if self.0[..index].iter().any(is_twin) {
                return Err(Error::Config(format!("two events are named `{name}`")));
            }
        }
        Ok(())
    }
}
