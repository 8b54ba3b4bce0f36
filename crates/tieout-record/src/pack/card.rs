//! The dataset card, whose header tells the `datasets` library where each split is.

use super::Pack;

pub(super) fn write(pack: &Pack) -> String {
    let (mut data_files, mut splits) = (String::new(), String::new());
    for split in ["train", "test"] {
        let rows: usize = pack
            .files
            .iter()
            .filter(|file| file.split == split)
            .map(|file| file.rows)
            .sum();
        let demonstrations = pack
            .demonstrations
            .iter()
            .filter(|packed| packed.split == Some(split))
            .count();
        if rows > 0 {
            data_files += &format!("  - split: {split}\n    path: data/{split}-*.parquet\n");
            splits += &format!("| {split} | {demonstrations} | {rows} |\n");
        }
    }
    let actions: String = pack
        .spread
        .actions
        .iter()
        .map(|(action, steps)| format!("| `{action}` | {steps} |\n"))
        .collect();
    format!(
        include_str!("card.md"),
        data_files = data_files,
        splits = splits,
        actions = actions,
        screenshots = pack.options.max_screenshots
    )
}
