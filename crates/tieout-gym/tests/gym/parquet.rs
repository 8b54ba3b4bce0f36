//! Rows survive being written and streamed back. `checks/gym.py` does the same with pyarrow's layouts.

use std::fs;
use std::path::Path;

use tieout_gym::{Content, Dataset, Notes, Row, RowWriter, Turn};
use tieout_run::{Image, Role, ToolCall};

use crate::CLICK;

/// Partly noise and partly repeats, so that Snappy writes both literals and copies.
fn image(seed: u32, length: u32) -> Image {
    let byte = |at: u32| {
        if at % 4096 < 1000 {
            (at % 7) as u8
        } else {
            (at.wrapping_add(seed).wrapping_mul(2_654_435_761) >> 13) as u8
        }
    };
    Image::new((0..length).map(byte).collect::<Vec<u8>>())
}

fn row(number: u32, image_length: u32) -> Row {
    let images: Vec<Image> = (0..number % 4)
        .map(|back| image(number - back, image_length))
        .collect();
    let shown = (0..images.len() as i64).map(Content::Image);
    let call = ToolCall {
        id: "a".into(),
        name: "computer_use".into(),
        arguments: "{}".into(),
    };
    Row {
        messages: vec![
            Turn::new(Role::User, vec![Content::Text(format!("Task {number}"))]),
            Turn {
                tool_calls: vec![call.clone(), call],
                ..Turn::new(Role::Assistant, Vec::new())
            },
            Turn {
                tool_call_id: Some("a".into()),
                ..Turn::new(Role::Tool, shown.collect())
            },
        ],
        images,
        tools: "[]".into(),
        ground_truth: CLICK.into(),
        notes: Notes {
            episode: Some(format!("episode {}", number / 2)),
            ..Notes::default()
        },
        damage: None,
    }
}

fn write(path: &Path, rows: &[Row]) {
    let mut writer = RowWriter::create(path).unwrap();
    rows.iter().for_each(|row| writer.push(row).unwrap());
    writer.finish().unwrap();
}

#[test]
fn rows_come_back_as_they_were_written_in_name_order() {
    let folder = tempfile::tempdir().unwrap();
    let rows: Vec<Row> = (0..30).map(|number| row(number, 400_000)).collect();
    write(&folder.path().join("data/test-1.PARQUET"), &rows[20..]);
    write(&folder.path().join("data/test-0.parquet"), &rows[..20]);
    write(&folder.path().join("data/train-0.parquet"), &rows[..1]);
    fs::write(folder.path().join("data/._test-0.parquet"), "macOS clutter").unwrap();
    for place in [folder.path().to_owned(), folder.path().join("data/test-*")] {
        let read: Vec<Row> = Dataset::find(&[place])
            .unwrap()
            .rows()
            .map(Result::unwrap)
            .collect();
        let summary = |rows: &[Row]| {
            rows.iter()
                .map(|row| (row.id(), row.notes.clone()))
                .collect::<Vec<_>>()
        };
        assert_eq!(summary(&read), summary(&rows));
    }
}

#[test]
fn equal_rows_of_two_episodes_keep_their_own_notes() {
    let folder = tempfile::tempdir().unwrap();
    let rows = ["a", "b"].map(|name| Row {
        notes: Notes {
            episode: Some(name.into()),
            ..Notes::default()
        },
        ..row(1, 9)
    });
    write(&folder.path().join("test.parquet"), &rows);
    assert!(
        Dataset::find(&[folder.path()])
            .unwrap()
            .rows()
            .map(|row| row.unwrap().notes)
            .eq(rows.map(|row| row.notes))
    );
}

#[test]
fn a_damaged_file_gives_rows_or_an_error_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.parquet");
    write(
        &path,
        &(0..6).map(|number| row(number, 300)).collect::<Vec<_>>(),
    );
    let whole = fs::read(&path).unwrap();
    let first_error = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        Dataset::find(&[&path])
            .unwrap()
            .rows()
            .find_map(Result::err)
            .map(|error| error.to_string())
    };
    assert!(
        first_error(&whole[..whole.len() / 2])
            .unwrap()
            .contains("download it again")
    );
    assert!(
        first_error(b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
            .unwrap()
            .contains("git lfs pull")
    );
    for at in (0..whole.len()).step_by(13) {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x55;
        assert!(first_error(&bytes).is_none_or(|error| error.contains("test.parquet")));
    }
}

#[test]
fn the_task_is_the_same_before_and_after_its_screenshot_is_left_out() {
    let task = |first: Content| {
        let content = vec![first, Content::Text("Pay the invoice".into())];
        Row {
            messages: vec![Turn::new(Role::User, content)],
            ..Row::default()
        }
        .task()
        .to_owned()
    };
    for first in [
        Content::Image(0),
        Content::Text(Row::LEFT_OUT.into()),
        Content::Text("This screenshot has been collapsed.".into()),
    ] {
        assert_eq!(task(first), "Pay the invoice");
    }
}
