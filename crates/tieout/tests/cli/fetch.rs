//! `tieout fetch`, against a mock that behaves as the Hub is documented to.

use serde_json::{Value, json};
use wiremock::{Request, ResponseTemplate};

use crate::support::{Mock, Ran, Scratch, respond};

const COMMIT: &str = "1111111111111111111111111111111111111111";
/// `hello world` with its SHA-256, and `hello\n` with its Git blob id.
const LARGE: [&str; 2] = [
    "hello world",
    "b94d27b9934d3e08a52e52d7da7dabfac484efe37a5380ee9088f7ace2efcde9",
];
const SMALL: [&str; 2] = ["hello\n", "ce013625030ba8dba906f756967f9e9ca394464a"];

fn text(status: u16, body: &str) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_string(body)
}

/// Lists two pages, after asking once for a wait, and sends the large file's readers to `storage`.
fn hub(storage: &Mock, small_path: &'static str) -> Mock {
    let large = format!("{}/blob", storage.url());
    Mock::start(move |number, request| {
        let path = request.url.path();
        if number == 0 {
            text(429, "").insert_header("ratelimit", "\"api\";r=0;t=0")
        } else if request.url.query() == Some("cursor=2") {
            respond(
                200,
                json!([{"type": "file", "path": "data/test 0.parquet", "size": 11, "oid": "x", "lfs": {"oid": LARGE[1], "size": 11}}]),
            )
        } else if path == "/api/datasets/embodied-analysis/FinanceGym/tree/main" {
            let page: Value = json!([{"type": "directory", "path": "data"}, {"type": "file", "path": small_path, "size": 6, "oid": SMALL[1]}]);
            respond(200, page).insert_header("link", format!("<{path}?cursor=2>; rel=\"next\""))
        } else if path.ends_with("/data/test%200.parquet") {
            text(302, "")
                .insert_header("location", large.as_str())
                .insert_header("x-repo-commit", COMMIT)
        } else {
            text(200, SMALL[0]).insert_header("x-repo-commit", COMMIT)
        }
    })
}

fn fetch(scratch: &Scratch, hub: &Mock) -> Ran {
    Ran::of(
        scratch
            .command("fetch gym here/gym")
            .env("HF_ENDPOINT", hub.url())
            .env("HF_TOKEN", "hf_secret"),
    )
}

fn has_token(request: &Request) -> bool {
    request.headers.contains_key("authorization")
}

#[test]
fn a_download_is_pinned_resumed_and_checked_and_keeps_its_token_at_home() {
    let storage = Mock::start(|_, request| match request.headers.get("range") {
        Some(range) if range == "bytes=5-" => text(206, &LARGE[0][5..]),
        _ => text(200, &LARGE[0][..5]),
    });
    let (scratch, hub) = (Scratch::new(), hub(&storage, "README.md"));
    fetch(&scratch, &hub)
        .exits(0)
        .says(COMMIT)
        .says("2 of them new");
    assert_eq!(
        [
            scratch.read("here/gym/data/test 0.parquet"),
            scratch.read("here/gym/README.md")
        ],
        [LARGE[0], SMALL[0]]
    );
    assert!(hub.requests().iter().all(has_token) && !storage.requests().iter().any(has_token));
    assert!(
        hub.requests().last().unwrap().url.path().contains(COMMIT)
            && scratch.files_holding("", "hf_secret").is_empty()
    );
    scratch.write("here/gym/README.md", "jello\n");
    fetch(&scratch, &hub).exits(0).says("1 of them new");
    assert_eq!(
        (storage.calls(), scratch.read("here/gym/README.md").as_str()),
        (2, SMALL[0])
    );
}

#[test]
fn a_file_with_the_wrong_checksum_never_gets_its_name() {
    let (scratch, storage) = (Scratch::new(), Mock::start(|_, _| text(200, "jello world")));
    fetch(&scratch, &hub(&storage, "README.md"))
        .exits(1)
        .says("checksum");
    assert!(
        !scratch.path("here/gym/data/test 0.parquet").exists()
            && scratch.path("here/gym/README.md").exists()
    );
}

#[test]
fn no_listed_path_leads_out_of_the_target() {
    let (scratch, storage) = (Scratch::new(), Mock::start(|_, _| text(200, LARGE[0])));
    fetch(&scratch, &hub(&storage, "../escaped"))
        .exits(1)
        .says("leads outside");
    assert!(!scratch.path("here/escaped").exists());
}

#[test]
fn a_gated_dataset_says_what_to_do() {
    let hub = Mock::start(|_, _| text(401, "").insert_header("x-error-code", "GatedRepo"));
    fetch(&Scratch::new(), &hub)
        .exits(1)
        .says("GatedRepo")
        .says("HF_TOKEN");
}

#[test]
fn a_renamed_repository_is_pinned_and_an_expired_login_does_no_harm() {
    let hub = Mock::start(|_, request| {
        let path = request.url.path();
        if has_token(request) {
            text(401, "")
        } else if path.contains("/FinanceGym/") {
            text(307, "").insert_header("location", path.replace("/FinanceGym/", "/Renamed/"))
        } else if path.contains("/tree/") {
            respond(
                200,
                json!([{"type": "file", "path": "README.md", "size": 6, "oid": SMALL[1]}]),
            )
        } else {
            text(200, SMALL[0]).insert_header("x-repo-commit", COMMIT)
        }
    });
    fetch(&Scratch::new(), &hub)
        .exits(0)
        .says("expired")
        .says(COMMIT);
}
