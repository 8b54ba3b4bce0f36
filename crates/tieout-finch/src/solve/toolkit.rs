//! The built-in agent's tools: Python in the sandbox, and our own views of the files in its folder.
//!
//! A run that continues repeats its steps to make the files again. A program may then print something else, such as
//! the time, which would make a new conversation to be paid for. So the model is told what was saved the first time.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tieout_run::files::{FORMAT, read_saved, replace_json};
use tieout_run::sandbox::{Exit, Ran};
use tieout_run::{Part, Tool, digest};

use super::workspace::Workspace;
use super::{SolveOptions, Solving, ending_of};
use crate::Error;
use crate::attempt::Ending;
use crate::inspect::{View, ViewOptions};

/// Of what a program printed, this many characters are kept at each end.
const PRINTED_CHARS: usize = 4000;

#[derive(Clone, Copy)]
enum Kind {
    Python,
    Show,
    Recalculate,
    Render,
}

pub(super) struct Toolkit<'a> {
    solving: &'a Solving<'a>,
    workspace: &'a Workspace,
    saved: RefCell<SavedRuns>,
    saved_in: PathBuf,
    /// How many programs have run.
    runs: Cell<usize>,
    pictures: Cell<usize>,
    code_time: Cell<Duration>,
    view_time: Cell<Duration>,
    cut_short: RefCell<Option<(Ending, String)>>,
}

#[derive(Default, Serialize, Deserialize)]
struct SavedRuns {
    format: u32,
    runs: Vec<SavedRun>,
}

#[derive(Serialize, Deserialize)]
struct SavedRun {
    /// A hash.
    code: String,
    result: String,
}

/// Without a toolkit, it can only be described.
struct AgentTool<'a> {
    kind: Kind,
    toolkit: Option<&'a Toolkit<'a>>,
}

fn tools<'a>(options: &SolveOptions, toolkit: Option<&'a Toolkit<'a>>) -> Vec<Box<dyn Tool + 'a>> {
    let mut kinds = vec![Kind::Python, Kind::Show, Kind::Recalculate];
    if options.max_images > 0 {
        kinds.push(Kind::Render);
    }
    let tools = kinds.into_iter().map(|kind| AgentTool { kind, toolkit });
    tools.map(|tool| Box::new(tool) as _).collect()
}

pub(super) fn idle_tools(options: &SolveOptions) -> Vec<Box<dyn Tool>> {
    tools(options, None)
}

impl<'a> Toolkit<'a> {
    pub(super) fn new(solving: &'a Solving, workspace: &'a Workspace, saved_in: PathBuf) -> Self {
        Self {
            solving,
            workspace,
            saved: RefCell::new(read_saved(&saved_in).unwrap_or_default()),
            saved_in,
            runs: Cell::default(),
            pictures: Cell::default(),
            code_time: Cell::default(),
            view_time: Cell::default(),
            cut_short: RefCell::default(),
        }
    }

    pub(super) fn tools(&'a self) -> Vec<Box<dyn Tool + 'a>> {
        tools(self.solving.options, Some(self))
    }

    /// Why a tool ended the attempt, if one did.
    pub(super) fn cut_short(&self) -> Option<(Ending, String)> {
        self.cut_short.borrow().clone()
    }

    pub(super) fn seconds(&self) -> f64 {
        (self.code_time.get() + self.view_time.get()).as_secs_f64()
    }

    fn python(&self, arguments: &Value) -> Result<Vec<Part>, Error> {
        let Some(code) = arguments["code"].as_str() else {
            return Ok(said("Give the program as the text `code`."));
        };
        let (solving, options) = (self.solving, self.solving.options);
        let left = options.quota.time.saturating_sub(self.code_time.get());
        let quota = options.quota.with_time(left.min(options.step_time));
        let (scratch, python) = (&self.workspace.scratch, solving.python.command());
        let ran = solving.sandbox.run(scratch, &python, code, quota)?;
        (self.code_time).update(|time| time + Duration::from_secs_f64(ran.seconds));
        let note = match ran.exit {
            Exit::Code(0) => String::new(),
            Exit::Code(code) => format!("The program ended with the exit code {code}."),
            Exit::OutOfMemory => "The program was stopped for using too much memory.".into(),
            Exit::OutOfTime if options.step_time < left => {
                format!("The program was stopped after {} s.", quota.time.as_secs())
            }
            exit => {
                let (ending, detail) = ending_of(exit, options.quota);
                self.cut_short.replace(Some((ending, detail.clone())));
                return Err(Error::Settings(detail));
            }
        };
        Ok(said(self.as_first_time(code, printed(&ran, &note))?))
    }

    fn as_first_time(&self, code: &str, result: String) -> Result<String, Error> {
        let (mut saved, code) = (self.saved.borrow_mut(), digest(&json!(code)));
        let position = self.runs.replace(self.runs.get() + 1);
        if saved.runs.get(position).is_none_or(|run| run.code != code) {
            saved.format = FORMAT;
            saved.runs.truncate(position);
            saved.runs.push(SavedRun { code, result });
            replace_json(&self.saved_in, &*saved)?;
        }
        Ok(saved.runs[position].result.clone())
    }

    fn view(&self, view: View, arguments: &Value) -> Result<Vec<Part>, Error> {
        let options = match ViewOptions::deserialize(arguments) {
            Ok(options) => options,
            Err(mistake) => return Ok(said(format!("The arguments do not fit: {mistake}"))),
        };
        let name = arguments["file"].as_str().unwrap_or_default();
        let Some(path) = self.workspace.find(name) else {
            return Ok(said(format!("There is no file {name:?} in your folder.")));
        };
        if view == View::Render {
            if self.pictures.get() >= self.solving.options.max_images {
                return Ok(said("No more pictures can be shown."));
            }
            self.pictures.update(|count| count + 1);
        }
        let started = Instant::now();
        let seen = self.solving.inspector.view(&path, view, options);
        self.view_time.update(|time| time + started.elapsed());
        seen
    }
}

impl Tool for AgentTool<'_> {
    fn name(&self) -> &str {
        match self.kind {
            Kind::Python => "python",
            Kind::Show => "show",
            Kind::Recalculate => "recalculate",
            Kind::Render => "render",
        }
    }

