use tieout_compare::Verdict;
use tieout_key::key::{Criterion, Preserved};
use tieout_key::{Check, CheckResult, Rule, Status, score};

fn result(id: &str, weight: f64, status: Status) -> CheckResult {
    let rule = if id == "rest" {
        Rule::Preserved(Preserved::default())
    } else {
        Rule::Criterion(Criterion::default())
    };
    let mut check = Check::new(id, id, rule);
    check.weight = weight;
    CheckResult::new(&check, status)
}

#[test]
fn a_doubt_earns_nothing_and_hides_no_fault() {
    let mut results = vec![
        result("a", 3.0, Status::Met),
        result("b", 1.0, Status::Undecided),
    ];
    let open = score(&results, None);
    assert_eq!(
        (open.verdict, open.credit, open.credit_high),
        (Verdict::Review, 0.75, 1.0)
    );
    results.push(result("c", 0.0, Status::Unmet));
    assert_eq!(score(&results, None).verdict, Verdict::Fail);
    results[2].required = false;
    results[1].rule(true, "person");
    assert_eq!(score(&results, None).verdict, Verdict::Pass);
}

#[test]
fn leaving_the_rest_alone_can_only_take_credit_away() {
    let credit =
        |work, rest| score(&[result("a", 1.0, work), result("rest", 1.0, rest)], None).credit;
    assert_eq!(credit(Status::Unmet, Status::Met), 0.0);
    assert_eq!(credit(Status::Met, Status::Met), 1.0);
    assert_eq!(credit(Status::Met, Status::Unmet), 0.5);
}

#[test]
fn with_a_pass_mark_the_credit_decides_through_gates_and_penalties() {
    let mut results = vec![
        result("a", 60.0, Status::Met),
        result("b", 10.0, Status::Unmet),
        result("c", 30.0, Status::Met),
    ];
    assert_eq!(score(&results, Some(0.9)).verdict, Verdict::Pass);
    results[1].gates = vec!["c".into()];
    assert_eq!(score(&results, Some(0.6)).credit, 0.6);
    results.push(result("d", -20.0, Status::Undecided));
    let open = score(&results, Some(0.6));
    assert_eq!(
        (open.verdict, open.credit, open.credit_high),
        (Verdict::Review, 0.4, 0.6)
    );
}

#[test]
fn settling_a_doubt_keeps_the_credit_within_its_bounds() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..500 {
        let statuses = [Status::Met, Status::Unmet, Status::Undecided];
        let made = ["a", "b", "c", "rest"].map(|id| {
            result(
                id,
                f64::from(random.i32(-1..5)),
                statuses[random.usize(..3)],
            )
        });
        let mut results = made.to_vec();
        results[3].weight = results[3].weight.abs();
        let open = score(&results, None);
        for result in results
            .iter_mut()
            .filter(|result| result.status == Status::Undecided)
        {
            result.rule(random.bool(), "person");
        }
        assert!(
            (open.credit..=open.credit_high).contains(&score(&results, None).credit),
            "{made:?}"
        );
    }
}
