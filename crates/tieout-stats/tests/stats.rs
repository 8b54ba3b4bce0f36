//! The fixed values come from statsmodels. The simulations are seeded.

use tieout_stats::*;

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert!(
        found
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 1e-8),
        "{found:?} is not {expected:?}"
    );
}

fn cluster(successes: usize, items: usize) -> Cluster {
    Cluster {
        successes,
        trials: items,
        items,
    }
}

#[test]
fn wilson_agrees_with_statsmodels() {
    assert_close(
        &wilson(66, 172).unwrap(),
        &[0.3143403043915789, 0.4581820559876757],
    );
    assert_close(&wilson(0, 10).unwrap(), &[0.0, 0.27753279986288926]);
    assert_eq!(wilson(0, 0), None);
}

#[test]
fn a_clustered_interval_follows_the_cluster_robust_variance() {
    let clusters = [
        (3, 5),
        (1, 4),
        (6, 6),
        (2, 3),
        (4, 8),
        (0, 5),
        (2, 7),
        (1, 2),
        (8, 9),
        (2, 4),
    ];
    let interval = clustered(&clusters.map(|(right, steps)| cluster(right, steps))).unwrap();
    assert_close(&interval, &[0.31854915499245473, 0.7574833748262225]);
}

#[test]
fn episodes_that_are_all_right_or_all_wrong_count_once() {
    for right in [0, 10, 11, 20] {
        let episodes: Vec<_> = (0..20)
            .map(|episode| cluster(if episode < right { 10 } else { 0 }, 10))
            .collect();
        assert_close(&clustered(&episodes).unwrap(), &wilson(right, 20).unwrap());
    }
}

#[test]
fn rollouts_add_no_samples() {
    let rows: Vec<_> = (0..30)
        .map(|_| Cluster {
            successes: 4,
            trials: 8,
            items: 1,
        })
        .collect();
    assert_close(&clustered(&rows).unwrap(), &wilson(15, 30).unwrap());
}

#[test]
fn a_paired_test_agrees_with_a_cluster_robust_regression() {
    let sums = [
        (3, 5),
        (1, 4),
        (-1, 6),
        (2, 3),
        (4, 8),
        (0, 5),
        (2, 7),
        (1, 2),
        (3, 9),
        (-2, 4),
    ];
    let found = paired(&sums.map(|(sum, items)| (f64::from(sum), items))).unwrap();
    assert_close(&[found.mean, found.p], &[13.0 / 53.0, 0.03977394574019537]);
    assert_close(&found.ci95, &[0.014270364681799763, 0.4762956730540494]);
}

#[test]
fn a_few_differing_clusters_prove_nothing() {
    assert!(paired(&[(10.0, 10); 3]).unwrap().p >= 0.25);
    assert!(paired(&[(10.0, 10); 12]).unwrap().p < 0.001);
    assert_eq!(paired(&[(0.0, 10); 12]).unwrap().p, 1.0);
}

#[test]
fn holm_and_kappa_agree_with_statsmodels() {
    assert_close(
        &holm(&[0.01, 0.04, 0.03, 0.005, 0.5]),
        &[0.04, 0.09, 0.09, 0.025, 0.5],
    );
    let kappa = Confusion {
        true_pass: 40,
        false_pass: 12,
        false_fail: 5,
        true_fail: 63,
    }
    .kappa()
    .unwrap();
    assert_close(
        &[kappa.value, kappa.ci95[0], kappa.ci95[1]],
        &[0.7068965517241379, 0.5789363448570586, 0.8348567585912172],
    );
    assert_eq!(
        Confusion {
            true_pass: 9,
            ..Confusion::default()
        }
        .kappa(),
        None
    );
    assert!(
        Confusion {
            true_pass: 2,
            true_fail: 2,
            ..Confusion::default()
        }
        .kappa()
        .unwrap()
        .ci95[0]
            < 0.1
    );
}

#[test]
fn a_tier_is_measured_from_its_leader() {
    let scores = [90, 86, 82, 80, 60];
    assert_eq!(
        tiers(5, |leader, model| scores[leader] - scores[model] > 5),
        [1, 1, 2, 2, 3]
    );
}

#[track_caller]
fn assert_covers(truth: f64, mut draw: impl FnMut(&mut fastrand::Rng) -> Interval) {
    let mut rng = fastrand::Rng::with_seed(7);
    let hits = (0..2000)
        .map(|_| draw(&mut rng))
        .filter(|[low, high]| (*low..=*high).contains(&truth))
        .count();
    let coverage = hits as f64 / 2000.0;
    println!("coverage {coverage}");
    assert!((0.93..=0.975).contains(&coverage), "{coverage}");
}

fn successes(rng: &mut fastrand::Rng, rate: f64, trials: usize) -> usize {
    (0..trials).filter(|_| rng.f64() < rate).count()
}

#[test]
fn wilson_intervals_cover() {
    assert_covers(0.38, |rng| wilson(successes(rng, 0.38, 172), 172).unwrap());
}

#[test]
fn clustered_intervals_cover() {
    assert_covers(0.5, |rng| {
        let episode = |_| {
            let (rate, steps) = (rng.f64(), rng.usize(3..20));
            cluster(successes(rng, rate, steps), steps)
        };
        clustered(&(0..40).map(episode).collect::<Vec<_>>()).unwrap()
    });
}

#[test]
fn clustered_intervals_cover_with_few_episodes() {
    assert_covers(0.5, |rng| {
        let episode = |_| {
            let rate = rng.f64();
            cluster(successes(rng, rate, 10), 10)
        };
        clustered(&(0..6).map(episode).collect::<Vec<_>>()).unwrap()
    });
}

#[test]
fn paired_intervals_cover() {
    assert_covers(0.1, |rng| {
        let episode = |_| {
            let (rate, edge) = (0.7 * rng.f64(), 0.2 * rng.f64());
            (
                successes(rng, rate + edge, 10) as f64 - successes(rng, rate, 10) as f64,
                10,
            )
        };
        paired(&(0..40).map(episode).collect::<Vec<_>>())
            .unwrap()
            .ci95
    });
}

#[test]
fn corrected_intervals_cover_when_one_pass_in_four_is_false() {
    assert_covers(0.4 * 0.75 + 0.6 * 0.05, |rng| {
        let mut strata = [
            Stratum::default(),
            Stratum {
                assumed: 1.0,
                ..Stratum::default()
            },
        ];
        for task in 0..172 {
            let judged = rng.f64() < 0.4;
            let stratum = &mut strata[usize::from(judged)];
            stratum.items += 1;
            if task < 50 {
                stratum.labelled += 1;
                stratum.labelled_pass += successes(rng, if judged { 0.75 } else { 0.05 }, 1);
            }
        }
        corrected(&strata).unwrap().ci95
    });
}
