//! Blocking work on a fixed number of threads.

use std::panic::resume_unwind;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

/// A thread that panicked has ended the run already, so what it left behind a lock does no harm.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `each` for every item, and gives the results in the items' order. A thread takes an item when it comes free.
pub(crate) fn map<Item: Sync, Done: Send>(
    threads: usize,
    items: &[Item],
    each: impl Fn(&Item) -> Done + Sync,
) -> Vec<Done> {
    let queue = Mutex::new(items.iter().enumerate());
    let mut done: Vec<(usize, Done)> = thread::scope(|scope| {
        let running: Vec<_> = (0..threads)
            .map(|_| scope.spawn(|| drain(&queue, &each)))
            .collect();
        running
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect()
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, done)| done).collect()
}

fn drain<Item, Done>(
    queue: &Mutex<impl Iterator<Item = (usize, Item)>>,
    each: impl Fn(Item) -> Done,
) -> Vec<(usize, Done)> {
    std::iter::from_fn(|| lock(queue).next())
        .map(|(index, item)| (index, each(item)))
        .collect()
}
