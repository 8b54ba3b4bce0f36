//! A model that may use tools before it answers.
//!
//! Each turn is an ordinary journalled call, named by a hash of the conversation so far. A run that was killed
//! finds its turns again and repeats only the tools, which must give the same result for the same arguments.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Answer, Call, Session};
use crate::{Error, Journal, Message, Part, Record, Reply, Request, Role, ToolCall, Usage, digest};

const LAST_TURN: &str =
    "You can use no more tools. Give your answer now, in the form that was asked for.";

pub trait Tool {
    fn name(&self) -> &str;

    fn description(&self) -> &str;

    /// A JSON schema for the arguments.
    fn parameters(&self) -> Value;

    /// A mistake in the arguments is told to the model in the result. An error is our own fault, and leaves the
    /// conversation unanswered.
    fn run(&self, arguments: &Value) -> Result<Vec<Part>, Error>;
}

/// The tools of one conversation, and how much it may use them.
#[non_exhaustive]
pub struct Toolbox<'a> {
    pub tools: Vec<Box<dyn Tool + 'a>>,
    /// Tool calls in all.
    pub max_steps: usize,
    /// Once the conversation has cost this many dollars, its next turn is its last.
    pub max_cost: Option<f64>,
}

/// One call of a tool, and the text that the model was given for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ToolUse {
    pub tool: String,
    pub arguments: String,
    pub result: String,
    pub pictures: usize,
}

/// One reply in a conversation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Turn {
    pub reply: Reply,
    pub usage: Usage,
    /// In US dollars.
    pub cost: Option<f64>,
    /// In UTC (RFC 3339).
    pub time: String,
}

impl From<&Record> for Turn {
    fn from(record: &Record) -> Self {
        Self {
            reply: record.answer().cloned().unwrap_or_default(),
            usage: record.usage,
            cost: record.cost,
            time: record.time.clone(),
        }
    }
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Conversation {
    /// How the last turn ended.
    pub answer: Answer,
    pub turns: Vec<Turn>,
    /// In the order of the turns' tool calls.
    pub uses: Vec<ToolUse>,
    /// Of the turns that were answered, in US dollars.
    pub cost: Option<f64>,
    pub seconds: f64,
}

impl<'a> Toolbox<'a> {
    pub fn new(tools: Vec<Box<dyn Tool + 'a>>, max_steps: usize, max_cost: Option<f64>) -> Self {
        Self {
            tools,
            max_steps,
            max_cost,
        }
    }

    fn definitions(&self) -> Vec<Value> {
        let functions = self.tools.iter().map(|tool| {
            json!({"name": tool.name(), "description": tool.description(), "parameters": tool.parameters()})
        });
        functions
            .map(|function| json!({"type": "function", "function": function}))
            .collect()
    }

    fn run(&self, call: &ToolCall, step: usize) -> Result<Vec<Part>, Error> {
        let tool = self.tools.iter().find(|tool| tool.name() == call.name);
        let arguments = if call.arguments.trim().is_empty() {
            "{}"
        } else {
            &call.arguments
        };
        let mistake = match (tool, serde_json::from_str(arguments)) {
            _ if step >= self.max_steps => "No steps are left.",
            (Some(tool), Ok(arguments @ Value::Object(_))) => return tool.run(&arguments),
            (Some(_), _) => "The arguments must be one JSON object.",
            (None, _) => "There is no tool of that name.",
        };
        Ok(vec![Part::Text(mistake.into())])
    }
}

impl Session {
    /// Asks, runs the tools that the reply calls, and asks again, until `accept` takes a reply. When the steps or
    /// dollars are used up, or a reply neither calls nor answers, one last turn asks for the answer. Only that turn
    /// carries the request's schema, under which some servers can call no tool.
    pub fn converse(
        &self,
        journal: &Journal,
        call: &Call,
        mut request: Request,
        toolbox: &Toolbox,
        accept: impl Fn(&Reply) -> Result<(), String>,
    ) -> Result<Conversation, Error> {
        let schema = request.schema.take();
        request.tools = toolbox.definitions();
        let mut conversation = Conversation {
            answer: Answer::Unanswered(String::new()),
            turns: Vec::new(),
            uses: Vec::new(),
            cost: None,
            seconds: 0.0,
        };
        let (mut replies, mut is_last) = (Vec::new(), false);
        // Each record keeps the tools' results that are new in its request.
        let mut journalled = 0;
        loop {
            let turn = Call {
                content: &digest(&json!([call.content, request.digest()])),
                notes: json!({"turn": replies.len(), "tools": conversation.uses[journalled..], "about": call.notes}),
                ..*call
            };
            journalled = conversation.uses.len();
            let accept_turn = |reply: &Reply| if is_last { accept(reply) } else { Ok(()) };
            conversation.answer =
                self.ask_turn(journal, &turn, &request, Some(&replies), accept_turn)?;
            let Answer::Replied(record) = &conversation.answer else {
                return Ok(conversation);
            };
            conversation.seconds += record.seconds;
            if let Some(cost) = record.cost {
                *conversation.cost.get_or_insert(0.0) += cost;
            }
            let reply = record.answer().cloned().unwrap_or_default();
            conversation.turns.push(Turn::from(&**record));
            if is_last || reply.tool_calls.is_empty() && accept(&reply).is_ok() {
                return Ok(conversation);
            }
            replies.push(record.raw.clone());
            request.messages.push(spoken(&reply));
            for tool_call in &reply.tool_calls {
                let result = match toolbox.run(tool_call, conversation.uses.len()) {
                    Ok(parts) => Message {
                        tool_call_id: Some(tool_call.id.clone()),
                        ..Message::new(Role::Tool, parts)
                    },
                    Err(error) => {
                        conversation.answer = Answer::Unanswered(format!(
                            "the tool {} failed: {error}",
                            tool_call.name
                        ));
                        return Ok(conversation);
                    }
                };
                conversation.uses.push(ToolUse {
                    tool: tool_call.name.clone(),
                    arguments: tool_call.arguments.clone(),
                    result: result.text(),
                    pictures: result
                        .parts
                        .iter()
                        .filter(|part| matches!(part, Part::Image(_)))
                        .count(),
                });
                request.messages.push(result);
            }
            is_last = reply.tool_calls.is_empty()
                || conversation.uses.len() >= toolbox.max_steps
                || conversation
                    .cost
                    .zip(toolbox.max_cost)
                    .is_some_and(|(cost, cap)| cost >= cap);
            if is_last {
                request
                    .messages
                    .push(Message::new(Role::User, vec![Part::Text(LAST_TURN.into())]));
                request.schema.clone_from(&schema);
            }
        }
    }
}

fn spoken(reply: &Reply) -> Message {
    let mut message = Message::new(Role::Assistant, Vec::new());
    if !reply.text.is_empty() {
        message.parts.push(Part::Text(reply.text.clone()));
    }
    message.tool_calls.clone_from(&reply.tool_calls);
    message
}
