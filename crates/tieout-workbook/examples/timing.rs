//! Times the engine for `benchmarks/engine.py`: `timing FILE [INPUT RESULT]` prints processor seconds as JSON.

use std::error::Error;

use cpu_time::ProcessTime;
use tieout_workbook::{Scenario, Value, Values, Workbook};

const SCENARIOS: u32 = 200;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let path = arguments.first().ok_or("name a workbook")?;
    let start = ProcessTime::now();
    let mut workbook = Workbook::read(path, &std::fs::read(path)?)?;
    let load = start.elapsed();
    workbook.calculate(Values::Computed);
    let calculate = start.elapsed() - load;
    print!(
        r#"{{"load": {}, "calculate": {}"#,
        load.as_secs_f64(),
        calculate.as_secs_f64()
    );
    if let [_, input, result] = &arguments[..] {
        let input = workbook.place_of(input).ok_or("the input is no cell")?;
        let result = workbook.place_of(result).ok_or("the result is no cell")?;
        let base = workbook
            .value(input)
            .as_number()
            .ok_or("the input is no number")?;
        let (start, mut scenario, mut first) = (ProcessTime::now(), Scenario::new(&workbook), None);
        for trial in 1..=SCENARIOS {
            scenario.set(
                input,
                Value::Number(base * (1.0 + f64::from(trial) / 1000.0)),
            );
            scenario
                .value(result)
                .as_number()
                .ok_or("the result is no number")?;
            scenario.undo();
            first.get_or_insert(start.elapsed().as_secs_f64());
        }
        let each = (start.elapsed() / SCENARIOS).as_secs_f64();
        print!(
            r#", "first_scenario": {}, "scenario": {each}"#,
            first.unwrap_or(each)
        );
    }
    println!("}}");
    Ok(())
}
