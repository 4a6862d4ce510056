//! The document's components.
//!
//! serde may read a type otherwise than it writes it, so each direction has its own generator.
//! A type that goes both ways is one component, unless its fields differ between them.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;
use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

const READ: &str = "#/read/";
const WRITTEN: &str = "#/written/";
const PROBLEM: &str = "Problem";

type Generate = fn(&mut SchemaGenerator) -> Schema;

/// A type that has a schema.
#[derive(Clone, Copy)]
pub struct Typed {
    pub referred: Generate,
    pub inline: Generate,
}

pub struct Schemas {
    read: SchemaGenerator,
    written: SchemaGenerator,
}

/// The name of each component, by its direction and its generator's name for it.
type Names = BTreeMap<String, String>;

impl Schemas {
    pub fn new() -> Self {
        let settings = |path: &'static str| {
            SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = path.into())
        };
        Self {
            read: settings(READ).for_deserialize().into_generator(),
            written: settings(WRITTEN).for_serialize().into_generator(),
        }
    }

    /// The schema of what the app reads; with no type, anything.
    pub fn read(&mut self, typed: Option<Typed>) -> Value {
        as_object(typed.map(|typed| (typed.referred)(&mut self.read)))
    }

    pub fn written(&mut self, generate: Option<Generate>) -> Value {
        as_object(generate.map(|generate| generate(&mut self.written)))
    }

    /// The schema itself of what the app reads, for taking apart.
    pub fn fields(&mut self, typed: Option<Typed>) -> Value {
        let schema = as_object(typed.map(|typed| (typed.inline)(&mut self.read)));
        self.target(&schema).cloned().unwrap_or(schema)
    }

    /// The doc comment of the type that `schema` refers to.
    pub fn description(&self, schema: &Value) -> String {
        let description = self
            .target(schema)
            .and_then(|target| target["description"].as_str());
        description.unwrap_or_default().to_owned()
    }

    fn target(&self, schema: &Value) -> Option<&Value> {
        let reference = decode(schema["$ref"].as_str()?);
        match reference.strip_prefix(READ) {
            Some(name) => self.read.definitions().get(name),
            None => self
                .written
                .definitions()
                .get(reference.strip_prefix(WRITTEN)?),
        }
    }

    pub fn problem() -> Value {
        json!({ "$ref": format!("#/components/schemas/{PROBLEM}") })
    }

    /// The components, with every reference in `users` pointed at them.
    pub fn finish(mut self, users: &mut [&mut Value]) -> BTreeMap<String, Value> {
        let (read, written) = (
            self.read.take_definitions(true),
            self.written.take_definitions(true),
        );
        let mut shared: BTreeSet<&String> = read
            .keys()
            .filter(|name| written.contains_key(*name))
            .collect();
        // Telling one type's directions apart does the same to the types that hold it.
        loop {
            let names = names(&read, &written, &shared);
            let mut components = BTreeMap::from([(PROBLEM.to_owned(), problem())]);
            let before = shared.len();
            for (direction, definitions) in [(WRITTEN, &written), (READ, &read)] {
                for (name, schema) in definitions {
                    let (component, mut schema) =
                        (&names[&format!("{direction}{name}")], schema.clone());
                    point(&mut schema, &names);
                    match components
                        .get(component)
                        .map(|other| common(other, &schema))
                    {
                        Some(None) => drop(shared.remove(name)),
                        both => drop(
                            components.insert(component.clone(), both.flatten().unwrap_or(schema)),
                        ),
                    }
                }
            }
            if shared.len() == before {
                users.iter_mut().for_each(|user| point(user, &names));
                return components;
            }
        }
    }
}

/// `true` is a schema too, but many tools expect an object.
fn as_object(schema: Option<Schema>) -> Value {
    let mut schema = schema.unwrap_or_default();
    schema.ensure_object();
    schema.to_value()
}

fn problem() -> Value {
    json!({
        "description": "Why a request failed (RFC 9457).",
        "type": "object",
        "properties": {
            "title": { "type": "string" },
            "status": { "type": "integer" },
            "detail": { "type": "string" },
        },
        "required": ["title", "status", "detail"],
    })
}

fn names(
    read: &Map<String, Value>,
    written: &Map<String, Value>,
    shared: &BTreeSet<&String>,
) -> Names {
    let mut taken = BTreeSet::from([PROBLEM.to_owned()]);
    let mut names = Names::new();
    for name in written.keys() {
        names.insert(format!("{WRITTEN}{name}"), claim(name, &mut taken));
    }
    for name in read.keys() {
        let component = match names.get(&format!("{WRITTEN}{name}")) {
            Some(component) if shared.contains(name) => component.clone(),
            Some(_) => claim(&format!("{name}Input"), &mut taken),
            None => claim(name, &mut taken),
        };
        names.insert(format!("{READ}{name}"), component);
    }
    names
}

/// A name like `wanted` that OpenAPI allows, and that is not yet taken.
pub fn claim(wanted: &str, taken: &mut BTreeSet<String>) -> String {
    let plain = wanted.replace(
        |c: char| !c.is_ascii_alphanumeric() && !".-".contains(c),
        "_",
    );
    let (mut name, mut number) = (plain.clone(), 1);
    while !taken.insert(name.clone()) {
        number += 1;
        name = format!("{plain}{number}");
    }
    name
}

fn decode(reference: &str) -> String {
    let pointer = percent_decode_str(reference).decode_utf8_lossy();
    pointer.replace("~1", "/").replace("~0", "~")
}

fn point(value: &mut Value, names: &Names) {
    if let Some(Value::String(reference)) = value.get_mut("$ref")
        && let Some(name) = names.get(&decode(reference))
    {
        *reference = format!("#/components/schemas/{name}");
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| point(item, names)),
        Value::Object(map) => map.values_mut().for_each(|item| point(item, names)),
        _ => {}
    }
}

/// One schema for both, if they differ only in which fields are required.
fn common(a: &Value, b: &Value) -> Option<Value> {
    match (a, b) {
        (Value::Object(a), Value::Object(b)) => {
            let (mut a, mut b) = (a.clone(), b.clone());
            let (ours, theirs) = (take_required(&mut a), take_required(&mut b));
            if a.len() != b.len() {
                return None;
            }
            for (key, value) in &mut a {
                *value = common(value, b.get(key)?)?;
            }
            let required = Vec::from_iter(ours.into_iter().filter(|name| theirs.contains(name)));
            if !required.is_empty() {
                a.insert("required".to_owned(), required.into());
            }
            Some(a.into())
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).map(|(a, b)| common(a, b)).collect()
        }
        _ => (a == b).then(|| a.clone()),
    }
}

fn take_required(schema: &mut Map<String, Value>) -> Vec<Value> {
    // A field may itself be named `required`, but its schema is no list.
    let names = schema.get("required").and_then(Value::as_array).cloned();
    if names.is_some() {
        schema.remove("required");
    }
    names.unwrap_or_default()
}
