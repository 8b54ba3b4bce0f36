//! What each provider is sent, and where keys may go. Real addresses are only ever looked at, in a dry run.

use serde_json::{Value, json};
use wiremock::{Request, ResponseTemplate};

use crate::gym_fixtures::{action, eval, right, row};
use crate::support::{Mock, Ran, Scratch, respond};

/// The right answer to row 1, in the dialect that the address asks for.
fn answer(request: &Request) -> ResponseTemplate {
    let call = json!({"type": "function_call", "call_id": "1", "name": "computer_use", "arguments": action(1).to_string()});
    let block = json!({"type": "tool_use", "id": "1", "name": "computer_use", "input": action(1)});
    match request.url.path().rsplit('/').next() {
        Some("responses") => respond(
            200,
            json!({"status": "completed", "error": null, "output": [{"type": "reasoning"}, call]}),
        ),
        Some("messages") => respond(
            200,
            json!({"stop_reason": "tool_use", "content": [{"type": "text", "text": "Saving."}, block]}),
        ),
        _ => right(request),
    }
}

fn one_row() -> (Scratch, Mock) {
    let scratch = Scratch::new();
    let mut row = row(1);
    row.images = [b"\xff\xd8first", b"\xff\xd8later"]
        .map(|bytes| tieout_run::Image::new(&bytes[..]))
        .to_vec();
    scratch.write_rows("data/test-0.parquet", [row]);
    (scratch, Mock::start(|_, request| answer(request)))
}

fn credentials(request: &Request) -> Vec<String> {
    let header = |name: &str| {
        Some(format!(
            "{name}: {}",
            request.headers.get(name)?.to_str().ok()?
        ))
    };
    ["authorization", "api-key", "x-api-key", "anthropic-version"]
        .into_iter()
        .filter_map(header)
        .collect()
}

#[test]
fn each_providers_request_is_as_it_documents() {
    let cases = [
        (
            "openrouter",
            "--provider openrouter --base-url URL/api/v1 --pin-provider z-ai",
        ),
        ("openai", "--provider openai --base-url URL/v1"),
        (
            "openai_responses",
            "--provider openai --base-url URL/v1 --api responses",
        ),
        (
            "azure_dated",
            "--azure-endpoint URL/ --api-version 2025-04-01-preview",
        ),
        ("azure_v1", "--azure-endpoint URL"),
        (
            "azure_responses",
            "--azure-endpoint URL --api-version 2025-04-01-preview --api responses",
        ),
        ("gemini", "--provider gemini --base-url URL/v1beta/openai"),
        ("anthropic", "--provider anthropic --base-url URL"),
        (
            "local",
            "--base-url URL/v1/chat/completions --temperature 0 --extra-body {\"seed\":7}",
        ),
    ];
    for (name, flags) in cases {
        let (scratch, mock) = one_row();
        scratch.write(
            ".env",
            [
                "OPENROUTER",
                "OPENAI",
                "AZURE_OPENAI",
                "GEMINI",
                "ANTHROPIC",
            ]
            .map(|name| format!("{name}_API_KEY={name}-key\n"))
            .concat(),
        );
        let flags = flags.replace("URL", &mock.url());
        scratch
            .run(&format!("gym eval data --models m --output-dir run --max-tokens 99 --reasoning-effort low {flags}"))
            .exits(0);
        assert_eq!(scratch.counts(), [1, 0, 0], "{name}");
        let request = &mock.requests()[0];
        let body = request.body_json::<Value>().unwrap();
        let fields =
            body.as_object()
                .unwrap()
                .iter()
                .flat_map(|(name, value)| match value.as_array() {
                    Some(items) => items
                        .iter()
                        .map(|item| format!("{name}[]: {item}"))
                        .collect(),
                    None => vec![format!("{name}: {value}")],
                });
        let address = format!(
            "POST {} {}",
            request.url.path(),
            request.url.query().unwrap_or_default()
        );
        let changes = format!(
            "changes: {}",
            scratch.json_lines("run/journal.jsonl")[0]["changes"]
        );
        let lines: Vec<String> = [address.trim().into()]
            .into_iter()
            .chain(credentials(request))
            .chain(fields)
            .chain([changes])
            .collect();
        insta::assert_snapshot!(name, lines.join("\n"));
    }
}

#[test]
fn a_dry_run_names_each_providers_own_address_and_writes_no_run() {
    let (scratch, _) = one_row();
    let cases = [
        (
            "z-ai/glm-5v-turbo",
            "https://openrouter.ai/api/v1/chat/completions",
        ),
        (
            "m --provider openai --api responses",
            "https://api.openai.com/v1/responses",
        ),
        (
            "m --provider gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",
        ),
        (
            "m --provider anthropic",
            "https://api.anthropic.com/v1/messages",
        ),
    ];
    for (flags, address) in cases {
        scratch
            .run(&format!("gym eval data --dry-run --models {flags}"))
            .exits(0)
            .says("1 calls")
            .says(address);
    }
    assert!(!scratch.path("openrouter_rollouts").exists());
}

