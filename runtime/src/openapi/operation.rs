//! One handler as an OpenAPI operation.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::inference::Piece;
use super::parameters;
use super::schemas::Schemas;
use super::shape::{Maker, Role};

pub const BEARER: &str = "adminToken";
pub const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";
const PROBLEM: &str = "application/problem+json";

/// A handler: what its source says, and what the compiler does.
pub struct Endpoint {
    /// In lower case.
    pub method: &'static str,
    /// Such as `/orders/{id}`.
    pub path: &'static str,
    /// Its doc comment.
    pub doc: &'static str,
    /// The constants of `StatusCode` that its body names.
    pub statuses: &'static [&'static str],
    /// Its extractors.
    pub arguments: Vec<Piece>,
    /// What it returns, or the `Ok` of that.
    pub success: Piece,
    /// The `Err` of what it returns.
    pub failure: Piece,
}

struct Operation<'a> {
    json: Value,
    parameters: Vec<Value>,
    schemas: &'a mut Schemas,
}

pub fn describe(endpoint: &Endpoint, schemas: &mut Schemas, events: &[&str]) -> Value {
    let mut operation = Operation {
        json: documented(endpoint.doc),
        parameters: Vec::new(),
        schemas,
    };
    let argument = |role| {
        endpoint
            .arguments
            .iter()
            .find(|piece| piece.shape.role == role)
    };
    let path = match argument(Role::Path) {
        Some(piece) => operation.schemas.fields(piece.typed),
        None if argument(Role::PostedEvent).is_some() && !events.is_empty() => {
            json!({ "type": "string", "enum": events })
        }
        None => Value::Null,
    };
    operation.add_parameters(parameters::of_path(endpoint.path, &path));
    let has_body = !matches!(endpoint.method, "get" | "head");
    for piece in &endpoint.arguments {
        operation.take(piece, has_body);
    }
    operation.answer(endpoint);
    if !operation.parameters.is_empty() {
        operation.json["parameters"] = operation.parameters.into();
    }
    operation.json
}

/// A doc comment's first paragraph is the summary, and the rest the description.
pub fn documented(doc: &str) -> Value {
    let (summary, description) = doc.split_once("\n\n").unwrap_or((doc, ""));
    let texts = [
        ("summary", summary.replace('\n', " ")),
        ("description", description.to_owned()),
    ];
    texts
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .collect()
}

