//! Gathers what the probe's tests find, and writes the document.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::{env, fs};

use schemars::{Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value, json};

pub use super::operation::Endpoint;
use super::operation::{self, BEARER};
use super::schemas::{Schemas, claim};
use super::webhooks;

type Payload = fn(&mut SchemaGenerator) -> Schema;

struct Findings {
    endpoints: Vec<Endpoint>,
    events: BTreeMap<&'static str, Payload>,
}

static FINDINGS: Mutex<Findings> = Mutex::new(Findings {
    endpoints: Vec::new(),
    events: BTreeMap::new(),
});

/// Adds the app's handlers.
pub fn add_endpoints(endpoints: &[fn() -> Endpoint]) {
    add(|findings| {
        findings
            .endpoints
            .extend(endpoints.iter().map(|find| find()))
    });
}

/// Adds the events that `module` declares, unless they are only for its tests.
#[cfg(feature = "webhooks")]
pub fn add_events(module: &str, events: &crate::webhook::Events) {
    let mut names = module.split("::").skip(1);
    if !names.any(|name| matches!(name, "test" | "tests")) {
        let events = events.iter().map(|kind| (kind.name, kind.schema));
        add(|findings| findings.events.extend(events));
    }
}

/// Tests run in any order, so each writes all that is known by then.
fn add(find: impl FnOnce(&mut Findings)) {
    let mut findings = FINDINGS.lock().expect("no other part of the probe failed");
    find(&mut findings);
    let text = serde_json::to_string_pretty(&findings.document()).expect("it is plain JSON");
    let path = env::var_os("TRILHA_OPENAPI_OUTPUT").expect("`trilha openapi` runs this test");
    fs::write(path, text + "\n").expect("the document can be written");
}

/// A struct, to keep the sections in their customary order.
#[derive(Serialize)]
struct Document {
    openapi: &'static str,
    info: Value,
    paths: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    webhooks: Value,
    components: Value,
}

impl Findings {
    fn document(&self) -> Document {
        let mut schemas = Schemas::new();
        let mut webhooks = self.webhooks(&mut schemas);
        let mut paths = self.paths(&mut schemas);
        let schemas = schemas.finish(&mut [&mut paths, &mut webhooks]);
        let bearer =
            json!({ "type": "http", "scheme": "bearer", "description": "TRILHA_ADMIN_TOKEN" });
        let package = |key| env::var(format!("CARGO_PKG_{key}")).unwrap_or_default();
        let info = [
            ("title", "NAME"),
            ("version", "VERSION"),
            ("description", "DESCRIPTION"),
        ];
        let info = info.map(|(field, key)| (field, package(key)));
        Document {
            openapi: "3.1.0",
            info: info
                .into_iter()
                .filter(|(_, text)| !text.is_empty())
                .collect(),
            paths,
            webhooks,
            components: json!({ "schemas": schemas, "securitySchemes": { BEARER: bearer } }),
        }
    }

    fn paths(&self, schemas: &mut Schemas) -> Value {
        let events: Vec<&str> = self.events.keys().copied().collect();
        let (mut paths, mut ids) = (json!({}), BTreeSet::new());
        for endpoint in &self.endpoints {
            let Endpoint { method, path, .. } = endpoint;
            let mut operation = operation::describe(endpoint, schemas, &events);
            let words = format!("{method}{}", path.replace(['{', '}'], ""));
            operation["operationId"] = claim(words.trim_end_matches('/'), &mut ids).into();
            paths[path][method] = operation;
        }
        paths
    }

    fn webhooks(&self, schemas: &mut Schemas) -> Value {
        let mut section = Value::Null;
        if cfg!(feature = "webhooks") {
            section["ping"] = webhooks::ping();
        }
        for (name, payload) in &self.events {
            let payload = schemas.written(Some(*payload));
            section[name] = webhooks::delivery(name, &schemas.description(&payload), payload);
        }
        section
    }
}
