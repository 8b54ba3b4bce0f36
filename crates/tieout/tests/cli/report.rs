//! `tieout report` and its exports. `checks/report.py` uses the pages in a real browser.

use serde_json::{Value, json};

use crate::finch_fixtures::{RUN, right, wrong};
use crate::gym_fixtures::row;
use crate::support::{Mock, Scratch, say};

fn column(list: &Value, field: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|entry| entry[field].clone())
        .collect()
}

#[test]
fn twenty_episodes_are_twenty_samples() {
    let scratch = Scratch::with_rows(200);
    for (name, episodes) in [("ten", 10), ("eleven", 11), ("none", 0)] {
        scratch.write_predictions(&format!("{name}.jsonl"), 200, |index| index / 10 < episodes);
    }
    scratch.write_predictions("brief.jsonl", 20, |_| true);
    scratch
        .run("gym score data --predictions ten.jsonl eleven.jsonl none.jsonl --output-dir run")
        .exits(0);
    scratch
        .run("gym score data --predictions brief.jsonl --limit 20 --output-dir brief")
        .exits(0);
    scratch
        .run("report run brief --out a")
        .exits(0)
        .says("brief: it has no tier");
    let gym = &scratch.json("a/leaderboard.json")["gym"];
    assert_eq!(
        column(gym, "model"),
        json!(["eleven", "ten", "none", "brief"])
    );
    assert_eq!(column(gym, "tier"), json!([1, 1, 2, null]));
    assert_eq!(gym[1]["ci95"], json!(tieout_stats::wilson(10, 20)));
    assert_eq!(
        gym[1]["ci95"],
        scratch.json("run/summary.json")["models"]["ten"]["ci95"]
    );
    assert_eq!([&gym[3]["worst_case"], &gym[3]["best_case"]], [0.1, 1.0]);
    scratch.run("report brief run run --out b").exits(0);
    let contents = |out: &str| {
        let files = walkdir::WalkDir::new(scratch.path(out))
            .sort_by_file_name()
            .into_iter()
            .map(|entry| entry.unwrap());
        files
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| std::fs::read(entry.path()).unwrap())
            .collect::<Vec<_>>()
    };
    assert!(contents("a") == contents("b"));
    // The 200 rows end in two screenshots between them.
    assert_eq!(
        contents("a")
            .iter()
            .filter(|bytes| bytes.starts_with(b"\xff\xd8"))
            .count(),
        2
    );
    assert!(
        scratch
            .files_holding("a", scratch.path("").to_str().unwrap())
            .is_empty()
    );
    assert_eq!(scratch.read("a/items.csv").lines().count(), 1 + 4 * 200);
}

#[test]
fn unlike_runs_are_ranked_apart_and_missing_data_costs_only_screenshots() {
    let scratch = Scratch::with_rows(5);
    ["a", "b", "c"]
        .iter()
        .for_each(|name| scratch.write_predictions(&format!("{name}.jsonl"), 5, |_| true));
    scratch
        .run("gym score data --predictions a.jsonl b.jsonl --output-dir wide")
        .exits(0);
    scratch
        .run("gym score data --predictions c.jsonl --tolerance 14 --output-dir narrow")
        .exits(0);
    std::fs::rename(scratch.path("data"), scratch.path("moved")).unwrap();
    scratch
        .run("report narrow wide --out out")
        .exits(0)
        .says("tolerance=14")
        .says("screenshots of 5 steps are left out");
    let leaderboard = scratch.json("out/leaderboard.json");
    assert_eq!(
        [
            column(&leaderboard["gym"], "model"),
            column(&leaderboard["apart"][0]["models"], "model")
        ],
        [json!(["a", "b"]), json!(["c"])]
    );
    assert!(
        !scratch
            .run("report wide --out out --data moved")
            .exits(0)
            .stderr
            .contains("left out")
    );
    assert!(!scratch.path("out/tieout-files/gym1-grid.js").exists());
    scratch
        .run("report moved --out out")
        .exits(1)
        .says("neither");
}

#[test]
fn text_from_tasks_and_models_stays_text() {
    let (scratch, mock) = (
        Scratch::new(),
        Mock::start(|_, _| say("</script><img src=x onerror=alert(1)>")),
    );
    let mut row = row(0);
    row.messages[1].content[0] = tieout_gym::Content::Text("<script>alert(2)</script>".into());
    scratch.write_rows("data/test-0.parquet", [row]);
    scratch
        .run(&format!(
            "gym eval data --models =R&D_50%|<b> --output-dir run --base-url {}",
            mock.url()
        ))
        .exits(0);
    scratch.run("report run --out out").exits(0);
    for markup in ["<img src=x", "<script>alert"] {
        assert!(scratch.files_holding("out", markup).is_empty());
    }
    assert!(!scratch.read("out/index.html").contains("<b>"));
    assert!(
        scratch
            .read("out/leaderboard.csv")
            .contains(",'=R&D_50%|<b>,")
    );
    assert!(
        scratch
            .read("out/leaderboard.md")
            .contains(r"=R&amp;D\_50%\|&lt;b&gt;")
    );
    assert!(
        scratch
            .read("out/leaderboard.tex")
            .contains(r"=R\&D\_50\%\textbar{}\textless{}b\textgreater{}")
    );
}

#[test]
fn labels_settle_reviews_and_only_blind_ones_correct_the_rate() {
    let scratch = Scratch::with_profit_tasks(6);
    (0..4).for_each(|task| scratch.write(&format!("out/m/{task}.xlsx"), right()));
    scratch.write("out/m/4.xlsx", wrong());
    scratch.write("out/m/5.md", "Profit is revenue less cost.");
    scratch.run(RUN).exits(0);
    let mut verdicts = scratch.json("set/m/verdicts.json");
    verdicts["tasks"][5]["outcome"] = "review".into();
    scratch.write("set/m/verdicts.json", verdicts.to_string());
    let standing = |labels: &str| {
        scratch.write(
            "labels.csv",
            format!("model,task_id,label,sample\n{labels}"),
        );
        scratch
            .run("report set --out report --labels labels.csv")
            .exits(0);
        scratch.json("report/leaderboard.json")["finch"][0].clone()
    };
    let open = standing("m,0,fail,queue\n");
    assert_eq!(
        [&open["score"], &open["best_case"], &open["corrected"]],
        [&json!(4.0 / 6.0), &json!(5.0 / 6.0), &Value::Null]
    );
    let settled = standing("m,5,pass,queue\nm,0,pass,blind\nm,1,fail,blind\nm,4,fail,blind\n");
    assert_eq!(
        [
            &settled["score"],
            &settled["review"],
            &settled["corrected"]["value"]
        ],
        [&json!(5.0 / 6.0), &json!(0), &json!(2.0 / 6.0)]
    );
    assert!(scratch.read("report/items.csv").contains("pass,a person"));
}