#[test]
fn a_dry_run_prices_what_is_left_and_saves_the_exact_request() {
    let (scratch, mock) = one_row();
    let dry = eval(
        &mock,
        "--dry-run --save-request first.json --input-price 1000 --output-price 0",
    );
    scratch.run(&dry).exits(0).says("about $2.");
    assert_eq!(mock.calls(), 0);
    scratch.run(&eval(&mock, "")).exits(0);
    assert_eq!(
        mock.requests()[0].body,
        scratch.read("first.json").as_bytes()
    );
    scratch.run(&dry).exits(0).says("m: 0 calls");
}

#[test]
fn a_key_from_the_environment_goes_only_where_the_user_sends_it() {
    let (scratch, mock) = one_row();
    scratch.write(
        ".env",
        "\u{feff}# keys\r\n\r\nexport OPENROUTER_KEY=\"from-file\"\r\nnot a setting\r\n",
    );
    let cases = [
        ("", None, None),
        ("--provider openrouter", None, Some("from-file")),
        (
            "--provider openrouter",
            Some("from-process"),
            Some("from-process"),
        ),
        ("--api-key-env OPENROUTER_KEY", None, Some("from-file")),
        ("--api-key given", Some("from-process"), Some("given")),
    ];
    for (number, (flags, variable, expected)) in cases.into_iter().enumerate() {
        let mut command = scratch.command(&eval(
            &mock,
            &format!("--max-tokens {} {flags}", number + 1),
        ));
        Ran::of(command.envs(variable.map(|key| ("OPENROUTER_API_KEY", key)))).exits(0);
        assert_eq!(
            credentials(&mock.requests()[number]),
            Vec::from_iter(expected.map(|key| format!("authorization: Bearer {key}")))
        );
    }
    scratch
        .run(&eval(&mock, "--api-key-env UNSET"))
        .exits(1)
        .says("set UNSET");
}

#[test]
fn a_redirect_to_another_host_is_not_followed() {
    let (scratch, elsewhere) = one_row();
    let target = format!("{}/v1/chat/completions", elsewhere.url());
    let mock = Mock::start(move |_, _| {
        ResponseTemplate::new(307).insert_header("location", target.as_str())
    });
    scratch
        .run(&eval(&mock, "--api-key secret"))
        .exits(3)
        .says("redirected");
    assert_eq!((mock.calls(), elsewhere.calls()), (1, 0));
}

#[test]
fn a_provider_that_asks_for_the_responses_api_gets_it() {
    let (scratch, _) = one_row();
    let mock = Mock::start(|_, request| match request.url.path() {
        "/v1/responses" => answer(request),
        _ => respond(
            400,
            json!({"error": {"message": "Function tools with reasoning need /v1/responses."}}),
        ),
    });
    scratch.run(&eval(&mock, "--max-retries 1")).exits(0);
    assert!(
        scratch.counts() == [1, 0, 0] && scratch.read("run/summary.json").contains("Responses API")
    );
}

#[test]
fn a_settings_file_gives_each_model_its_own_address_and_flags_win() {
    let ((scratch, first), (_, second)) = (one_row(), one_row());
    let settings = format!(
        "\u{feff}[defaults]\r\ntemperature = 0.5\r\n[models.a]\r\nmodel = 'served-name'\r\nbase_url = '{}/v1'\r\napi_key_env = 'A_KEY'\r\n\
         max_tokens = 7\r\n[models.b]\r\nbase_url = '{}/v1'\r\n",
        first.url(),
        second.url()
    );
    scratch.write("tieout.toml", settings);
    scratch.write(".env", "A_KEY=only-for-a");
    scratch.run("gym eval data --max-tokens 9").exits(0);
    let body = first.requests()[0].body_json::<Value>().unwrap();
    assert_eq!(
        [&body["model"], &body["temperature"], &body["max_tokens"]],
        [&json!("served-name"), &json!(0.5), &json!(9)]
    );
    scratch
        .run(&format!(
            "gym eval data --models a --base-url {}/v1",
            second.url()
        ))
        .exits(0);
    assert!(
        credentials(&first.requests()[0]).len() == 1
            && second
                .requests()
                .iter()
                .all(|request| credentials(request).is_empty())
    );
    scratch
        .run("gym eval data --api-key one")
        .exits(1)
        .says("several addresses");
    scratch.write("tieout.toml", "[models.a]\napi_key = 'sk-pasted-here'\n");
    assert!(
        !scratch
            .run("gym eval data")
            .exits(1)
            .says("tieout.toml: line 2")
            .says("api_key_env")
            .stderr
            .contains("sk-pasted")
    );
}
