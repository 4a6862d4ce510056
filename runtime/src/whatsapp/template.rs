//! An approved template, with the values of its variables.

use serde_json::{Value, json};

/// A template message, for [`Client::send_template`](super::Client::send_template).
///
/// ```
/// let template = trilha::whatsapp::Template::new("order_shipped", "pt_BR")
///     .param("#1042")
///     .quick_reply(0, "track-1042");
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Template {
    name: String,
    language: String,
    header: Option<Value>,
    body: Vec<Value>,
    buttons: Vec<Value>,
}

impl Template {
    /// The template of this name in this language, such as `en_US`.
    pub fn new(name: &str, language: &str) -> Self {
        Self {
            name: name.trim().to_owned(),
            language: language.trim().replace('-', "_"),
            header: None,
            body: Vec::new(),
            buttons: Vec::new(),
        }
    }

    /// Fills the body's next numbered variable.
    pub fn param(mut self, text: &str) -> Self {
        self.body.push(json!({"type": "text", "text": text}));
        self
    }

    /// Fills a named variable of the body.
    pub fn named(mut self, name: &str, text: &str) -> Self {
        let parameter = json!({"type": "text", "parameter_name": name, "text": text});
        self.body.push(parameter);
        self
    }

    /// Fills the header's variable.
    pub fn header_text(mut self, text: &str) -> Self {
        self.header = Some(json!({"type": "text", "text": text}));
        self
    }

    /// Puts an uploaded image in the header.
    pub fn header_image(mut self, media_id: &str) -> Self {
        self.header = Some(json!({"type": "image", "image": {"id": media_id}}));
        self
    }

    /// Sets what comes back as [`Message::choice`](super::Message::choice) when the button at
    /// `index`, from 0, is tapped.
    pub fn quick_reply(mut self, index: usize, payload: &str) -> Self {
        self.buttons.push(json!({
            "type": "button",
            "sub_type": "quick_reply",
            "index": index.to_string(),
            "parameters": [{"type": "payload", "payload": payload}],
        }));
        self
    }

    pub(super) fn to_json(&self) -> Value {
        let parts = [("header", self.header.as_slice()), ("body", &self.body)];
        let filled = parts.iter().filter(|(_, values)| !values.is_empty());
        let components: Vec<_> = filled
            .map(|(part, values)| json!({"type": part, "parameters": values}))
            .chain(self.buttons.iter().cloned())
            .collect();
        let mut template = json!({"name": self.name, "language": {"code": self.language}});
        if !components.is_empty() {
            template["components"] = components.into();
        }
        template
    }
}
