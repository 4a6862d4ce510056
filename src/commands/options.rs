//! What `--from` and `--set` stand for.

use anyhow::Result;

use crate::app;
use crate::cli::Inputs;
use crate::recipe::params::Params;
use crate::recipe::{Catalogue, Source};

impl Inputs {
    pub fn catalogue(&self) -> Result<Catalogue> {
        let here = app::current_folder()?;
        let source = self
            .from
            .as_ref()
            .map(|location| Source::open(location, &here));
        Ok(Catalogue::new(source.transpose()?))
    }

    pub fn params(&self) -> Params {
        self.set.iter().cloned().collect()
    }
}
