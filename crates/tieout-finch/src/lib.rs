//! The Finch benchmark, from task set to results.
