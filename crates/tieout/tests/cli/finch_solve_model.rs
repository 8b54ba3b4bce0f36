//! `finch solve --model`, with scripted models. They need a `python3` with openpyxl and pandas.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::{Value, json};
use wiremock::{Request, ResponseTemplate};

use crate::batch_service::BatchService;
use crate::finch_fixtures::RUN;
use crate::finch_solve::SOLVE;
use crate::support::{Mock, Ran, Scratch, completion, respond, say};

const ADD_PROFIT: &str = "import glob, openpyxl
book = openpyxl.load_workbook(glob.glob('*.xlsx')[0])
book.active['D1'] = 'Profit'
for row in range(2, 7):
    book.active[f'D{row}'] = f'=B{row}-C{row}'
book.save('output/answer.xlsx')";

fn calling(name: &str, arguments: Value) -> Value {
    let function = json!({"name": name, "arguments": arguments.to_string()});
    let calls = json!([{"id": "c", "type": "function", "function": function}]);
    completion(json!({"role": "assistant", "tool_calls": calls}))
}

fn call(name: &str, arguments: Value) -> ResponseTemplate {
    respond(200, calling(name, arguments))
}

pub(crate) fn python(code: &str) -> ResponseTemplate {
    call("python", json!({"code": code}))
}

/// How many replies the model has given in this conversation.
fn turn(request: &Request) -> usize {
    let body: Value = request.body_json().unwrap();
    let messages = body["messages"].as_array().unwrap().iter();
    messages.filter(|each| each["role"] == "assistant").count()
}

fn task_of(request: &Request) -> usize {
    let body = String::from_utf8_lossy(&request.body);
    body.split_once("(task ").unwrap().1[..1].parse().unwrap()
}

fn flags(mock: &Mock) -> String {
    format!(
        "--base-url {}/v1 --max-retries 1 --input-price 100 --output-price 0",
        mock.url()
    )
}

fn solve(scratch: &Scratch, mock: &Mock, more: &str) -> Ran {
    scratch.run(&format!("{SOLVE} --model m {} {more}", flags(mock)))
}

fn tool_results(scratch: &Scratch, id: usize) -> Vec<String> {
    let transcript = scratch.transcript(id);
    let steps = transcript["steps"].as_array().unwrap().iter();
    let results = steps.filter_map(|step| step["observation"]["results"][0]["content"].as_str());
    results.map(String::from).collect()
}

#[test]
fn a_model_works_and_checks_its_work_with_every_tool() {
    let scratch = Scratch::with_profit_tasks(1);
    let file = "output/answer.xlsx";
    let mock = Mock::start(move |_, request| match turn(request) {
        0 => call("show", json!({"file": "0_src_0.xlsx"})),
        1 => python(ADD_PROFIT),
        2 => call("show", json!({"file": file, "range": "Sales!D2"})),
        3 => call("recalculate", json!({"file": file})),
        4 => call(
            "recalculate",
            json!({"file": file, "range": "D2", "set": [{"cell": "B2", "value": "500"}]}),
        ),
        5 => call("render", json!({"file": file})),
        _ => say("Done."),
    });
    scratch
        .run(&format!("{RUN} --solve-with org/m {}", flags(&mock)))
        .exits(0)
        .says("$0.07");
    assert_eq!(scratch.outcomes("set/org_m"), ["pass"]);
    scratch.copy("out/org_m", "out/a");
    insta::assert_snapshot!(tool_results(&scratch, 0).join("\n---\n"));
    assert_eq!(
        scratch.transcript(0)["final_metrics"]["total_prompt_tokens"],
        700
    );
    assert!(String::from_utf8_lossy(&mock.requests()[6].body).contains("data:image/png"));
}

#[test]
fn its_code_sees_neither_the_reference_nor_a_key_nor_the_loopback() {
    let scratch = Scratch::with_profit_tasks(1);
    scratch.run("finch keys --dataset-dir data").exits(0);
    let (data, server) = (scratch.path("data"), Mock::start(|_, _| say("reached")));
    let code = format!(
        "import os, urllib.request
data = {}
print([os.path.exists(data + name) for name in ['/files/0/0_ref_0.xlsx', '/keys/0.json', '/tasks.jsonl']])
print([name for name, value in os.environ.items() if 'sk-' in value])
os.symlink(data + '/files/0/0_ref_0.xlsx', 'link.xlsx')
try:
    urllib.request.urlopen('{}')
except OSError:
    print('no network')",
        json!(data),
        server.url()
    );
    let mock = Mock::start(move |_, request| match turn(request) {
        0 => python(&code),
        1 => call("show", json!({"file": "link.xlsx"})),
        2 => call("show", json!({"file": data.join("files/0/0_ref_0.xlsx")})),
        3 => call(
            "render",
            json!({"file": "../../../../../../data/files/0/0_ref_0.xlsx"}),
        ),
        _ => say("I give up."),
    });
    let mut command = scratch.command(&format!(
        "{SOLVE} --model m --api-key-env KEY {}",
        flags(&mock)
    ));
    Ran::of(command.env("KEY", "sk-a-long-secret")).exits(0);
    let results = tool_results(&scratch, 0);
    assert_eq!(results[0], "[False, False, False]\n[]\nno network");
    assert!(
        results[1..]
            .iter()
            .all(|result| result.starts_with("There is no file")),
        "{results:?}"
    );
    assert_eq!((results.len(), server.calls()), (4, 0));
    assert!(scratch.files_holding("out", "sk-a-long-secret").is_empty());
    scratch.run(RUN).exits(0);
    assert_eq!(scratch.outcomes("set/a"), ["fail"]);
}

