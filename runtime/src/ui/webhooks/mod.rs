//! The `/webhooks` screen. [`Screen`] reads the request and acts on it; the app's page maps the
//! [`Listing`] to a [`Panel`] of plain rows, which is what gets drawn.

mod action;
mod deliveries;
mod draw;
mod rows;
mod screen;
mod subscriptions;

pub use self::action::Action;
pub use self::rows::{DateFormat, DeliveryRow, Listing, Panel, SubscriptionRow};
pub use self::screen::Screen;
