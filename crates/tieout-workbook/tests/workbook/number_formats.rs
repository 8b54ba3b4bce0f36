use tieout_workbook::Value;
use tieout_workbook::number_format::show;

#[test]
fn numbers_show_as_in_excel() {
    let accounting = r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)"#;
    for (number, code, expected) in [
        (1999.0, "#,##0,", "2"),
        (1_250_000.0, r#"0.0,,"M""#, "1.3M"),
        (1.005, "0.00", "1.01"),
        (-0.001, "0.00", "0.00"),
        (5.0, ";;;", ""),
        (-1234.5, accounting, "$(1,234.50)"),
        (0.0, accounting, "$-"),
        (0.0345, "0.0%", "3.5%"),
        (-5.0, "$#,##0", "-$5"),
        (45292.75, "d-mmm-yy h:mm", "1-Jan-24 18:00"),
        (1.0 / 3.0, "", "0.333333333"),
        (123_456_789_012.0, "", "1.23457E+11"),
        (12.0, "@", "12"),
    ] {
        assert_eq!(
            show(&Value::Number(number), code, false).text.trim(),
            expected,
            "{number} in {code}"
        );
    }
    assert_eq!(show(&Value::Unknown, "0.00", false).text, "(unknown)");
    assert!(
        show(&Value::Number(-1.0), "0;[Red]0", false)
            .color
            .is_some()
    );
}

#[test]
fn a_time_with_too_many_decimals_is_still_a_time() {
    let code = format!("h:mm:ss.{}", "0".repeat(12));
    assert_eq!(
        show(&Value::Number(0.75), &code, false).text,
        "18:00:00.000000000"
    );
}