    fn description(&self) -> &str {
        match self.kind {
            Kind::Python => {
                "Runs a Python program in your folder and gives what it prints. Files last from one run to the next; \
                 variables do not."
            }
            Kind::Show => {
                "Shows a workbook's sheets, values and formulas, or a document's text. Formulas are computed for you."
            }
            Kind::Recalculate => {
                "Computes a workbook's formulas and lists those that give errors. With `set` and `range`, gives the \
                 range's values under other inputs. No file changes."
            }
            Kind::Render => "Draws a range or a chart of a workbook, or a page of a document.",
        }
    }

    fn parameters(&self) -> Value {
        let text = json!({"type": "string"});
        let range = json!({"type": "string", "description": "A sheet's name, alone or with ! and cells such as B2:D9"});
        let number = json!({"type": "integer", "description": "From 1"});
        let setting = json!({"type": "object", "properties": {"cell": text, "value": text}, "required": ["cell", "value"]});
        let settings = json!({"type": "array", "items": setting});
        let (properties, required) = match self.kind {
            Kind::Python => (json!({"code": text}), "code"),
            Kind::Show => (
                json!({"file": text, "range": range, "page": number}),
                "file",
            ),
            Kind::Recalculate => (
                json!({"file": text, "set": settings, "range": range}),
                "file",
            ),
            Kind::Render => (
                json!({"file": text, "range": range, "chart": number, "page": number}),
                "file",
            ),
        };
        json!({"type": "object", "properties": properties, "required": [required]})
    }

    fn run(&self, arguments: &Value) -> Result<Vec<Part>, Error> {
        let Some(toolkit) = self.toolkit else {
            return Err(Error::Settings("no tool runs in a dry run".into()));
        };
        match self.kind {
            Kind::Python => toolkit.python(arguments),
            Kind::Show => toolkit.view(View::Show, arguments),
            Kind::Recalculate => toolkit.view(View::Recalculate, arguments),
            Kind::Render => toolkit.view(View::Render, arguments),
        }
    }
}

fn said(text: impl Into<String>) -> Vec<Part> {
    vec![Part::Text(text.into())]
}

/// What a program printed, and a note on how it ended.
pub(super) fn printed(ran: &Ran, note: &str) -> String {
    let mut parts = vec![both_ends(&ran.stdout), both_ends(&ran.stderr), note.into()];
    parts.retain(|part| !part.is_empty());
    if parts.is_empty() {
        return "The program ran, and printed nothing.".into();
    }
    parts.join("\n")
}

fn both_ends(text: &str) -> String {
    let characters: Vec<char> = text.trim_end().chars().collect();
    let left_out = characters.len().saturating_sub(2 * PRINTED_CHARS);
    if left_out == 0 {
        return characters.into_iter().collect();
    }
    let start = String::from_iter(&characters[..PRINTED_CHARS]);
    let end = String::from_iter(&characters[PRINTED_CHARS + left_out..]);
    format!("{start}\n[{left_out} characters are left out.]\n{end}")
}
