//! Writes a task set in Harbor's layout. The agent's container gets the sources alone; the reference and the key go
//! into the image of a separate verifier, with a copy of this program.

use std::fs;
use std::path::{Path, PathBuf};

use minijinja::{Environment, context};
use serde_json::json;
use tieout_key::AnswerKey;
use tieout_run::files::replace;
use tieout_run::workers::{Bounds, Launcher};

use super::TASK_FILE;
use crate::audit::{Examiner, Purpose};
use crate::disk::{hash_bytes, name_of, remove};
use crate::handout::{ANSWER_IN_WORDS, Handout, copy_content};
use crate::keys::{KEYS, Keys};
use crate::{Error, KeySource, TaskSet, TaskSpec, Untrusted};

/// Where an agent leaves its answer, in its container.
pub(crate) const OUTPUT_FOLDER: &str = "/workspace/output";
const CONFIG: &str = "task.toml";

macro_rules! template {
    ($path:literal) => {
        (
            $path,
            include_str!(concat!("../../templates/harbor/", $path)),
        )
    };
}

/// Each with its path in a task's folder.
const TEMPLATES: [(&str, &str); 5] = [
    template!("task.toml"),
    template!("environment/Dockerfile"),
    template!("tests/Dockerfile"),
    template!("tests/test.sh"),
    template!("solution/solve.sh"),
];

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HarborExport {
    pub dataset: PathBuf,
    pub out: PathBuf,
    /// This program for Linux, or its wheel.
    pub program: PathBuf,
    pub keys: KeySource,
    /// The image that both containers start from. It needs Python and pip.
    pub image: String,
    pub agent_seconds: u32,
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Exported {
    pub tasks: usize,
    /// The tasks on which a right answer could earn no reward, and why.
    pub left_out: Vec<Untrusted>,
}

/// Harbor's names are narrower than ids. One that had to change gets a hash, so that no two ids share a name.
pub(crate) fn task_name(id: &str) -> String {
    let plain = id.replace(
        |c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c),
        "_",
    );
    if plain == id {
        format!("task-{id}")
    } else {
        format!("task-{plain}.{}", &hash_bytes(id.as_bytes())[..8])
    }
}

impl HarborExport {
    pub fn new(dataset: PathBuf, out: PathBuf, program: PathBuf) -> Self {
        Self {
            dataset,
            out,
            program,
            keys: KeySource::Dataset,
            image: "python:3.13-slim".into(),
            agent_seconds: 1800,
        }
    }