impl Operation<'_> {
    fn add_parameters(&mut self, parameters: Vec<Value>) {
        for new in parameters {
            let is_same = |old: &Value| old["name"] == new["name"] && old["in"] == new["in"];
            if !self.parameters.iter().any(is_same) {
                self.parameters.push(new);
            }
        }
    }

    fn take(&mut self, piece: &Piece, has_body: bool) {
        let (role, is_optional) = (piece.shape.role, piece.shape.is_optional);
        match role {
            Role::Json(maker) => {
                // Trilha reads an empty body as `{}`.
                let fields = self.schemas.fields(piece.typed);
                let may_be_empty = maker == Maker::Trilha
                    && fields["type"] == "object"
                    && ["required", "oneOf", "anyOf"]
                        .iter()
                        .all(|key| fields[key].is_null());
                let schema = self.schemas.read(piece.typed);
                self.body(JSON, schema, !is_optional && !may_be_empty);
            }
            Role::Form(maker) if has_body || maker == Maker::Trilha => {
                let schema = self.schemas.read(piece.typed);
                self.body(FORM, schema, !is_optional);
            }
            Role::Query(_) | Role::Form(_) => {
                let fields = self.schemas.fields(piece.typed);
                self.add_parameters(parameters::of_query(&fields, is_optional));
            }
            Role::Media(_) if has_body => self.body("*/*", json!({}), false),
            Role::Admin | Role::Operator if is_optional => {
                self.json["security"] = json!([{}, { BEARER: [] }]);
            }
            Role::Admin | Role::Operator => self.json["security"] = json!([{ BEARER: [] }]),
            Role::PostedEvent => {
                let optional = |place, name, description| {
                    let schema = json!({ "type": "string", "description": description });
                    parameters::parameter(place, name, false, &schema)
                };
                self.add_parameters(vec![
                    optional("query", "tenant", "Whose subscriptions get the event."),
                    optional("header", "Idempotency-Key", "Makes a repeat harmless."),
                ]);
                self.body(JSON, json!({}), true);
            }
            _ => {}
        }
        if !is_optional {
            self.refuse(role);
        }
    }

    fn body(&mut self, media: &str, schema: Value, is_required: bool) {
        self.json["requestBody"] =
            json!({ "required": is_required, "content": { media: { "schema": schema } } });
    }

    /// The answers that an extractor gives in place of the handler.
    fn refuse(&mut self, role: Role) {
        let (maker, statuses): (Maker, &[u16]) = match role {
            Role::Json(Maker::Axum) | Role::Form(Maker::Axum) => {
                (Maker::Axum, &[400, 413, 415, 422])
            }
            Role::Json(maker) => (maker, &[400, 413, 422]),
            Role::Form(maker) => (maker, &[400, 413]),
            Role::Query(maker) => (maker, &[400]),
            Role::Path => (Maker::Axum, &[400]),
            Role::Admin => (Maker::Trilha, &[401]),
            Role::Operator => (Maker::Trilha, &[401, 403]),
            Role::PostedEvent => (Maker::Trilha, &[400, 404, 413, 422]),
            _ => return,
        };
        let content = match maker {
            Maker::Axum => ("text/plain", json!({ "type": "string" })),
            Maker::Trilha => (PROBLEM, Schemas::problem()),
        };
        for status in statuses {
            self.respond(&status.to_string(), Some(content.clone()));
        }
    }

    fn answer(&mut self, endpoint: &Endpoint) {
        let (success, failure) = (&endpoint.success, &endpoint.failure);
        let named = endpoint
            .statuses
            .iter()
            .filter_map(|name| status_named(name));
        let failure_chooses = failure.shape.status.is_none() || failure.shape.role == Role::Unknown;
        let (failures, mut successes): (Vec<u16>, Vec<u16>) =
            named.partition(|status| *status >= 400 && failure_chooses);
        let is_unknown = success.shape.role == Role::Unknown;
        if !is_unknown && let Some(status) = success.shape.status {
            successes = vec![status];
        }
        let mut keys: Vec<String> = successes.iter().map(u16::to_string).collect();
        if successes.iter().all(|status| *status >= 400) {
            keys.push("2XX".to_owned());
        }
        self.respond_with(success, keys);
        if failure.shape.role != Role::Never {
            let keys = failures.iter().map(u16::to_string);
            self.respond_with(failure, keys.chain(["default".to_owned()]).collect());
        } else if is_unknown || success.shape.status.is_none() {
            self.respond("default", None);
        }
    }

    fn respond_with(&mut self, piece: &Piece, statuses: Vec<String>) {
        let media = match piece.shape.role {
            Role::Json(_) => JSON,
            Role::Form(_) => FORM,
            Role::Problem => PROBLEM,
            Role::Media(media) => media,
            _ => {
                return statuses
                    .iter()
                    .for_each(|status| self.respond(status, None));
            }
        };
        let schema = match piece.shape.role {
            Role::Problem => Schemas::problem(),
            Role::Media(_) => json!({ "type": "string" }),
            _ => self
                .schemas
                .written(piece.typed.map(|typed| typed.referred)),
        };
        for status in statuses {
            self.respond(&status, Some((media, schema.clone())));
        }
    }

    fn respond(&mut self, status: &str, content: Option<(&str, Value)>) {
        let code = StatusCode::from_bytes(status.as_bytes()).ok();
        let otherwise = if status == "2XX" {
            "Success"
        } else {
            "Any other answer"
        };
        let response = &mut self.json["responses"][status];
        response["description"] = code
            .and_then(|code| code.canonical_reason())
            .unwrap_or(otherwise)
            .into();
        if let Some((media, schema)) = content {
            response["content"][media]["schema"] = schema;
        }
    }
}

/// 201 for `CREATED`.
fn status_named(name: &str) -> Option<u16> {
    let letters = |text: &str| {
        text.replace(|c: char| !c.is_ascii_alphabetic(), "")
            .to_uppercase()
    };
    let reason = |code: u16| StatusCode::from_u16(code).ok()?.canonical_reason();
    (100..600).find(|code| reason(*code).is_some_and(|reason| letters(reason) == letters(name)))
}
