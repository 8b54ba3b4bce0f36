//! What an agent was told and did, in Harbor's Agent Trajectory Interchange Format (ATIF).

use serde_json::{Value, json};
use tieout_run::{ToolCall, Turn};

pub(super) struct Transcript {
    agent: Value,
    steps: Vec<Value>,
    /// A model's closing message.
    last_words: String,
}

impl Transcript {
    pub(super) fn new(name: &str, model: Option<&str>) -> Self {
        Self {
            agent: json!({"name": name, "version": env!("CARGO_PKG_VERSION"), "model_name": model}),
            steps: Vec::new(),
            last_words: String::new(),
        }
    }

    /// `source` is `system` or `user`.
    pub(super) fn add_prompt(&mut self, source: &str, text: &str) {
        self.add(source, text);
    }

    /// All that a command printed is one step.
    pub(super) fn add_logs(&mut self, stdout: &str, stderr: &str, cost: Option<f64>) {
        let step = self.add("agent", stdout);
        step["metrics"] = json!({"cost_usd": cost});
        if !stderr.is_empty() {
            step["observation"] = json!({"results": [{"content": stderr}]});
        }
    }

    /// `results` are those of the turn's tool calls in order, or else that of the program in its text.
    pub(super) fn add_turn(&mut self, turn: &Turn, results: &[String]) {
        let (calls, number) = (&turn.reply.tool_calls, self.steps.len() + 1);
        // Some servers give their calls no ids.
        let ids: Vec<String> = (1..=calls.len())
            .map(|position| format!("call-{number}-{position}"))
            .collect();
        self.last_words = if calls.is_empty() && results.is_empty() {
            turn.reply.text.clone()
        } else {
            String::new()
        };
        let step = self.add("agent", &turn.reply.text);
        step["timestamp"] = json!(turn.time);
        step["metrics"] = json!({
            "prompt_tokens": turn.usage.input_tokens,
            "completion_tokens": turn.usage.output_tokens,
            "cost_usd": turn.cost,
        });
        if !calls.is_empty() {
            step["tool_calls"] = calls.iter().zip(&ids).map(tool_call).collect();
        }
        if !results.is_empty() {
            let results = results.iter().enumerate().map(
                |(position, result)| json!({"source_call_id": ids.get(position), "content": result}),
            );
            step["observation"] = json!({"results": results.collect::<Value>()});
        }
    }

    /// What a model said in closing, if it ran nothing with it.
    pub(super) fn last_words(&self) -> Option<&str> {
        Some(self.last_words.trim()).filter(|words| !words.is_empty())
    }

    pub(super) fn into_json(self) -> Value {
        let metrics = self.steps.iter().map(|step| &step["metrics"]);
        let [input, output] = ["prompt_tokens", "completion_tokens"].map(|name| {
            let counts = metrics.clone().filter_map(|each| each[name].as_u64());
            counts.reduce(u64::saturating_add)
        });
        let costs = metrics.filter_map(|each| each["cost_usd"].as_f64());
        json!({
            "schema_version": "ATIF-v1.8",
            "agent": self.agent,
            "steps": self.steps,
            "final_metrics": {
                "total_prompt_tokens": input,
                "total_completion_tokens": output,
                "total_cost_usd": costs.reduce(|sum, cost| sum + cost),
                "total_steps": self.steps.len(),
            },
        })
    }

    fn add(&mut self, source: &str, message: &str) -> &mut Value {
        let position = self.steps.len();
        let step = json!({"step_id": position + 1, "source": source, "message": message});
        self.steps.push(step);
        &mut self.steps[position]
    }
}

/// The format takes only an object for the arguments.
fn tool_call((call, id): (&ToolCall, &String)) -> Value {
    let arguments = match serde_json::from_str(&call.arguments) {
        Ok(Value::Object(arguments)) => arguments.into(),
        _ => json!({"unreadable": call.arguments}),
    };
    json!({"tool_call_id": id, "function_name": call.name, "arguments": arguments})
}
