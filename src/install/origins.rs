//! Finds installed recipes again.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::Result;

use crate::app::App;
use crate::app::lock::Installed;
use crate::recipe::{Catalogue, Source};

/// The catalogues that installed recipes came from, each opened once.
#[derive(Default)]
pub struct Origins(HashMap<Option<String>, Catalogue>);

impl Origins {
    pub fn of(&mut self, app: &App, installed: &Installed) -> Result<&Catalogue> {
        Ok(match self.0.entry(installed.source.clone()) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => {
                let source = installed
                    .source
                    .as_ref()
                    .map(|location| Source::open(location, app.files.root()));
                place.insert(Catalogue::new(source.transpose()?))
            }
        })
    }
}