#[test]
fn running_out_of_steps_time_disk_or_context_costs_one_task() {
    let scratch = Scratch::with_profit_tasks(5);
    let too_long =
        json!({"error": {"code": "context_length_exceeded", "message": "maximum context length"}});
    let mock = Mock::start(move |_, request| match (task_of(request), turn(request)) {
        (0, _) | (3 | 4, 0) => python("pass"),
        (1, _) => python("import time\nwhile True: time.sleep(1)"),
        (2, _) => python("open('big', 'wb').write(bytes(9 << 20))"),
        (3, _) => respond(400, too_long.clone()),
        _ => say("42"),
    });
    solve(
        &scratch,
        &mock,
        "--step-limit 3 --time-limit 6 --step-time-limit 4 --disk-limit 8",
    )
    .exits(0);
    let expected = [
        "out_of_steps",
        "out_of_time",
        "out_of_disk",
        "out_of_context",
        "finished",
    ];
    assert_eq!(scratch.endings(5), expected);
    assert_eq!(
        tool_results(&scratch, 1),
        ["The program was stopped after 4 s."]
    );
    assert_eq!(scratch.read("out/a/4/answer.txt"), "42");
}

#[test]
fn after_an_outage_it_continues_mid_conversation_and_pays_for_nothing_twice() {
    let (scratch, is_up) = (
        Scratch::with_profit_tasks(1),
        Arc::new(AtomicBool::new(false)),
    );
    let seen_up = Arc::clone(&is_up);
    let mock = Mock::start(move |_, request| match turn(request) {
        0 => python(&format!("{ADD_PROFIT}\nimport uuid; print(uuid.uuid4())")),
        1 => python("pass"),
        _ if seen_up.load(Ordering::SeqCst) => say("Done."),
        _ => respond(503, json!({"error": {"message": "down"}})),
    });
    let run = format!("{RUN} --solve-with a {}", flags(&mock));
    scratch.run(&run).exits(3);
    assert_eq!(scratch.outcomes("set/a"), ["unscored"]);
    is_up.store(true, Ordering::SeqCst);
    scratch.run(&run).exits(0);
    scratch.run(&run).exits(0);
    assert_eq!(
        (scratch.outcomes("set/a"), mock.calls()),
        (vec!["pass".to_owned()], 4)
    );
}

/// Adds the column by a tool, or by one program if it has no tools.
fn adding_profit(body: &Value) -> (u16, Value) {
    let last = body["messages"].as_array().unwrap().last().unwrap();
    let reply = if body.get("tools").is_none() {
        completion(json!({"role": "assistant", "content": format!("```python\n{ADD_PROFIT}\n```")}))
    } else if last["role"] == "tool" {
        completion(json!({"role": "assistant", "content": "Done."}))
    } else {
        calling("python", json!({"code": ADD_PROFIT}))
    };
    (200, reply)
}

#[test]
fn in_batches_each_turn_is_a_round_at_half_price_and_an_expired_call_is_sent_again() {
    let ways = [
        ("", vec![2, 1, 1, 1], 0.01),
        ("--single-call", vec![2, 1], 0.005),
    ];
    for (way, sizes, cost) in ways {
        let (scratch, service) = (
            Scratch::with_profit_tasks(2),
            BatchService::start(adding_profit),
        );
        service.account().expires_after = Some(1);
        let flags = format!("--batch --provider openai --api-key none {way}");
        solve(&scratch, &service.mock, &flags).exits(3);
        let mut endings = scratch.endings(2);
        endings.sort_by_key(Value::to_string);
        assert_eq!(endings, ["finished", "unfinished"]);

        solve(&scratch, &service.mock, &flags).exits(0);
        assert_eq!(service.sizes(), sizes);
        for id in 0..2 {
            assert_eq!(scratch.attempt(id)["cost"], cost);
        }
        scratch.run(RUN).exits(0);
        assert_eq!(scratch.outcomes("set/a"), ["pass", "pass"]);
    }
}

