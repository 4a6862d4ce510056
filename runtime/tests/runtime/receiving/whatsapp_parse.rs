//! From Meta's JSON to messages, statuses and changes.

use proptest::prelude::{Just, Strategy, any, prop, prop_oneof};
use proptest::test_runner::{Config, TestRunner};
use serde_json::{Value, json};
use trilha::whatsapp::{Message, Update, parse};

use super::fixture::{NUMBER, text, whatsapp_body};

fn updates(value: Value) -> Vec<Update> {
    parse(whatsapp_body(value).to_string().as_bytes()).unwrap()
}

fn messages(updates: Vec<Update>) -> Vec<Message> {
    let message = |update| match update {
        Update::Message(message) => Some(*message),
        _ => None,
    };
    updates.into_iter().filter_map(message).collect()
}

#[test]
fn every_kind_of_message_comes_in_one_shape() {
    let file = |mime_type: &str| json!({"id": "7", "mime_type": mime_type});
    let choice = |kind: &str, chosen: Value| json!({"type": kind, kind: chosen});
    let place = json!({"latitude": -23.5, "longitude": 46, "name": "Sé", "address": null});
    let card =
        json!({"name": {"formatted_name": "A B"}, "phones": [{"phone": "+1 555"}, {"wa_id": "2"}]});
    let edited = json!({"type": "image", "image": {"id": "7", "caption": "new"}, "context": {"id": "other"}});
    #[rustfmt::skip]
    let kinds = [
        ("text", json!({"body": " a\r\n😀 "}), json!({"/text": " a\r\n😀 ", "/media": null, "/reply_to": null})),
        ("video", json!({"id": "7", "caption": "c"}), json!({"/text": "c", "/media/id": "7"})),
        ("sticker", file("image/webp"), json!({"/text": "", "/media/mime_type": "image/webp"})),
        ("location", place, json!({"/text": "-23.5,46", "/location/name": "Sé"})),
        ("contacts", json!([card, {}]), json!({"/contacts/0": {"name": "A B", "phones": ["+1 555", "2"]}})),
        ("reaction", json!({"message_id": "old", "emoji": "👍"}), json!({"/text": "👍", "/reply_to": "old"})),
        ("reaction", json!({"message_id": "old"}), json!({"/text": "", "/reply_to": "old"})),
        ("button", json!({"payload": "p", "text": "Yes"}), json!({"/text": "Yes", "/choice": "p"})),
        ("interactive", choice("button_reply", json!({"id": "b", "title": "No"})), json!({"/text": "No", "/choice": "b"})),
        ("interactive", choice("list_reply", json!({"id": "r", "title": "Row"})), json!({"/text": "Row", "/choice": "r"})),
        ("interactive", choice("nfm_reply", json!({"response_json": "{}"})), json!({"/choice": "{}"})),
        ("interactive", Value::Null, json!({"/text": "", "/choice": null})),
        ("edit", json!({"original_message_id": "old", "message": edited}), json!({"/text": "new", "/reply_to": "old", "/media/id": "7"})),
        ("revoke", json!({"original_message_id": "old"}), json!({"/reply_to": "old"})),
        ("hologram", file("model/gltf"), json!({"/media/id": "7", "/raw/hologram/id": "7"})),
        ("poll", json!({"id": "7"}), json!({"/media": null})),
    ];
    for (kind, content, expected) in kinds {
        let item =
            json!({"id": "new", "from": "551", "timestamp": "60", "type": kind, kind: content});
        let read = json!(messages(updates(json!({"messages": [item]})))[0]);
        let common = json!({"/id": "new", "/from": "551", "/kind": kind, "/at": "1970-01-01T00:01:00Z", "/phone_number_id": NUMBER});
        for (field, value) in [common, expected]
            .iter()
            .flat_map(|it| it.as_object().unwrap())
        {
            assert_eq!(read.pointer(field), Some(value), "{kind}{field}");
        }
    }
}

