//! The demo's Finch tasks, and what three made-up agents hand in for them.

use std::path::Path;

use anyhow::Result;
use rust_xlsxwriter::{
    Chart, ChartLegendPosition, ChartType, Format, FormatBorder, Workbook, Worksheet, XlsxError,
};
use serde_json::json;
use tieout_run::files::replace;

/// How far, and how well, a workbook has been worked on.
#[derive(Clone, Copy, PartialEq)]
enum Work {
    NotStarted,
    Right,
    /// Right, by other formulas.
    Alternative,
    /// With a slip that reviewers know well.
    Wrong,
}

type Fill = fn(&mut Worksheet, Work) -> Result<(), XlsxError>;

/// Each task's instruction, type, business and workbook.
const EDITS: [(&str, &str, &str, Fill); 3] = [
    (
        "Reconcile the bank statement: add a Difference column (bank less ledger) and total it.",
        "Validation / Review, Calculation",
        "Accounts Payable and Receivable",
        reconciliation,
    ),
    (
        "Add each department's variance (actual less budget), in dollars and in percent, and chart budget against actual.",
        "Calculation, Summary / Visualization",
        "Planning and Budgeting",
        budget,
    ),
    (
        "Complete the cash-flow forecast: net flow and closing cash by month, each month opening with the last one's close.",
        "Financial Modeling",
        "Predictive Modeling",
        forecast,
    ),
];
const QUESTION: &str = "By how many dollars did total spending exceed the total budget?";
const MEMO: &str = "Write a two-sentence memo on the department that is furthest over budget.";
const LABELS: &str = "model,task_id,label\ncareful,1,pass\ncareful,2,pass\ncareful,3,pass\ncareful,4,pass\ncareful,5,pass\n\
    hasty,1,pass\nhasty,2,fail\nhasty,3,fail\nhasty,4,fail\nidle,1,fail\nidle,2,fail\n";

pub(super) fn write(folder: &Path) -> Result<()> {
    let mut tasks = Vec::new();
    for edit in EDITS {
        add_task(
            folder,
            &mut tasks,
            edit,
            Some(("xlsx", workbook(edit.3, Work::Right)?)),
            "",
        )?;
    }
    add_task(
        folder,
        &mut tasks,
        (QUESTION, "Calculation", "Report", budget),
        None,
        "9,350",
    )?;
    let memo = "# Budget memo\n\nMarketing spent $71,400 against a budget of $62,000. That is $9,400, or 15.2%, over.\n";
    add_task(
        folder,
        &mut tasks,
        (MEMO, "Summary / Visualization", "Report", budget),
        Some(("md", memo.into())),
        "",
    )?;
    replace(&folder.join("tasks/tasks.jsonl"), tasks.concat())?;

    let outputs = [
        ("careful/1.xlsx", workbook(reconciliation, Work::Right)?),
        ("careful/2.xlsx", workbook(budget, Work::Right)?),
        ("careful/3.xlsx", workbook(forecast, Work::Alternative)?),
        ("careful/4.txt", "$9,350".into()),
        (
            "careful/5.md",
            "Marketing is furthest over budget, by $9,400 (15.2%). It spent $71,400.\n".into(),
        ),
        ("hasty/1.xlsx", workbook(reconciliation, Work::Alternative)?),
        ("hasty/2.xlsx", workbook(budget, Work::Wrong)?),
        ("hasty/3.xlsx", workbook(forecast, Work::Wrong)?),
        ("hasty/4.txt", "$9,400".into()),
        ("idle/1.xlsx", workbook(reconciliation, Work::NotStarted)?),
        ("idle/2.xlsx", "I was unable to open the workbook.".into()),
    ];
    outputs
        .iter()
        .try_for_each(|(name, bytes)| replace(&folder.join("outputs").join(name), bytes))?;
    Ok(replace(&folder.join("labels.csv"), LABELS)?)
}

/// Writes the source and the reference, and adds the line for tasks.jsonl.
fn add_task(
    folder: &Path,
    tasks: &mut Vec<String>,
    (instruction, kind, business, fill): (&str, &str, &str, Fill),
    file: Option<(&str, Vec<u8>)>,
    text: &str,
) -> Result<()> {
    let id = (tasks.len() + 1).to_string();
    let (files, source) = (
        folder.join("tasks/files").join(&id),
        format!("{id}_src_0.xlsx"),
    );
    replace(&files.join(&source), workbook(fill, Work::NotStarted)?)?;
    let reference = file.map(|(extension, bytes)| (format!("{id}_ref_0.{extension}"), bytes));
    reference
        .iter()
        .try_for_each(|(name, bytes)| replace(&files.join(name), bytes))?;
    let references = Vec::from_iter(reference.map(|(name, _)| name));
    let task = json!({"id": id, "instruction_en": instruction, "source_files": [source],
            "reference_outputs": {"files": references, "text": text}, "task_type": kind, "business_type": business});
    tasks.push(format!("{task}\n"));
    Ok(())
}

fn workbook(fill: Fill, work: Work) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // Like most scripts, this one stores 0 for every formula, and leaves the results for the reader to compute.
    fill(workbook.add_worksheet(), work)?;
    workbook.save_to_buffer()
}

fn money() -> Format {
    Format::new().set_num_format("_($* #,##0.00_);[Red]_($* (#,##0.00);_($* \"-\"??_)")
}

fn total() -> Format {
    money()
        .set_bold()
        .set_border_top(FormatBorder::Thin)
        .set_border_bottom(FormatBorder::Double)
}

