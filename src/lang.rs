//! The language of messages and generated screens.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

/// Formats a message in the user's language: English first, then Portuguese.
macro_rules! tr {
    ($en:literal, $pt:literal $(, $argument:expr)* $(,)?) => {
        match $crate::lang::current() {
            $crate::lang::Lang::En => format!($en $(, $argument)*),
            $crate::lang::Lang::Pt => format!($pt $(, $argument)*),
        }
    };
}
pub(crate) use tr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lang {
    #[default]
    En,
    Pt,
}

impl Lang {
    /// Reads `pt`, and locale names such as `pt-BR` or `pt_BR.UTF-8`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let language = text.trim().split(['-', '_', '.']).next();
        match language.map(str::to_ascii_lowercase).as_deref() {
            Some("en") => Ok(Self::En),
            Some("pt") => Ok(Self::Pt),
            _ => Err(tr!(
                "the languages are `en` and `pt`",
                "os idiomas são `en` e `pt`"
            )),
        }
    }

    pub fn code(self) -> &'static str {
        match self {
            Self::En => "en",
            Self::Pt => "pt",
        }
    }
}

static CHOSEN: OnceLock<Lang> = OnceLock::new();

/// Sets the language of messages. The first call wins: flag, then variable, then the app's lock.
pub fn prefer(lang: Lang) {
    CHOSEN.get_or_init(|| lang);
}

pub fn current() -> Lang {
    CHOSEN.get().copied().unwrap_or_default()
}
