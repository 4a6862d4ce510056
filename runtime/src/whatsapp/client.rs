//! Sends through the Graph API.

use std::sync::Arc;
use std::time::Duration;

use axum::http::{Method, StatusCode, header};
use reqwest::{Body, RequestBuilder, Response};
use serde_json::{Value, json};

use super::parse::fault;
use super::{Error, Message, Template};
use crate::connections::{Auth, Connection, Connections, Draft, Need};
use crate::inbox::Json;
use crate::lang::phrase;
use crate::net::{describe, read_start};
use crate::{App, Clock};

const CONNECTION: &str = "whatsapp";
const TEXT_LIMIT: usize = 4096;
const ANSWER_LIMIT: usize = 64 * 1024;
/// Well within a handler's minute, so that a send that hangs is reported and not just cut off.
const TIMEOUT: Duration = Duration::from_secs(15);

/// Sends from the number in the connection `whatsapp`, which is read anew for each call. Routes take
/// it as `Use<Client>`. No call is ever repeated: see [`Error::can_retry`].
#[derive(Clone)]
pub struct Client {
    connections: Connections,
    clock: Clock,
    /// The number at which the update being handled arrived, or nothing.
    arrived_at: String,
}

/// A message that Meta has accepted. Whether it arrived is told later, by a status with this id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sent {
    /// `wamid.…`
    pub id: String,
}

impl Client {
    pub(super) fn new(app: &App) -> Self {
        Self {
            connections: Connections::of(app),
            clock: app.clock().clone(),
            arrived_at: String::new(),
        }
    }

    /// The same client, refusing to act unless the connection is for this number.
    pub(super) fn at(&self, phone_number_id: &str) -> Self {
        Self {
            arrived_at: phone_number_id.to_owned(),
            ..self.clone()
        }
    }

    /// The id of the number that it sends from.
    pub async fn phone_number_id(&self) -> Result<String, Error> {
        Ok(self.at("").connect().await?.1)
    }

    /// Sends up to 4,096 characters to a phone number with its country code, or to a user id.
    ///
    /// This works only within 24 hours of that person's last message. Outside that window it fails
    /// with [`Error::WindowClosed`], here or later in a failed status: use
    /// [`send_template`](Self::send_template).
    pub async fn send_text(&self, to: &str, text: &str) -> Result<Sent, Error> {
        self.send(to, text_message(text)?).await
    }

    /// Sends an approved template. Unlike [`send_text`](Self::send_text), it also works outside the
    /// 24-hour window, so it is how a conversation is started.
    pub async fn send_template(&self, to: &str, template: &Template) -> Result<Sent, Error> {
        let message = json!({"type": "template", "template": template.to_json()});
        self.send(to, message).await
    }

    /// As [`send_text`](Self::send_text), to the sender of `message` and quoting it.
    pub async fn reply(&self, message: &Message, text: &str) -> Result<Sent, Error> {
        let mut reply = text_message(text)?;
        reply["context"] = json!({"message_id": message.id});
        let client = self.at(&message.phone_number_id);
        client.send(&message.from, reply).await
    }

    /// Shows `message`, and those before it in the chat, as read.
    pub async fn mark_read(&self, message: &Message) -> Result<(), Error> {
        let read = json!({"status": "read", "message_id": message.id});
        let answer = self.at(&message.phone_number_id).post(read).await;
        answer.map(drop).map_err(harmless)
    }

    async fn send(&self, to: &str, mut message: Value) -> Result<Sent, Error> {
        let (field, address) = address(to)?;
        message["recipient_type"] = "individual".into();
        message[field] = address.into();
        let answer = self.post(message).await?;
        let sent = Json::parse(&answer).unwrap_or_default().get("messages");
        let id = sent.items(1).pop().and_then(|sent| sent.get("id").text());
        let id = id.ok_or_else(|| Error::Unconfirmed("the answer has no message id".into()))?;
        Ok(Sent { id })
    }

    async fn post(&self, mut body: Value) -> Result<Vec<u8>, Error> {
        body["messaging_product"] = "whatsapp".into();
        let (connection, _) = self.connect().await?;
        let request = connection.request(Method::POST, "messages")?;
        let request = request.header(header::CONTENT_TYPE, "application/json");
        self.call(&connection, request.body(body.to_string())).await
    }

    /// The connection and its phone number id.
    pub(super) async fn connect(&self) -> Result<(Connection, String), Error> {
        let connection = self.connections.get(CONNECTION).await?;
        let ours = number_in(&connection.summary().base_url).to_owned();
        if !self.arrived_at.is_empty() && self.arrived_at != ours {
            let theirs = self.arrived_at.clone();
            return Err(Error::OtherNumber { ours, theirs });
        }
        Ok((connection, ours))
    }

