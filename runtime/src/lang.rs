//! The languages that screens speak.

use std::fmt;

/// A language of the screens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Lang {
    /// English.
    #[default]
    En,
    /// Brazilian Portuguese.
    Pt,
}

impl Lang {
    /// Picks this language's text. Taking both means that a missing translation does not compile.
    pub fn pick<T>(self, en: T, pt: T) -> T {
        match self {
            Self::En => en,
            Self::Pt => pt,
        }
    }

    /// The value of HTML's `lang` attribute.
    pub fn tag(self) -> &'static str {
        self.pick("en", "pt-BR")
    }
}

/// A message in every language, made where the reader's language is not known.
///
/// It displays in English.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Phrase {
    /// The English text.
    pub en: String,
    /// The Portuguese text.
    pub pt: String,
}

impl Phrase {
    /// The text in `lang`.
    pub fn get(&self, lang: Lang) -> &str {
        lang.pick(&self.en, &self.pt)
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.en)
    }
}

/// Formats a [`Phrase`] from its English and Portuguese forms.
macro_rules! phrase {
    ($en:literal, $pt:literal $(,)?) => {
        $crate::Phrase {
            en: format!($en),
            pt: format!($pt),
        }
    };
}
pub(crate) use phrase;