#[test]
fn each_sender_gets_their_own_name_or_none() {
    let contacts = json!([
        {"wa_id": "552", "profile": {"name": "Second"}},
        {"user_id": "BR.77", "profile": {"name": "Hidden", "username": "hidden"}},
        {"wa_id": "551"},
    ]);
    let hidden = json!({"id": "c", "from_user_id": "BR.77", "type": "text"});
    let items = json!([text("551", "a"), text("552", "b"), hidden, text("553", "d")]);
    let read = messages(updates(json!({"contacts": contacts, "messages": items})));
    assert_eq!(
        Vec::from_iter(read.iter().map(|it| (&it.from[..], it.name.as_deref()))),
        [
            ("551", None),
            ("552", Some("Second")),
            ("BR.77", Some("Hidden")),
            ("553", None)
        ]
    );

    let alone = json!({"contacts": [contacts[0]], "messages": [text("5592", "a")]});
    assert_eq!(messages(updates(alone))[0].name.as_deref(), Some("Second"));
}

#[test]
fn one_odd_update_costs_none_of_the_others() {
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let odd = [
        (
            r#"{"id":"half","type":"text","text":{"body":"a\ud83d"}}"#.to_owned(),
            true,
        ),
        (
            r#"{"id":"huge","type":"location","location":{"latitude":1e999,"longitude":0}}"#.into(),
            true,
        ),
        (
            r#"{"id":"types","from":551,"timestamp":{},"type":"text","text":"a","context":[]}"#
                .into(),
            true,
        ),
        (
            r#"{"id":"late","timestamp":"99999999999999999999","\udead":1}"#.into(),
            true,
        ),
        (
            format!(r#"{{"id":"deep","type":"text","text":{deep}}}"#),
            true,
        ),
        (r#"{"type":"text"}"#.into(), false),
        ("null".into(), false),
    ];
    let body = whatsapp_body(json!({"messages": [text("1", "before"), "ODD", text("1", "after")]}));
    for (item, is_message) in odd {
        let read = parse(body.to_string().replace(r#""ODD""#, &item).as_bytes()).unwrap();
        assert_eq!(read.len(), 3);
        match &read[1] {
            Update::Message(message) => assert!(is_message && message.raw.get() == item),
            Update::Change(change) => assert!(!is_message && change.value.get() == item),
            Update::Status(_) => panic!("a status"),
        }
        assert_eq!(messages(read).pop().unwrap().id, "after");
    }
}

#[test]
fn errors_are_never_dropped() {
    let errors = json!([{"code": 131_000, "title": "Broken", "error_data": {"details": "why"}}]);
    let beside = messages(updates(
        json!({"errors": errors, "messages": [text("1", "a")]}),
    ));
    assert_eq!(beside[0].errors[0].to_string(), "Broken: why (code 131000)");
    let alone = updates(json!({"errors": errors}));
    assert!(matches!(&alone[..], [Update::Change(it)] if it.value.get().contains("Broken")));
}

#[test]
fn a_body_of_countless_items_is_refused() {
    let body = whatsapp_body(json!({"messages": vec![0; 20_001]}));
    assert!(parse(body.to_string().as_bytes()).is_err());
}

/// Any JSON, with Meta's words as its keys and strings often enough to reach every branch.
fn any_json() -> impl Strategy<Value = Value> {
    let words = "entry changes field value messages statuses contacts errors id from type text body \
                 timestamp status edit message location latitude longitude interactive context";
    let word = || prop::sample::select(Vec::from_iter(words.split(' ').map(String::from)));
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        any::<String>().prop_map(Value::from),
        word().prop_map(Value::from),
    ];
    leaf.prop_recursive(5, 120, 12, move |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            3 => prop::collection::vec((word(), inner), 0..16).prop_map(Value::from_iter),
        ]
    })
}

#[test]
fn no_json_makes_parse_panic_or_lose_a_neighbour() {
    let config = Config {
        cases: 500,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner = TestRunner::new_with_rng(config, TestRunner::deterministic().new_rng());
    let checked = runner.run(&any_json(), |json| {
        let _ = parse(json.to_string().as_bytes());
        let items = json!([json, text("1", "neighbour")]);
        let mut body = whatsapp_body(json!({"contacts": json, "statuses": json, "messages": items}));
        body["entry"] = json!([json, {"changes": [json, {"field": "messages", "value": json}]}, body["entry"][0]]);
        let read = messages(parse(body.to_string().as_bytes()).unwrap());
        assert_eq!(read.last().unwrap().id, "neighbour");
        Ok(())
    });
    checked.unwrap();
}
