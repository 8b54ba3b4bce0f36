//! `gym eval --batch`.

use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::batch_service::BatchService;
use crate::gym_fixtures::{action, calling, eval};
use crate::support::Scratch;

/// A call with 10 output tokens costs $2, and half of that in a batch.
const PRICES: &str = "--input-price 0 --output-price 200000 --max-tokens 10";

/// The right action, in the dialect of the request.
fn right(body: &Value) -> (u16, Value) {
    let text = body.to_string();
    let row = text
        .split_once("\"row ")
        .unwrap()
        .1
        .split_once(';')
        .unwrap()
        .0;
    let action = action(row.parse().unwrap());
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    let block = |kind: &str| json!([{"type": kind, "text": action.to_string()}]);
    let reply = if body.get("input").is_some() {
        json!({"output": [{"type": "message", "content": block("output_text")}], "status": "completed", "usage": usage})
    } else if body.get("system").is_some() {
        json!({"content": block("text"), "stop_reason": "end_turn", "usage": usage})
    } else {
        calling(&action)
    };
    (200, reply)
}

fn command(service: &BatchService, flags: &str) -> String {
    eval(
        &service.mock,
        &format!("--batch {PRICES} --api-key none {flags}"),
    )
}

#[test]
fn batches_are_split_by_bytes_cost_half_and_keep_what_an_expired_one_finished() {
    for provider in [
        "openai",
        "openai --api responses",
        "azure --api-version 2024-10-21",
        "anthropic",
    ] {
        let (scratch, service) = (Scratch::with_rows(20), BatchService::start(right));
        service.account().expires_after = Some(2);
        let command = command(
            &service,
            &format!("--batch-size 0.03 --provider {provider}"),
        );
        scratch.run(&command).exits(3).says("expired");
        let sizes = service.sizes();
        let expired = sizes[0] as u64 - 2;
        assert!(
            sizes.len() > 1 && sizes.iter().sum::<usize>() == 20,
            "{sizes:?}"
        );
        assert!(
            service
                .account()
                .batches
                .iter()
                .all(|lines| json!(lines).to_string().len() <= 30_000)
        );
        assert_eq!(scratch.counts(), [20 - expired, 0, expired]);
        scratch.run(&command).exits(0).says("$20.00 spent");
        assert_eq!(
            (scratch.counts(), service.sizes().pop()),
            ([20, 0, 0], Some(expired as usize))
        );
        assert!(!scratch.path("run/batches.json").exists());
    }
}

#[test]
fn a_killed_run_waits_for_its_batch_and_sends_no_other() {
    let (scratch, service) = (Scratch::with_rows(10), BatchService::start(right));
    service.account().is_slow = true;
    for calls in [3, 4] {
        let mut child = scratch
            .command(&command(&service, ""))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while service.mock.calls() < calls && child.try_wait().unwrap().is_none() {
            sleep(Duration::from_millis(5));
        }
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    let ledger = scratch.read("run/batches.json");
    service.account().is_slow = false;
    // The flag is not needed to collect, and a kill before the batch is forgotten pays nothing twice.
    for _ in 0..2 {
        scratch.write("run/batches.json", &ledger);
        scratch
            .run(&command(&service, "").replace("--batch", ""))
            .exits(0)
            .says("$10.00 spent");
    }
    assert_eq!((scratch.counts(), service.sizes()), ([10, 0, 0], vec![10]));
}

#[test]
fn the_cap_holds_in_batches() {
    let (scratch, service) = (Scratch::with_rows(30), BatchService::start(right));
    for _ in 0..2 {
        scratch
            .run(&command(&service, "--max-cost 9"))
            .exits(3)
            .says("$9.00 spent")
            .says("--max-cost 9");
    }
    assert_eq!(
        (scratch.counts(), service.sizes()),
        ([9, 0, 21], vec![1, 4, 2, 1, 1])
    );
}

#[test]
fn a_refusal_in_a_batch_is_remedied_in_the_next() {
    let service = BatchService::start(|body| match body.get("input") {
        Some(_) => right(body),
        None => (
            400,
            json!({"error": {"message": "To use function tools, use /v1/responses"}}),
        ),
    });
    let scratch = Scratch::with_rows(6);
    scratch
        .run(&command(&service, ""))
        .exits(0)
        .says("$6.00 spent");
    assert_eq!((scratch.counts(), service.sizes()), ([6, 0, 0], vec![6, 6]));
}

#[test]
fn a_provider_without_batches_is_refused_before_any_call() {
    let (scratch, service) = (Scratch::with_rows(1), BatchService::start(right));
    scratch
        .run(&command(&service, "--provider openrouter"))
        .exits(1)
        .says("leave out --batch");
    assert_eq!(service.mock.calls(), 0);
}
