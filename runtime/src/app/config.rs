//! The app's settings, from the environment and `.env`.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr};
use std::path::Path;

use crate::{Error, Secret};

const MIN_SECRET_LENGTH: usize = 32;

/// Whether the app runs on a developer's machine or for real.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Env {
    /// Plain http and private addresses are allowed, and the screens offer ways to practise.
    Dev,
    /// The default, so that forgetting to choose is safe.
    #[default]
    Prod,
}

/// The settings that `docs/deploying.md` lists.
#[derive(Clone)]
pub struct Config {
    /// `TRILHA_ENV`.
    pub env: Env,
    /// `HOST`.
    pub host: IpAddr,
    /// `PORT`.
    pub port: u16,
    /// `TRILHA_URL`: the public origin, with no final slash.
    pub public_url: Option<String>,
    pub(crate) secret: Secret,
    pub(crate) previous_secret: Option<Secret>,
    pub(crate) admin_token: Option<Secret>,
    vars: HashMap<String, String>,
}

impl Config {
    /// Reads the environment, and `.env` in the working folder for what that lacks.
    pub fn load() -> Result<Self, Error> {
        let mut vars = read_dotenv(Path::new(".env"))?;
        // A file copied to a server must not turn production into dev.
        if !cfg!(debug_assertions) {
            vars.remove("TRILHA_ENV");
        }
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        vars.extend(std::env::vars_os().filter_map(text));
        Self::from_vars(vars)
    }

    /// Reads `vars` alone.
    pub(crate) fn from_vars(mut vars: HashMap<String, String>) -> Result<Self, Error> {
        vars.retain(|_, value| {
            *value = value.trim().to_owned();
            !value.is_empty()
        });
        let env = parsed(&vars, "TRILHA_ENV", "`dev` or `prod`", |text| {
            match text.to_ascii_lowercase().as_str() {
                "dev" => Some(Env::Dev),
                "prod" => Some(Env::Prod),
                _ => None,
            }
        })?
        .unwrap_or_default();
        let host = parsed(&vars, "HOST", "an IP address, such as 0.0.0.0", |text| {
            let localhost = text.eq_ignore_ascii_case("localhost");
            text.parse()
                .ok()
                .or(localhost.then_some(Ipv4Addr::LOCALHOST.into()))
        })?;
        let default_host = match env {
            Env::Dev => Ipv4Addr::LOCALHOST,
            Env::Prod => Ipv4Addr::UNSPECIFIED,
        };
        let port = parsed(&vars, "PORT", "a port number", |text| text.parse().ok())?;
        let origin = "an origin, such as https://app.example.com";
        let public_url = parsed(&vars, "TRILHA_URL", origin, |text| {
            let url = url::Url::parse(text).ok().filter(|url| url.path() == "/")?;
            matches!(url.scheme(), "http" | "https").then(|| url.origin().ascii_serialization())
        })?;
        let missing = "TRILHA_SECRET is not set; set it to the output of `trilha secret`, and keep \
                       it: the stored secrets cannot be read without it";
        Ok(Self {
            env,
            host: host.unwrap_or(default_host.into()),
            port: port.unwrap_or(3000),
            public_url,
            secret: secret(&vars, "TRILHA_SECRET")?.ok_or(Error::Config(missing.into()))?,
            previous_secret: secret(&vars, "TRILHA_SECRET_PREVIOUS")?,
            admin_token: secret(&vars, "TRILHA_ADMIN_TOKEN")?,
            vars,
        })
    }

    /// Any variable of the environment or `.env`, trimmed. An empty one is unset.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.vars.get(name).map(String::as_str)
    }

    pub(crate) fn database_url(&self) -> Result<&str, Error> {
        let default = (self.env == Env::Dev).then_some("sqlite:data/app.db");
        self.var("DATABASE_URL").or(default).ok_or_else(|| {
            Error::Config(
                "DATABASE_URL is not set, and prod has no default, since a container's disk \
                 vanishes; name a lasting file (sqlite:/var/lib/app/app.db) or postgres://…, or \
                 set TRILHA_ENV=dev in the environment"
                    .into(),
            )
        })
    }
}

fn parsed<T>(
    vars: &HashMap<String, String>,
    name: &str,
    expected: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, Error> {
    let wrong = |text| Error::Config(format!("{name} is `{text}`; it must be {expected}"));
    let value = vars.get(name);
    value
        .map(|text| parse(text).ok_or_else(|| wrong(text)))
        .transpose()
}

fn secret(vars: &HashMap<String, String>, name: &str) -> Result<Option<Secret>, Error> {
    match vars.get(name) {
        Some(text) if text.chars().count() < MIN_SECRET_LENGTH => Err(Error::Config(format!(
            "{name} is shorter than {MIN_SECRET_LENGTH} characters; `trilha secret` prints a good one"
        ))),
        text => Ok(text.map(|text| Secret::new(text))),
    }
}

fn read_dotenv(path: &Path) -> Result<HashMap<String, String>, Error> {
    let text = match std::fs::read_to_string(path) {
        Ok(text) => text,
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(HashMap::new()),
        Err(error) => return Err(Error::Config(format!("cannot read .env: {error}"))),
    };
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut vars = HashMap::new();
    let mut last = String::from("its start");
    for entry in dotenvy::from_read_iter(text.trim_start_matches('\u{feff}').as_bytes()) {
        // The parser's own message quotes the line, which may hold a secret.
        let (name, value) = entry.map_err(|_| {
            Error::Config(format!(
                ".env: the entry after {last} is not NAME=value; quote a value that holds spaces"
            ))
        })?;
        last.clone_from(&name);
        vars.insert(name, value);
    }
    Ok(vars)
}

#[cfg(test)]
mod tests {
    use super::read_dotenv;

    #[test]
    fn a_dotenv_reads_the_same_however_it_was_saved() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let expected = [("A", "1"), ("B", "two\nlines")].map(|(a, b)| (a.into(), b.into()));
        for (start, ending) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
            let text = "# note\nA=1\nB='two\nlines'\n".replace('\n', ending);
            std::fs::write(&file, [start, &text].concat()).unwrap();
            assert_eq!(read_dotenv(file.path()).unwrap(), expected.clone().into());
        }
    }
}
