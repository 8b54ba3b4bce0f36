//! Nothing that goes wrong around a Finch run may cost results, or count against a model.

use serde_json::json;

use crate::finch_fixtures::{BUILD, RUN, right, verdict, wrong};
use crate::support::{Mock, Scratch};

fn with_outputs(outputs: &[Vec<u8>]) -> Scratch {
    let scratch = Scratch::with_profit_tasks(outputs.len());
    for (id, output) in outputs.iter().enumerate() {
        scratch.write(&format!("out/m/{id}.xlsx"), output);
    }
    scratch
}

#[test]
fn a_trial_a_second_run_and_a_later_format_overwrite_nothing() {
    let scratch = with_outputs(&[right(), wrong(), right()]);
    scratch.run(&format!("{RUN} --no-prompts")).exits(0);
    let whole = scratch.read("set/m/verdicts.json");
    scratch
        .run("finch judge set --limit 1")
        .exits(0)
        .says("_trials");
    assert_eq!(scratch.outcomes("set/m/_trials/first-1"), ["pass"]);

    let lock = tieout_run::FolderLock::take(&scratch.path("set/m")).unwrap();
    for line in ["finch judge set", BUILD] {
        scratch.run(line).exits(1).says("another");
    }
    drop(lock);
    assert_eq!(scratch.read("set/m/verdicts.json"), whole);

    let later = json!({"format": 99}).to_string();
    scratch.write("set/m/verdicts.json", &later);
    scratch.run("finch judge set").exits(1).says("format");
    assert_eq!(scratch.read("set/m/verdicts.json"), later);
}

/// Permissions do not stop root, but a path of over 4,096 bytes does.
#[cfg(target_os = "linux")]
#[test]
fn a_file_that_the_disk_will_not_give_is_no_fail() {
    let (scratch, deep) = (
        with_outputs(&[right()]),
        vec!["d".repeat(196); 20].join("/"),
    );
    let build =
        format!("finch build --dataset-dir data --output-dir out --target-dir {deep} --no-prompts");
    scratch.run(&build).exits(0);
    let (path, long) = (format!("{deep}/m/0/metadata.json"), "x".repeat(190));
    scratch.write(
        &path,
        scratch
            .read(&path)
            .replace("\"0.xlsx\"", &format!("\"{long}.xlsx\"")),
    );
    scratch.run(&format!("finch prompts {deep}")).exits(3);
    scratch.run(&format!("finch judge {deep}")).exits(3);
    assert_eq!(scratch.outcomes(&format!("{deep}/m")), ["unscored"]);

    scratch.write(&format!("nest/{deep}/0.xlsx"), right());
    std::fs::rename(scratch.path("nest"), scratch.path(format!("out/m/{long}"))).unwrap();
    scratch.run(BUILD).exits(1).says("too long");
}

#[test]
fn a_finding_says_where_it_is_in_the_output() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet().set_name("Sales").unwrap();
    sheet
        .write(0, 0, "A title")
        .unwrap()
        .write_row(2, 0, ["Region", "Revenue", "Cost", "Profit"])
        .unwrap();
    for row in 1..=5 {
        let profit = if row == 2 { 1 } else { 600 + 26 * row };
        sheet.write(row + 2, 0, format!("Region {row}")).unwrap();
        sheet
            .write_row(row + 2, 1, [1000 + 37 * row, 400 + 11 * row, profit])
            .unwrap();
    }
    let notes = workbook.add_worksheet().set_name("Notes").unwrap();
    notes.write_column(0, 0, 0..600).unwrap();
    let scratch = with_outputs(&[workbook.save_to_buffer().unwrap()]);
    scratch.write("out/m/0_memo.md", "Done.");
    scratch.run(&format!("{RUN} --no-keys")).exits(0);
    let brief = &scratch.json("set/m/verdicts.json")["tasks"][0]["brief"];
    insta::assert_snapshot!(format!("{:#}\n{:#}", brief["findings"], brief["pictures"]));
}

#[test]
fn going_on_after_an_error_is_no_success() {
    let scratch = with_outputs(&[right()]);
    let failing =
        format!("{RUN} --no-prompts --continue-on-error").replace("-dir data", "-dir absent");
    scratch.run(&failing).exits(1);
    scratch.run(&format!("{BUILD} --no-prompts")).exits(0);
    scratch.run(&failing).exits(3);
}

#[test]
fn a_judge_can_take_fewer_pictures_than_were_built() {
    let (scratch, mock) = (
        with_outputs(&[wrong()]),
        Mock::start(|_, _| verdict(0, "No.")),
    );
    scratch.run(BUILD).exits(0);
    assert!(scratch.prompt("m", "0").1 > 0);
    scratch
        .run(&format!(
            "finch judge set --model j --base-url {} --max-images 0",
            mock.url()
        ))
        .exits(0);
    assert!(!String::from_utf8_lossy(&mock.requests()[0].body).contains("image_url"));
}

#[test]
fn the_report_draws_what_a_build_without_prompts_did_not() {
    let scratch = with_outputs(&[wrong()]);
    scratch.run(&format!("{RUN} --no-prompts")).exits(0);
    assert!(scratch.files_holding("set", "IHDR").is_empty());
    scratch.run("report set --out report").exits(0);
    assert!(!scratch.files_holding("report", "IHDR").is_empty());
}

#[test]
fn a_label_finds_its_own_task_and_its_own_output() {
    let scratch = with_outputs(&[right()]);
    let task = |id| crate::finch_fixtures::task(id, &["0_src_0.xlsx"], &["0_ref_0.xlsx"], "");
    scratch.write_tasks(&[task("1.1"), task("1.10")]);
    scratch.write("out/m/1.1.xlsx", right());
    scratch.write("out/m/1.10.xlsx", wrong());
    scratch.run(&format!("{RUN} --no-prompts")).exits(0);
    scratch.write(
        "labels.csv",
        "model,task_id,label,output\nm,1.10,fail,\nm,1.1,fail,0123456789abcdef\n",
    );
    let ran = scratch
        .run("finch agreement set --labels labels.csv")
        .exits(0);
    ran.says("1 labelled tasks").says("100.0%").says("output");
}
