//! Parameters, from the schemas of a `Path` and a `Query`.

use serde_json::{Value, json};

/// `place` is `path`, `query` or `header`.
pub fn parameter(place: &str, name: &str, is_required: bool, schema: &Value) -> Value {
    let mut parameter = json!({ "name": name, "in": place, "required": is_required });
    let mut schema = schema.clone();
    if let Some(description) = schema
        .as_object_mut()
        .and_then(|all| all.remove("description"))
    {
        parameter["description"] = description;
    }
    parameter["schema"] = without_null(schema);
    parameter
}

/// A parameter can be absent, but never null.
fn without_null(mut schema: Value) -> Value {
    if let Some([only, null]) = schema["type"].as_array().map(Vec::as_slice)
        && null == "null"
    {
        schema["type"] = only.clone();
        if schema.get("default") == Some(&Value::Null) {
            schema.as_object_mut().map(|all| all.remove("default"));
        }
    }
    match schema["anyOf"].as_array().map(Vec::as_slice) {
        Some([only, null]) if null["type"] == "null" => only.clone(),
        _ => schema,
    }
}

/// Each `{name}` of `path`, typed by a struct's field, a tuple's item or a lone value.
pub fn of_path(path: &str, schema: &Value) -> Vec<Value> {
    let text = json!({ "type": "string" });
    let names = path
        .split('/')
        .filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let is_lone = schema
        .get("type")
        .is_some_and(|kind| kind != "object" && kind != "array")
        || schema.get("oneOf").is_some();
    let each = names.enumerate().map(|(index, name)| {
        let own = schema["properties"]
            .get(name)
            .or(schema["prefixItems"].get(index));
        let own = own.or(is_lone.then_some(schema));
        parameter("path", name, true, own.unwrap_or(&text))
    });
    each.collect()
}

pub fn of_query(schema: &Value, is_optional: bool) -> Vec<Value> {
    let Some(fields) = schema["properties"].as_object() else {
        // An object in a query is spelt out as its keys, so this name is never sent.
        return vec![parameter(
            "query",
            "parameters",
            false,
            &json!({ "type": "object" }),
        )];
    };
    let required = schema["required"].as_array().filter(|_| !is_optional);
    let each = fields.iter().map(|(name, field)| {
        let is_required = required.is_some_and(|all| all.iter().any(|other| other == name));
        parameter("query", name, is_required, field)
    });
    each.collect()
}