#[test]
fn a_call_that_was_cut_off_goes_back_as_json_so_that_llama_cpp_goes_on() {
    let scratch = Scratch::with_profit_tasks(1);
    let mock = Mock::start(|_, request| {
        let body: Value = request.body_json().unwrap();
        let earlier = body["messages"][2]["tool_calls"][0]["function"]["arguments"].as_str();
        match earlier.map(serde_json::from_str::<Value>) {
            None => {
                let mut reply = calling("python", Value::Null);
                let choice = &mut reply["choices"][0];
                choice["message"]["tool_calls"][0]["function"]["arguments"] =
                    "{\"code\": \"imp".into();
                choice["finish_reason"] = "length".into();
                respond(200, reply)
            }
            Some(Ok(_)) => say("42"),
            Some(Err(_)) => {
                let message = "Failed to parse tool call arguments as JSON";
                respond(500, json!({"error": {"code": 500, "message": message}}))
            }
        }
    });
    solve(&scratch, &mock, "").exits(0);
    assert_eq!(
        tool_results(&scratch, 0),
        ["The arguments must be one JSON object."]
    );
    assert_eq!(scratch.read("out/a/0/answer.txt"), "42");
}

#[test]
fn the_cap_on_cost_leaves_the_rest_unfinished() {
    let (scratch, mock) = (Scratch::with_profit_tasks(3), Mock::start(|_, _| say("42")));
    solve(&scratch, &mock, "--dry-run")
        .exits(0)
        .says("m: 3 calls");
    assert!(!scratch.path("out").exists());
    solve(&scratch, &mock, "--max-cost 0.000001")
        .exits(3)
        .says("--max-cost");
    assert_eq!(mock.calls(), 0);
}

#[test]
fn a_single_call_is_shown_the_cells_and_its_program_runs_once() {
    let scratch = Scratch::with_profit_tasks(3);
    let mock = Mock::start(|_, request| match task_of(request) {
        0 => say(&format!("Here it is.\n```python\n{ADD_PROFIT}\n```")),
        1 => say(&format!("```python\n{ADD_PROFIT}\n1 / 0\n```")),
        _ => say("I cannot."),
    });
    solve(&scratch, &mock, "--single-call")
        .exits(0)
        .says("ZeroDivisionError");
    scratch.run(RUN).exits(0);
    assert_eq!(scratch.outcomes("set/a"), ["pass", "missing", "fail"]);
    let body: Value = mock.requests()[0].body_json().unwrap();
    assert_eq!(
        (mock.calls(), &body["temperature"], body.get("tools")),
        (3, &json!(0.7), None)
    );
    insta::assert_snapshot!(
        scratch.transcript(0)["steps"][1]["message"]
            .as_str()
            .unwrap()
    );
}

#[test]
fn a_single_call_that_is_too_long_is_shown_less() {
    let scratch = Scratch::with_profit_tasks(1);
    scratch.write(
        "data/files/0/0_src_0.xlsx",
        crate::finch_fixtures::sales(400, Some("=B#-C#")),
    );
    let too_long =
        json!({"error": {"code": "context_length_exceeded", "message": "maximum context length"}});
    let mock = Mock::start(move |_, request| match request.body.len() {
        ..12_000 => say("42"),
        _ => respond(400, too_long.clone()),
    });
    solve(&scratch, &mock, "--single-call").exits(0);
    let prompt = scratch.transcript(0)["steps"][1]["message"].to_string();
    assert!(
        prompt.contains("(D2, 626, I, =B2-C2->626)") && prompt.contains("The rest is left out"),
        "{prompt}"
    );
}

#[test]
fn a_sheet_that_is_not_there_is_answered_with_those_that_are() {
    let scratch = Scratch::with_profit_tasks(1);
    let mock = Mock::start(|_, request| match turn(request) {
        0 => call("show", json!({"file": "0_src_0.xlsx", "range": "Sheet1"})),
        _ => say("Done."),
    });
    solve(&scratch, &mock, "").exits(0);
    assert!(tool_results(&scratch, 0)[0].ends_with("Its sheets are 'Sales'."));
}

#[test]
fn attempts_are_ranked_as_one_agent_with_its_cost_and_transcripts() {
    let (scratch, tries) = (Scratch::with_profit_tasks(3), AtomicUsize::new(0));
    // Task 0 is always right, task 1 once, and task 2 never.
    let mock = Mock::start(move |_, request| match task_of(request) {
        0 => say(&format!("```python\n{ADD_PROFIT}\n```")),
        1 if tries.fetch_add(1, Ordering::SeqCst) == 0 => {
            say(&format!("```python\n{ADD_PROFIT}\n```"))
        }
        _ => say("<b>I cannot.</b>"),
    });
    let run = format!(
        "{RUN} --no-prompts --solve-with a --single-call --attempts 2 {}",
        flags(&mock)
    );
    scratch.run(&run).exits(0).says("2   50.0%   66.7%   33.3%");
    scratch
        .run("report set --out report")
        .exits(0)
        .says("66.7% (k=2)")
        .says("$0.010");
    let board = scratch.json("report/leaderboard.json");
    let [line] = &board["finch"].as_array().unwrap()[..] else {
        panic!("{board}")
    };
    assert_eq!((&line["score"], &line["scored"]), (&json!(0.5), &json!(6)));
    assert_eq!(board["rankings"]["finch"]["clusters"], 3);
    // Six independent tasks would give 18.8% to 81.2%.
    assert!(line["ci95"][0].as_f64().unwrap() < 0.18);
    assert_eq!(scratch.files_holding("report", "import glob").len(), 3);
}
