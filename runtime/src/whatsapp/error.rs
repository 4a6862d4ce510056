//! Why a call to WhatsApp failed, and whether trying again can help.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An error as Meta reports it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// Meta's code. Decide by this, never by the wording.
    pub code: Option<i64>,
    /// Meta's message.
    pub message: String,
    /// More about it.
    pub details: Option<String>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(details) = &self.details {
            write!(f, ": {details}")?;
        }
        self.code.map_or(Ok(()), |code| write!(f, " (code {code})"))
    }
}

/// Why a message was not sent, or a file not fetched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The person last wrote over 24 hours ago, so only a template reaches them.
    #[error("over 24 hours have passed since this person wrote; use `send_template`")]
    WindowClosed,
    /// Too many calls, from this number or to this person.
    #[error("WhatsApp asks to slow down: {0}")]
    RateLimited(Fault),
    /// The access token has expired, or is wrong.
    #[error("the access token is refused; save a new one in the connection `whatsapp`: {0}")]
    Token(Fault),
    /// Meta has an outage.
    #[error("WhatsApp is unavailable: {0}")]
    Unavailable(Fault),
    /// Meta refused for any other reason: an unknown template, someone who is not on WhatsApp.
    #[error("WhatsApp refused: {0}")]
    Refused(Fault),
    /// The call did not get through, and nothing was sent to anyone.
    #[error("WhatsApp could not be reached: {0}")]
    Unreachable(String),
    /// A message left, and no answer came. Meta has no idempotency key, so sending it again may
    /// deliver it twice.
    #[error("the message may or may not have been sent: {0}")]
    Unconfirmed(String),
    /// The update arrived at another number than the connection's, so nothing was sent.
    #[error("this arrived at the number id `{theirs}`, and the connection sends from `{ours}`")]
    OtherNumber {
        /// The phone number id in the connection.
        ours: String,
        /// The one at which the update arrived.
        theirs: String,
    },
    /// The call was not made, since a value cannot be right.
    #[error("{0}")]
    Invalid(String),
    /// The connection `whatsapp` is missing, unusable or could not be read.
    #[error("{0}")]
    Connection(#[from] crate::Error),
}

impl Error {
    /// Whether the same call, made later, can succeed and is safe to make.
    pub fn can_retry(&self) -> bool {
        matches!(
            self,
            Self::RateLimited(_)
                | Self::Unavailable(_)
                | Self::Unreachable(_)
                | Self::Connection(crate::Error::Storage(_))
        )
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault.code {
            Some(131_047) => Self::WindowClosed,
            Some(4 | 80_007 | 130_429 | 131_056) => Self::RateLimited(fault),
            Some(0 | 190) => Self::Token(fault),
            Some(2 | 131_000 | 131_016 | 131_057 | 133_004) => Self::Unavailable(fault),
            _ => Self::Refused(fault),
        }
    }
}
