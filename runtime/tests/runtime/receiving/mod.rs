//! Connections, the inbox, its providers and its screens.

mod browser;
mod connections;
mod corpus;
mod fixture;
mod handling;
mod intake;
mod providers;
mod replicas;
mod screens;
mod secrets;
mod whatsapp_client;
mod whatsapp_parse;
mod whatsapp_webhook;
