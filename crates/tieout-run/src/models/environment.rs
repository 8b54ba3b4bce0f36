//! Variables from the process and from `.env` files.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};

use crate::files;

/// The first source that sets a variable wins. The process's own environment is never changed.
#[derive(Default)]
pub struct Environment {
    variables: HashMap<String, String>,
}

impl Environment {
    /// The process's variables, then `.env` here, then `.env` in the home folder.
    pub fn load() -> Self {
        let own = env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let mut environment = Self::from_iter(own);
        for path in [
            Some(PathBuf::from(".env")),
            env::home_dir().map(|home| home.join(".env")),
        ]
        .iter()
        .flatten()
        {
            environment.add_file(path);
        }
        environment
    }

    /// Such a file is shared with other programs, so what we cannot read in it is no reason to stop.
    fn add_file(&mut self, path: &Path) {
        if !path.is_file() {
            return;
        }
        let text = files::read_text(path).unwrap_or_else(|error| {
            tracing::warn!("{error}");
            String::new()
        });
        for (number, line) in (1..).zip(text.lines()) {
            match dotenvy::from_read_iter(line.as_bytes()).next() {
                Some(Ok((name, value))) => self.add(name, &value),
                // The library's error quotes the line, which may hold a key.
                Some(Err(_)) => tracing::warn!(
                    "{} line {number} is not NAME=value, and is ignored",
                    path.display()
                ),
                None => {}
            }
        }
    }

    fn add(&mut self, name: String, value: &str) {
        if !value.trim().is_empty() {
            self.variables
                .entry(name)
                .or_insert_with(|| value.trim().to_owned());
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }
}

impl<Name: Into<String>, Value: AsRef<str>> FromIterator<(Name, Value)> for Environment {
    fn from_iter<Pairs: IntoIterator<Item = (Name, Value)>>(pairs: Pairs) -> Self {
        let mut environment = Self::default();
        pairs
            .into_iter()
            .for_each(|(name, value)| environment.add(name.into(), value.as_ref()));
        environment
    }
}
