//! A snapshot for each thing that the grader can observe: the verdict, the tally and the findings as users read them.

use insta::assert_snapshot;
use rust_xlsxwriter::{Chart, ChartType, Format};
use tieout_compare::{Deliverable, File, Grade, Task};

use crate::fixture::{book, dressed, files, grade};

const SOURCE: &str = "Line|Budget|Actual\nRent|1200|1250.456\nWages|5400|5130";

/// The source with a variance for each line.
fn solved(rent: &str) -> String {
    format!("Line|Budget|Actual|Variance\nRent|1200|1250.456|{rent}\nWages|5400|5130|=C3-B3")
}

fn reference() -> File {
    book(&solved("=C2-B2"))
}

fn told(grade: &Grade) -> String {
    let mut lines = vec![format!("{} {:?}", grade.verdict, grade.tally)];
    for finding in &grade.findings {
        lines.push(format!("{}: {finding}", finding.effect));
    }
    lines.join("\n")
}

fn of_book(output: &str) -> String {
    of_files(vec![book(output)])
}

fn of_files(output: Vec<File>) -> String {
    let task = Task::new(vec![book(SOURCE)], files([reference()])).unwrap();
    told(&task.grade(files(output)).grade)
}

fn of_pair(reference: &str, output: &str) -> String {
    told(&grade(Some(book(SOURCE)), book(reference), book(output)))
}

fn of_words(reference: &str, output: &str) -> String {
    let [reference, output] = [reference, output].map(|text| Deliverable {
        files: Vec::new(),
        text: text.into(),
    });
    told(
        &Task::new(Vec::new(), reference)
            .unwrap()
            .grade(output)
            .grade,
    )
}

#[test]
fn no_attempt() {
    assert_snapshot!("no_output", of_files(Vec::new()));
    assert_snapshot!(
        "unreadable",
        of_files(vec![File::load("a.xlsx", Vec::new())])
    );
    assert_snapshot!("untouched", of_book(SOURCE));
    assert_snapshot!("nothing_asked", of_pair(SOURCE, &solved("1")));
}

#[test]
fn other_files() {
    let note = File::load("note.txt", "Done".into());
    assert_snapshot!(
        "extra_files",
        of_files(vec![reference(), note, book("Draft|1")])
    );
    assert_snapshot!(
        "missing_workbook",
        of_files(vec![File::load("note.txt", "Done".into())])
    );
    let [theirs, ours] =
        ["Costs rose.", "Costs fell."].map(|text| File::load("memo.txt", text.into()));
    assert_snapshot!("other_document", told(&grade(None, theirs, ours)));
}

#[test]
fn wrong_cells() {
    assert_snapshot!("wrong_value", of_book(&solved("77")));
    assert_snapshot!("wrong_sign", of_book(&solved("=B2-C2")));
    assert_snapshot!("factor_100", of_book(&solved("=(C2-B2)*100")));
    assert_snapshot!("factor_1000", of_book(&solved("=(C2-B2)/1000")));
    assert_snapshot!("shifted_period", of_book(&solved("=C3-B3")));
    assert_snapshot!("error_value", of_book(&solved("=1/0")));
    assert_snapshot!("missing_value", of_book(&solved("")));
    assert_snapshot!("claimed_answer", of_book(&solved("=C2+B2 -> 50.456")));
    assert_snapshot!(
        "damaged_and_downstream",
        of_book(&solved("=C2-B2").replace("5400", "5000"))
    );
    assert_snapshot!(
        "left_in",
        of_pair(
            "Line|Budget|Actual\nRent|1200|1250.456",
            &format!("{SOURCE}|x")
        )
    );
}

#[test]
fn doubtful_cells() {
    assert_snapshot!("rounded", of_book(&solved("=ROUND(C2-B2,1)")));
    assert_snapshot!("number_as_text", of_book(&solved("'50.456")));
    assert_snapshot!(
        "other_words",
        of_book(&solved("=C2-B2").replace("Variance", "Gap"))
    );
    assert_snapshot!("misplaced", of_book(&solved("||=C2-B2")));
    assert_snapshot!("not_computed", of_book(&solved("=CUBEVALUE(A1)")));
    assert_snapshot!("badly_saved", of_book(&solved("=SUM(C2;-B2)")));
    assert_snapshot!("false_stored_result", of_book(&solved("=C2-B2 -> 9")));
    assert_snapshot!("error_in_reference", of_pair(&solved("=1/0"), &solved("5")));
    assert_snapshot!(
        "volatile",
        of_pair(&solved("=TODAY() -> 45000"), &solved("45001"))
    );
}

#[test]
fn harmless_cells() {
    assert_snapshot!("pasted", of_book(&solved("50.456")));
    assert_snapshot!(
        "stale_reference",
        of_pair(&solved("=C2-B2 -> 9"), &solved("=-(B2-C2)"))
    );
}

#[test]
fn sheets_and_looks() {
    let rows = solved("=C2-B2");
    let with_more = dressed(&[("Plan", &rows), ("Sums", "Total|99")], |_| {});
    assert_snapshot!(
        "missing_sheet",
        told(&grade(Some(book(SOURCE)), with_more, reference()))
    );
    let styled = dressed(&[("Plan", &rows)], |sheet| {
        let look = Format::new()
            .set_bold()
            .set_num_format("0.0")
            .set_background_color("#FFFF00");
        sheet.write_with_format(1, 1, 1200, &look).unwrap();
        sheet.set_freeze_panes(1, 0).unwrap();
        sheet.set_column_hidden(5).unwrap();
        let mut chart = Chart::new(ChartType::Line);
        chart.add_series().set_values("Plan!$B$2:$B$3");
        sheet.insert_chart(5, 0, &chart).unwrap();
    });
    assert_snapshot!("other_looks", of_files(vec![styled]));
}

#[test]
fn answers_in_words() {
    assert_snapshot!("answer_wrong", of_words("1,250", "It is 1,300."));
    assert_snapshot!("answer_more_exact", of_words("12.5%", "12.49%"));
    assert_snapshot!(
        "answer_unclear",
        of_words("Rent rose most", "Housing grew fastest")
    );
}
