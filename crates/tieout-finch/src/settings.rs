//! All that shapes a prompt: the rubric, the limits, the captions and the sets of extensions.

use std::collections::BTreeMap;
use std::path::Path;

use minijinja::{Environment, UndefinedBehavior, context};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tieout_run::digest;
use tieout_run::files::read_text;

use crate::{Error, protocol};

const RUBRIC: &str = include_str!("../templates/rubric.md");
const DEFAULTS: &str = include_str!("../templates/settings.toml");
/// The least room for evidence that makes a prompt worth sending.
const LEAST_EVIDENCE_CHARS: usize = 800;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub(crate) limits: Limits,
    pub(crate) extensions: Extensions,
    captions: BTreeMap<String, String>,
    /// The rubric for each [`TaskKind`].
    #[serde(default)]
    rubrics: BTreeMap<TaskKind, String>,
}

/// The budget of one prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Unicode characters in all text parts, the rubric included.
    pub max_text_chars: usize,
    pub max_images: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Extensions {
    pub(crate) answers: ExtensionSet,
    pub(crate) images: ExtensionSet,
    pub(crate) plain_text: ExtensionSet,
    pub(crate) ignored: ExtensionSet,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ExtensionSet(Vec<String>);

impl ExtensionSet {
    pub(crate) fn has(&self, name: &str) -> bool {
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        self.0.iter().any(|known| {
            known
                .trim_start_matches('.')
                .eq_ignore_ascii_case(extension)
        })
    }
}

/// No field of a task says which it is; it follows from the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TaskKind {
    Edit,
    New,
    Question,
}

impl Settings {
    /// The defaults, under a settings file, under a rubric file and the limits given.
    pub fn load(
        file: Option<&Path>,
        rubric: Option<&Path>,
        max_text_chars: Option<usize>,
        max_images: Option<usize>,
    ) -> Result<Self, Error> {
        let mut settings = Self::from_file(file)?;
        settings.limits.max_text_chars = max_text_chars.unwrap_or(settings.limits.max_text_chars);
        settings.limits.max_images = max_images.unwrap_or(settings.limits.max_images);
        let template = rubric
            .map_or(Ok(RUBRIC.to_owned()), read_text)?
            .replace("\r\n", "\n");
        let path = rubric.unwrap_or(Path::new("rubric.md"));
        for (kind, name) in [
            (TaskKind::Edit, "edit"),
            (TaskKind::New, "new"),
            (TaskKind::Question, "question"),
        ] {
            settings.rubrics.insert(
                kind,
                fill_rubric(&template, name).map_err(|problem| Error::file(path, problem))?,
            );
        }
        let longest = settings
            .rubrics
            .values()
            .map(|rubric| rubric.chars().count())
            .max()
            .unwrap_or(0);
        let least = longest + settings.caption("reply", &[]).chars().count() + LEAST_EVIDENCE_CHARS;
        if settings.limits.max_text_chars < least {
            let problem = format!(
                "the rubric leaves no room for evidence; give --max-text-chars {least} or more"
            );
            return Err(Error::Settings(problem));
        }
        Ok(settings)
    }

    fn from_file(file: Option<&Path>) -> Result<Self, Error> {
        type Tables = BTreeMap<String, toml::Table>;
        let path = file.unwrap_or(Path::new("settings.toml"));
        let broken = |error: toml::de::Error| Error::file(path, error);
        let mut tables: Tables = toml::from_str(DEFAULTS).map_err(broken)?;
        let own: Tables =
            toml::from_str(&file.map_or(Ok(String::new()), read_text)?).map_err(broken)?;
        for (table, key, value) in own
            .iter()
            .flat_map(|(name, table)| table.iter().map(move |(k, v)| (name, k, v)))
        {
            let slot = tables
                .get_mut(&table.to_lowercase())
                .and_then(|table| table.get_mut(&key.to_lowercase()));
            let Some(slot) = slot else {
                let problem = format!("{table}.{key} is no setting; docs/finch.md lists them");
                return Err(Error::file(path, problem));
            };
            *slot = value.clone();
        }
        let tables = tables
            .into_iter()
            .map(|(name, table)| (name, toml::Value::Table(table)));
        toml::Value::Table(tables.collect())
            .try_into()
            .map_err(broken)
    }

    /// Changes whenever the same files would give another prompt.
    pub(crate) fn version(&self) -> String {
        format!("1-{}", &digest(&json!([protocol(), self]))[..8])
    }

    pub(crate) fn rubric(&self, kind: TaskKind) -> String {
        self.rubrics.get(&kind).cloned().unwrap_or_default()
    }

    /// A caption with its `{words}` filled in, in one pass, so that braces in a sheet's name stay as they are.
    pub(crate) fn caption(&self, name: &str, words: &[(&str, &str)]) -> String {
        let mut pieces = self
            .captions
            .get(name)
            .map_or("", String::as_str)
            .split('{');
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |caption, piece| {
            let fill =
                |(word, rest)| Some((words.iter().find(|(known, _)| *known == word)?.1, rest));
            let (value, rest) = piece.split_once('}').and_then(fill).unwrap_or(("{", piece));
            caption + value + rest
        })
    }
}

#[derive(Debug, thiserror::Error)]
enum BadTemplate {
    #[error("the rubric is empty")]
    Empty,
    #[error(
        "{0}; a rubric is a template with one variable, kind, so put literal double braces between \
         {{% raw %}} and {{% endraw %}}"
    )]
    Syntax(#[from] minijinja::Error),
}

fn fill_rubric(template: &str, kind: &str) -> Result<String, BadTemplate> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    let rubric = environment.render_str(template, context! { kind })?;
    if rubric.trim().is_empty() {
        return Err(BadTemplate::Empty);
    }
    Ok(rubric.trim().to_owned())
}