    /// Makes a call, and returns the body of a 2xx.
    pub(super) async fn call(
        &self,
        connection: &Connection,
        request: RequestBuilder,
    ) -> Result<Vec<u8>, Error> {
        let exchange = async {
            let response = connection.send(request).await.map_err(not_answered)?;
            let (mut body, response) = (Vec::new(), successful(response).await?);
            let read = read_start(Body::from(response), ANSWER_LIMIT, &mut body).await;
            read.map(|()| body).map_err(not_answered)
        };
        tokio::select! {
            () = self.clock.sleep_until(self.clock.now() + TIMEOUT) => {
                Err(Error::Unconfirmed(format!("no answer in {} s", TIMEOUT.as_secs())))
            }
            answer = exchange => answer,
        }
    }
}

/// A 2xx as it is; any other answer as the error that it reports.
pub(super) async fn successful(response: Response) -> Result<Response, Error> {
    let (status, mut body) = (response.status(), Vec::new());
    if status.is_success() {
        return Ok(response);
    }
    // The status alone still tells something.
    let _ = read_start(Body::from(response), ANSWER_LIMIT, &mut body).await;
    let error = Json::parse(&body).unwrap_or_default().get("error");
    let mut fault = fault(error);
    if fault.message.is_empty() {
        fault.message = format!("HTTP {status}");
    }
    let passing = status.is_server_error() || error.get("is_transient").is_true();
    Err(match (Error::from(fault), status) {
        // A gateway that gave up does not know what became of the call.
        (Error::Refused(fault), StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT) => {
            Error::Unconfirmed(fault.to_string())
        }
        (Error::Refused(fault), StatusCode::TOO_MANY_REQUESTS) => Error::RateLimited(fault),
        (Error::Refused(fault), _) if passing => Error::Unavailable(fault),
        (error, _) => error,
    })
}

pub(super) fn not_answered(error: crate::Error) -> Error {
    let never_left = match &error {
        crate::Error::Other(cause) => cause.downcast_ref().is_some_and(reqwest::Error::is_connect),
        _ => true,
    };
    match never_left {
        true => Error::Unreachable(describe(error)),
        false => Error::Unconfirmed(describe(error)),
    }
}

/// For a call that is safe to repeat, no answer is no different from no connection.
pub(super) fn harmless(error: Error) -> Error {
    match error {
        Error::Unconfirmed(cause) => Error::Unreachable(cause),
        error => error,
    }
}

fn text_message(text: &str) -> Result<Value, Error> {
    let length = text.chars().count();
    if text.trim().is_empty() || length > TEXT_LIMIT {
        return Err(Error::Invalid(format!(
            "a text is not blank and has up to {TEXT_LIMIT} characters; this one has {length}"
        )));
    }
    Ok(json!({"type": "text", "text": {"body": text}}))
}

/// The field and the value that address someone.
fn address(to: &str) -> Result<(&'static str, String), Error> {
    let to = to.trim();
    if let [a, b, b'.', _, ..] = to.as_bytes()
        && a.is_ascii_alphabetic()
        && b.is_ascii_alphabetic()
    {
        return Ok(("recipient", to.to_owned()));
    }
    let is_layout = |c: &char| c.is_whitespace() || "+-().".contains(*c);
    let digits: String = to.chars().filter(|c| !is_layout(c)).collect();
    if !is_number(&digits) || digits.starts_with('0') {
        let advice = "the recipient is neither a phone number with its country code nor a user id";
        return Err(Error::Invalid(advice.into()));
    }
    // With no `+`, Meta may put the business's own country code in front.
    Ok(("to", format!("+{digits}")))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn number_in(base_url: &str) -> &str {
    base_url
        .splitn(4, '/')
        .nth(3)
        .and_then(|path| path.rsplit('/').next())
        .unwrap_or_default()
}

pub(super) fn need() -> Need {
    let check = |draft: &Draft| {
        let number = number_in(&draft.base_url);
        let is_version = number.starts_with('v') && number.contains('.');
        let is_placeholder = number.contains("%3C") || number == "PHONE_NUMBER_ID";
        if number.is_empty() || is_version || is_placeholder || number == "messages" {
            return Err(phrase!(
                "the base URL must end in the phone number id, as in \
                 https://graph.facebook.com/v26.0/123456789012345",
                "a URL base deve terminar no id do número de telefone, como em \
                 https://graph.facebook.com/v26.0/123456789012345"
            ));
        }
        Ok(())
    };
    Need {
        base_url: "https://graph.facebook.com/v26.0/PHONE_NUMBER_ID",
        hint: |lang| {
            lang.pick(
                "The access token and the phone number id, from WhatsApp → API Setup in Meta's \
                 dashboard. The id is not the phone number itself.",
                "O token de acesso e o id do número, em WhatsApp → Configuração da API no painel \
                 da Meta. O id não é o próprio número de telefone.",
            )
        },
        check: Some(Arc::new(check)),
        ..Need::new(CONNECTION, Auth::Bearer)
    }
}
