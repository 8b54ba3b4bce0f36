//! The pool, with this test program as its worker. Calls and journals are tested through the command.

use std::time::Duration;
use std::{hint, process, thread};

use tieout_run::workers::{Bounds, Failure, Launcher, WorkerPool, serve};

fn overflow(depth: u64) -> u64 {
    if hint::black_box(depth) == u64::MAX {
        0
    } else {
        hint::black_box([overflow(depth + 1); 64])[1] + 1
    }
}

#[test]
#[ignore = "the other tests start this one as their worker"]
fn worker() {
    serve(|job: String| {
        print!("noise from a library");
        match job.as_str() {
            "panic" => panic!("a bad cell"),
            "abort" => process::abort(),
            "overflow" => drop(hint::black_box(overflow(0))),
            "hang" => thread::sleep(Duration::from_secs(600)),
            "hoard" => drop(hint::black_box(
                (0..100)
                    .map(|_| {
                        (
                            vec![1_u8; 10 << 20],
                            thread::sleep(Duration::from_millis(5)),
                        )
                    })
                    .collect::<Vec<_>>(),
            )),
            _ => {}
        }
        process::id()
    })
    .unwrap();
}

fn pool(workers: usize, seconds: u64) -> WorkerPool<String, u32> {
    let args = ["worker", "--exact", "--ignored", "--nocapture"]
        .map(Into::into)
        .to_vec();
    let launcher = Launcher {
        program: std::env::current_exe().unwrap(),
        args,
    };
    WorkerPool::new(
        launcher,
        Bounds {
            workers,
            time: Duration::from_secs(seconds),
            memory: 200 << 20,
        },
    )
}

#[test]
fn workers_are_reused_and_results_keep_their_order() {
    let pool = pool(2, 60);
    let done = pool.map(&(0..20).collect::<Vec<u32>>(), |item| {
        (*item, pool.run(&"fine".into()).unwrap())
    });
    assert!(done.iter().map(|(item, _)| *item).eq(0..20));
    assert!(
        done.iter()
            .map(|(_, process)| process)
            .collect::<std::collections::BTreeSet<_>>()
            .len()
            <= 2
    );
}

#[test]
fn a_dead_worker_costs_one_job() {
    let pool = pool(1, 60);
    for (job, said) in [
        ("panic", "a bad cell"),
        ("abort", "crashed"),
        ("overflow", "overflow"),
        ("hoard", "200 MB"),
    ] {
        let failure = pool.run(&job.into()).unwrap_err().to_string();
        assert!(failure.contains(said), "{job}: {failure}");
        assert!(pool.run(&"fine".into()).is_ok());
    }
}

#[test]
fn a_job_that_hangs_times_out() {
    assert_eq!(
        pool(1, 1).run(&"hang".into()),
        Err(Failure::TimedOut(Duration::from_secs(1)))
    );
}

#[test]
fn a_worker_that_cannot_start_is_no_fault_of_the_job() {
    let launcher = Launcher {
        program: "no-such-program".into(),
        args: Vec::new(),
    };
    let pool = WorkerPool::<u32, u32>::new(
        launcher,
        Bounds {
            workers: 1,
            time: Duration::from_secs(1),
            memory: 1 << 30,
        },
    );
    assert!(matches!(pool.run(&1), Err(Failure::CannotStart(_))));
}