fn headings(sheet: &mut Worksheet, name: &str, headings: &[&str]) -> Result<(), XlsxError> {
    let format = Format::new()
        .set_bold()
        .set_font_color(0xFFFFFF)
        .set_background_color(0x1F4E79);
    sheet
        .set_name(name)?
        .set_column_width(0, 28)?
        .set_column_range_width(1, 6, 15)?;
    sheet
        .write_row_with_format(0, 0, headings.iter().copied(), &format)
        .map(drop)
}

fn reconciliation(sheet: &mut Worksheet, work: Work) -> Result<(), XlsxError> {
    let items = [
        ("Receipt, invoice 2041", [12_480.00, 12_480.00]),
        ("Rent, March", [-4_200.00, -4_200.00]),
        ("Cheque 1187", [-1_865.40, -1_856.40]),
        ("Payroll", [-18_312.75, -18_312.75]),
        ("Bank charges", [-35.00, 0.0]),
        ("Receipt, invoice 2044", [7_925.50, 7_925.50]),
    ];
    let is_started = work != Work::NotStarted;
    headings(
        sheet,
        "Reconciliation",
        &["Item", "Bank", "Ledger", "Difference"][..3 + usize::from(is_started)],
    )?;
    for (row, (item, amounts)) in (1..).zip(items) {
        sheet
            .write(row, 0, item)?
            .write_row_with_format(row, 1, amounts, &money())?;
        let line = row + 1;
        let formula = if work == Work::Alternative {
            format!("=ROUND(B{line}-C{line},2)")
        } else {
            format!("=B{line}-C{line}")
        };
        if is_started {
            sheet.write_formula_with_format(row, 3, formula.as_str(), &money())?;
        }
    }
    sheet.write_with_format(7, 0, "Total", &total())?;
    for (column, letter) in (1..).zip(["B", "C", "D"]).take(2 + usize::from(is_started)) {
        sheet.write_formula_with_format(
            7,
            column,
            format!("=SUM({letter}2:{letter}7)").as_str(),
            &total(),
        )?;
    }
    Ok(())
}

fn budget(sheet: &mut Worksheet, work: Work) -> Result<(), XlsxError> {
    let departments = [
        ("Sales", [84_000, 81_250]),
        ("Marketing", [62_000, 71_400]),
        ("Engineering", [145_000, 149_800]),
        ("Support", [38_000, 36_900]),
        ("Administration", [27_500, 26_500]),
    ];
    let columns = if work == Work::NotStarted { 3 } else { 5 };
    headings(
        sheet,
        "Budget",
        &["Department", "Budget", "Actual", "Variance", "Variance %"][..columns],
    )?;
    for (row, (department, amounts)) in (1..).zip(departments) {
        sheet
            .write(row, 0, department)?
            .write_row_with_format(row, 1, amounts, &money())?;
        let line = row + 1;
        let variance = if work == Work::Wrong {
            format!("=B{line}-C{line}")
        } else {
            format!("=C{line}-B{line}")
        };
        if work != Work::NotStarted {
            sheet.write_formula_with_format(row, 3, variance.as_str(), &money())?;
            sheet.write_formula_with_format(
                row,
                4,
                format!("=D{line}/B{line}").as_str(),
                &Format::new().set_num_format("0.0%"),
            )?;
        }
    }
    if work != Work::NotStarted {
        let mut chart = Chart::new(ChartType::Column);
        for column in [1, 2] {
            let series = chart.add_series().set_name(("Budget", 0, column));
            series
                .set_categories(("Budget", 1, 0, 5, 0))
                .set_values(("Budget", 1, column, 5, column));
        }
        chart.title().set_name("Budget against actual");
        chart.legend().set_position(ChartLegendPosition::Bottom);
        chart.y_axis().set_num_format("$#,##0");
        sheet.insert_chart(7, 0, chart.set_width(600))?;
    }
    Ok(())
}

fn forecast(sheet: &mut Worksheet, work: Work) -> Result<(), XlsxError> {
    headings(sheet, "Forecast", &["", "April", "May", "June", "July"])?;
    sheet.write_column(
        1,
        0,
        [
            "Opening cash",
            "Receipts",
            "Payroll",
            "Suppliers",
            "Net flow",
            "Closing cash",
        ],
    )?;
    sheet.write_with_format(1, 1, 52_000, &money())?;
    let flows = [
        [96_000, 88_500, 104_200, 110_000],
        [41_000, 41_000, 43_500, 43_500],
        [47_300, 52_800, 49_100, 55_400],
    ];
    for (row, amounts) in (2..).zip(flows) {
        sheet.write_row_with_format(row, 1, amounts, &money())?;
    }
    let months = if work == Work::NotStarted { "" } else { "BCDE" };
    for (column, (month, previous)) in (1..).zip(months.chars().zip("ABCD".chars())) {
        let net = match work {
            Work::Wrong if month == 'C' => format!("={month}3-{month}4"),
            Work::Alternative => format!("={month}3-SUM({month}4:{month}5)"),
            _ => format!("={month}3-{month}4-{month}5"),
        };
        sheet.write_formula_with_format(5, column, net.as_str(), &money())?;
        sheet.write_formula_with_format(
            6,
            column,
            format!("={month}2+{month}6").as_str(),
            &total(),
        )?;
        if column > 1 {
            sheet.write_formula_with_format(
                1,
                column,
                format!("={previous}7").as_str(),
                &money(),
            )?;
        }
    }
    Ok(())
}
