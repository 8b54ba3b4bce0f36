//! Tasks in Harbor's layout.

use crate::eval_set::hash_bytes;

/// Where an agent leaves its answer, in its container.
pub(crate) const OUTPUT_FOLDER: &str = "/workspace/output";

/// Harbor's names are narrower than ids. One that had to change gets a hash, so that no two ids share a name.
pub(crate) fn task_name(id: &str) -> String {
    let plain = id.replace(
        |c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_',
        "_",
    );
    if plain == id {
        format!("task-{id}")
    } else {
        format!("task-{plain}.{}", &hash_bytes(id.as_bytes())[..8])
    }
}
