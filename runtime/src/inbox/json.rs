//! Reads a few fields of a JSON text, and leaves the rest as it is.

use std::borrow::Cow;
use std::fmt;

use jiff::Timestamp;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::body::without_bom;

/// A JSON value, still as text. What is missing or of another type reads as nothing.
///
/// No tree is built, so a large body costs no memory, and an oddity in one field (half an emoji, a
/// huge number, deep nesting) does not make the others unreadable.
#[derive(Debug, Clone, Copy)]
pub struct Json<'a>(&'a RawValue);

impl Default for Json<'_> {
    fn default() -> Self {
        Self(RawValue::NULL)
    }
}

impl<'a> Json<'a> {
    /// Checks that `bytes` are JSON.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(without_bom(bytes)).ok().map(Self)
    }

    /// A field of an object.
    pub fn get(self, name: &str) -> Self {
        self.fields([name])[0]
    }

    /// Several fields of an object, in one pass over it.
    pub fn fields<const N: usize>(self, names: [&str; N]) -> [Self; N] {
        let fields = self.is_object().then(|| self.reader());
        let fields = fields.and_then(|mut it| it.deserialize_map(Fields(names)).ok());
        fields.unwrap_or([Self::default(); N])
    }

    /// The first `limit` items of an array.
    pub fn items(self, limit: usize) -> Vec<Self> {
        let items = self.0.get().starts_with('[').then(|| self.reader());
        let items = items.and_then(|mut it| it.deserialize_seq(Items(limit)).ok());
        items.unwrap_or_default()
    }

    /// A string that is not empty, or a number as it was written.
    pub fn text(self) -> Option<String> {
        match self.0.get().as_bytes() {
            [b'"', b'"'] => None,
            [b'"', ..] => {
                let Text(bytes) = Text::deserialize(&mut self.reader()).ok()?;
                Some(String::from_utf8_lossy(&bytes).into_owned())
            }
            [b'-' | b'0'..=b'9', ..] => Some(self.0.get().to_owned()),
            _ => None,
        }
    }

    /// A time in Unix seconds, as a number or as a string.
    pub fn time(self) -> Option<Timestamp> {
        Timestamp::from_second(self.text()?.parse().ok()?).ok()
    }

    /// Whether it is `true`.
    pub fn is_true(self) -> bool {
        self.0.get() == "true"
    }

    /// Whether it is an object.
    pub fn is_object(self) -> bool {
        self.0.get().starts_with('{')
    }

    /// Whether it is `null`, or missing.
    pub fn is_null(self) -> bool {
        self.0.get() == "null"
    }

    /// Its text, as it was written.
    pub fn raw(self) -> &'a RawValue {
        self.0
    }

    fn reader(self) -> serde_json::Deserializer<serde_json::de::StrRead<'a>> {
        serde_json::Deserializer::from_str(self.0.get())
    }
}

/// A string as bytes, which unlike `String` may hold half a surrogate pair.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Text<'a>(#[serde(borrow)] Cow<'a, [u8]>);

struct Fields<'n, const N: usize>([&'n str; N]);

impl<'a, const N: usize> Visitor<'a> for Fields<'_, N> {
    type Value = [Json<'a>; N];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut found = [Json::default(); N];
        while let Some((Text(key), value)) = map.next_entry()? {
            if let Some(index) = self.0.iter().position(|name| name.as_bytes() == &*key) {
                found[index] = Json(value);
            }
        }
        Ok(found)
    }
}

struct Items(usize);

impl<'a> Visitor<'a> for Items {
    type Value = Vec<Json<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut seq: S) -> Result<Self::Value, S::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element()? {
            if items.len() < self.0 {
                items.push(Json(item));
            }
        }
        Ok(items)
    }
}