    /// `launcher` starts a program that calls [`Audit::serve_jobs`](crate::Audit::serve_jobs), and `progress` gets the
    /// number of tasks each time that one ends.
    pub fn run(
        &self,
        launcher: Launcher,
        bounds: Bounds,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Exported, Error> {
        let set = TaskSet::load(&self.dataset, &[])?;
        let keys = Keys::load(&self.keys, &self.dataset, &set)?.unwrap_or_default();
        self.refuse_place_in_dataset()?;
        let examiner = Examiner::new(launcher, bounds);
        let examined = examiner.for_each(&set, |task| {
            progress(set.tasks.len());
            examiner.examine(&set, task, Some(keys.plan(task)), Purpose::Reward)
        })?;
        let (mut exported, mut first_copy) = (Exported::default(), None);
        for (task, examined) in set.tasks.iter().zip(examined) {
            let folder = self.out.join(task_name(task.id()));
            remove_earlier(&folder)?;
            match examined.key {
                Some(key) if examined.problems.is_empty() => {
                    self.write_task(&set, task, &key, &folder)?;
                    self.add_program(&folder, &mut first_copy)?;
                    exported.tasks += 1;
                }
                _ => exported.left_out.push(Untrusted {
                    task_id: task.id().into(),
                    problems: examined.problems,
                }),
            }
        }
        Ok(exported)
    }

    /// There the copies would make the name of each of the dataset's files ambiguous.
    fn refuse_place_in_dataset(&self) -> Result<(), Error> {
        let out = std::path::absolute(&self.out).map_err(Error::io("write", &self.out))?;
        let existing = out.ancestors().find_map(|path| path.canonicalize().ok());
        match (existing, self.dataset.canonicalize()) {
            (Some(out), Ok(dataset)) if out.starts_with(&dataset) => Err(Error::file(
                &self.out,
                "it lies in the dataset's folder; choose another --out",
            )),
            _ => Ok(()),
        }
    }

    fn write_task(
        &self,
        set: &TaskSet,
        task: &TaskSpec,
        key: &AnswerKey,
        folder: &Path,
    ) -> Result<(), Error> {
        self.write_templates(task, folder)?;
        let handout = Handout::new(set, task)?;
        replace(&folder.join("instruction.md"), handout.task_text())?;
        handout.lay_out(&folder.join("environment/files"))?;

        let (dataset, files) = (folder.join("tests/task"), set.files(task));
        let mut fields = task.fields.clone();
        fields.shift_remove("rubric");
        fields.insert(
            "source_files".into(),
            json!(copy_side(&files.sources, &dataset, "source")?),
        );
        let references = copy_side(&files.references, &dataset, "reference")?;
        let text = task.reference_text();
        fields.insert(
            "reference_outputs".into(),
            json!({"files": references, "text": text}),
        );
        replace(&dataset.join(TASK_FILE), format!("{}\n", json!(fields)))?;
        replace(
            &dataset.join(KEYS).join(format!("{}.json", task.id())),
            key.to_json(),
        )?;

        let solution = folder.join("solution");
        copy_side(&files.references, &solution, "output")?;
        if !text.trim().is_empty() {
            replace(&solution.join("output").join(ANSWER_IN_WORDS), text)?;
        }
        Ok(())
    }

    fn write_templates(&self, task: &TaskSpec, folder: &Path) -> Result<(), Error> {
        let values = context! {
            name => task_name(task.id()),
            id => toml_text(task.id()),
            task_type => toml_text(&task.text("task_type")),
            business_type => toml_text(&task.text("business_type")),
            output => OUTPUT_FOLDER,
            image => &self.image,
            agent_seconds => self.agent_seconds,
            wheel => self.is_wheel(),
        };
        for (name, template) in TEMPLATES {
            let path = folder.join(name);
            let text = Environment::new().render_str(template, &values);
            replace(
                &path,
                text.map_err(|error| Error::file(&path, error))? + "\n",
            )?;
            if name.ends_with(".sh") {
                make_executable(&path)?;
            }
        }
        Ok(())
    }

    fn is_wheel(&self) -> bool {
        self.program
            .extension()
            .is_some_and(|extension| extension == "whl")
    }

    /// Every task needs the program, so all but the first get a hard link where the disk allows.
    fn add_program(&self, folder: &Path, first_copy: &mut Option<PathBuf>) -> Result<(), Error> {
        let bin = folder.join("tests/bin");
        let copy = bin.join(if self.is_wheel() {
            name_of(&self.program)
        } else {
            "tieout".into()
        });
        fs::create_dir_all(&bin).map_err(Error::io("create", &bin))?;
        if first_copy
            .as_ref()
            .is_none_or(|first| fs::hard_link(first, &copy).is_err())
        {
            copy_content(&self.program, &copy)?;
            make_executable(&copy)?;
            *first_copy = Some(copy);
        }
        Ok(())
    }
}

fn remove_earlier(folder: &Path) -> Result<(), Error> {
    let is_empty = folder
        .read_dir()
        .map_or(true, |mut entries| entries.next().is_none());
    if is_empty || folder.join(CONFIG).is_file() {
        return remove(folder);
    }
    Err(Error::file(
        folder,
        "it holds something other than a Harbor task; choose another --out",
    ))
}

/// Copies files into the subfolder `side`, and gives their paths from `root`.
fn copy_side(paths: &[PathBuf], root: &Path, side: &str) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    for (number, path) in (1..).zip(paths) {
        let mut name = format!("{side}/{}", name_of(path));
        if root.join(&name).exists() {
            name = format!("{side}/{number}/{}", name_of(path));
        }
        copy_content(path, &root.join(&name))?;
        names.push(name);
    }
    Ok(names)
}

/// Without control characters, a JSON string is a TOML one too.
fn toml_text(text: &str) -> String {
    json!(text.replace(char::is_control, " ")).to_string()
}

#[cfg(unix)]
fn make_executable(path: &Path) -> Result<(), Error> {
    use std::os::unix::fs::PermissionsExt;
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).map_err(Error::io("write", path))
}

/// The verifier's Dockerfile does it.
#[cfg(not(unix))]
fn make_executable(_: &Path) -> Result<(), Error> {
    Ok(())
}
