//! Works out the conditional formats for the cells of one pane.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;
use tieout_workbook::{Address, Color, Condition, ConditionalFormat, Threshold, Value};

use super::SheetView;
use super::look::{Bar, Icon, Look};
use super::pane::Pane;
use crate::paint::mix;

/// Sheets that were copied about for years hold thousands of rules.
const MAX_RULES_IN_A_PANE: usize = 500;

/// The values in all of a rule's ranges, which ranks and scales are measured against.
pub(super) struct RuleValues {
    /// In ascending order.
    numbers: Vec<f64>,
    /// How often each value occurs, for the rules on duplicates.
    counts: FxHashMap<String, u32>,
}

impl RuleValues {
    fn count(&self, value: &Value) -> Option<u32> {
        self.counts.get(&value.to_string().to_lowercase()).copied()
    }
}

#[derive(Clone, Copy)]
enum Effect {
    Overlay,
    Fill(Color),
    Bar(Bar),
    Icon(Icon),
}

pub(super) fn apply<'a>(pane: &mut Pane<'_, 'a>) {
    let (view, visible) = (pane.view, pane.range);
    let rules = view.sheet.conditional_formats.iter().enumerate();
    let mut rules = rules.filter(|(_, rule)| {
        rule.ranges
            .iter()
            .any(|range| range.intersection(visible).is_some())
    });
    let mut stopped = vec![false; pane.looks.len()];
    let mut effects = Vec::new();
    for (index, rule) in rules.by_ref().take(MAX_RULES_IN_A_PANE) {
        let cells = rule
            .ranges
            .iter()
            .flat_map(|range| pane.slots_in(*range))
            .filter(|(slot, _)| !stopped[*slot]);
        let (slots, cells): (Vec<usize>, Vec<Address>) = cells.take(pane.looks.len()).unzip();
        for (slot, effect) in slots
            .into_iter()
            .zip(Rule { view, index, rule }.effects(&cells))
        {
            if let Some(effect) = effect {
                stopped[slot] |= rule.stop_if_true;
                effects.push((slot, rule, effect));
            }
        }
    }
    if rules.next().is_some() {
        view.warn(format!(
            "only the first {MAX_RULES_IN_A_PANE} conditional formats are drawn"
        ));
    }
    // The rule with the highest priority goes on last.
    for (slot, rule, effect) in effects.into_iter().rev() {
        let look: &mut Look<'a> = &mut pane.looks[slot];
        look.is_conditional = true;
        match effect {
            Effect::Overlay => look.lay_over(&rule.overlay),
            Effect::Fill(color) => look.fill = Some(color),
            Effect::Bar(bar) => look.bar = Some(bar),
            Effect::Icon(icon) => look.icon = Some(icon),
        }
    }
}

struct Rule<'v, 'a> {
    view: &'v SheetView<'a>,
    index: usize,
    rule: &'a ConditionalFormat,
}

impl Rule<'_, '_> {
    /// What the rule does to each of the cells.
    fn effects(&self, cells: &[Address]) -> Vec<Option<Effect>> {
        let values = cells.iter().map(|at| self.view.sheet.value(*at));

        match &self.rule.condition {
            Condition::CellIs { operator, formulas } => {
                let operands: Vec<_> = formulas
                    .iter()
                    .map(|formula| self.evaluate(formula, cells))
                    .collect();
                values
                    .enumerate()
                    .map(|(cell, value)| {
                        let [first, second] =
                            [0, 1].map(|nth| compare(value, operands.get(nth)?.get(cell)?));
                        overlay_if(holds(operator, first?, second))
                    })
                    .collect()
            }
            Condition::Formula(formula) => self
                .evaluate(formula, cells)
                .iter()
                .map(|value| overlay_if(is_true(value)))
                .collect(),
            Condition::Top {
                rank,
                percent,
                bottom,
            } => {
                let numbers = &self.values().numbers;
                let count = if *percent {
                    numbers.len() * *rank as usize / 100
                } else {
                    *rank as usize
                };
                let count = count.max(1).min(numbers.len());
                let edge = numbers.get(if *bottom {
                    count.saturating_sub(1)
                } else {
                    numbers.len() - count
                });
                by_number(values, |number| {
                    overlay_if(edge.is_some_and(|edge| {
                        if *bottom {
                            number <= *edge
                        } else {
                            number >= *edge
                        }
                    }))
                })
            }
            Condition::Average { above, or_equal } => {
                let numbers = &self.values().numbers;
                let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
                by_number(values, |number| {
                    overlay_if(if number == mean {
                        *or_equal
                    } else {
                        (number > mean) == *above
                    })
                })
            }
            Condition::Duplicates | Condition::Uniques => {
                let wanted = self.rule.condition == Condition::Duplicates;

                values
                    .map(|value| {
                        overlay_if(
                            self.values()
                                .count(value)
                                .is_some_and(|count| (count > 1) == wanted),
                        )
                    })
                    .collect()
            }
            Condition::ColorScale(stops) => {
                let stops: Vec<_> = stops
                    .iter()
                    .filter_map(|(at, color)| Some((self.level(at)?, *color)))
                    .collect();
                by_number(values, |number| on_scale(&stops, number).map(Effect::Fill))
            }
            Condition::DataBar { low, high, color } => {
                // Excel's automatic ends take in zero, so that a bar's length stands for its value.
                let low = self.level(low).map(|level| {
                    if low.kind == "num" {
                        level
                    } else {
                        level.min(0.0)
                    }
                });
                let high = self.level(high).map(|level| {
                    if high.kind == "num" {
                        level
                    } else {
                        level.max(0.0)
                    }
                });
                by_number(values, |number| {
                    Some(Effect::Bar(bar(number, low?, high?, *color)))
                })
            }
            Condition::Icons { set, thresholds } => {
                let levels: Vec<_> = thresholds
                    .iter()
                    .skip(1)
                    .filter_map(|at| self.level(at))
                    .collect();
                let is_arrow = set.contains("Arrows") || set.contains("Triangles");
                by_number(values, |number| {
                    let passed = levels.iter().filter(|level| number >= **level).count();
                    Some(Effect::Icon(Icon {
                        level: passed as f32 / levels.len().max(1) as f32,
                        is_arrow,
                    }))
                })
            }
            Condition::Other => {
                self.warn();
                Vec::new()
            }
        }
    }

    fn evaluate(&self, formula: &str, cells: &[Address]) -> Vec<Value> {
        if let Some(number) = formula
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
        {
            return vec![Value::Number(number); cells.len()];
        }
        let values = self
            .view
            .workbook
            .evaluate(self.view.index, formula, self.origin(), cells);
        if values.contains(&Value::Unknown) {
            self.warn();
        }
        values
    }

    /// The cell that the rule's formulas are written for.
    fn origin(&self) -> Address {
        self.rule
            .ranges
            .first()
            .map(|range| range.start)
            .unwrap_or_default()
    }

    fn warn(&self) {
        self.view.warn(format!(
            "a conditional format at {} could not be worked out and is not drawn",
            self.origin()
        ));
    }

    fn values(&self) -> &RuleValues {
        self.view.rule_values[self.index].get_or_init(|| {
            let cells = self
                .rule
                .ranges
                .iter()
                .flat_map(|range| self.view.sheet.cells_in(*range));
            let values = cells
                .take(self.view.sheet.cells().len())
                .map(|cell| &cell.value);
            let mut found = RuleValues {
                numbers: Vec::new(),
                counts: FxHashMap::default(),
            };
            if matches!(
                self.rule.condition,
                Condition::Duplicates | Condition::Uniques
            ) {
                let texts = values
                    .filter(|value| !value.is_blank())
                    .map(|value| value.to_string().to_lowercase());
                texts.for_each(|text| *found.counts.entry(text).or_default() += 1);
            } else {
                found.numbers = values.filter_map(Value::as_number).collect();
                found.numbers.sort_unstable_by(f64::total_cmp);
            }
            found
        })
    }

    fn given(&self, threshold: &Threshold) -> Option<f64> {
        self.evaluate(&threshold.value, &[self.origin()])
            .first()?
            .as_number()
    }

    /// The number that a threshold stands for.
    fn level(&self, threshold: &Threshold) -> Option<f64> {
        let numbers = &self.values().numbers;
        let (min, max) = (*numbers.first()?, *numbers.last()?);

        match threshold.kind.as_str() {
            "min" | "autoMin" => Some(min),
            "max" | "autoMax" => Some(max),
            "percent" => Some(min + (max - min) * self.given(threshold)? / 100.0),
            "percentile" => {
                let place =
                    (self.given(threshold)? / 100.0).clamp(0.0, 1.0) * (numbers.len() - 1) as f64;
                let (below, above) = (
                    numbers[place.floor() as usize],
                    numbers[place.ceil() as usize],
                );
                Some(below + (above - below) * place.fract())
            }
            _ => self.given(threshold),
        }
    }
}

/// Excel's order: a blank counts as zero or as empty text, any text is above any number, and case is ignored.
fn compare(value: &Value, operand: &Value) -> Option<Ordering> {
    sort_key(value, operand)?.partial_cmp(&sort_key(operand, value)?)
}

fn sort_key(value: &Value, other: &Value) -> Option<(u8, f64, String)> {
    match value {
        Value::Empty if other.as_text().is_some() => Some((1, 0.0, String::new())),
        Value::Empty => Some((0, 0.0, String::new())),
        Value::Number(number) => Some((0, *number, String::new())),
        Value::Text(text) => Some((1, 0.0, text.to_lowercase())),
        Value::Bool(flag) => Some((2, f64::from(u8::from(*flag)), String::new())),
        Value::Error(_) | Value::Unknown => None,
    }
}

fn is_true(value: &Value) -> bool {
    *value == Value::Bool(true) || value.as_number().is_some_and(|n| n != 0.0)
}

fn overlay_if(holds: bool) -> Option<Effect> {
    holds.then_some(Effect::Overlay)
}

/// A value that is no number gets no effect.
fn by_number<'a>(
    values: impl Iterator<Item = &'a Value>,
    effect: impl Fn(f64) -> Option<Effect>,
) -> Vec<Option<Effect>> {
    values.map(|value| effect(value.as_number()?)).collect()
}

fn holds(operator: &str, first: Ordering, second: Option<Ordering>) -> bool {
    let is_between = second.map(|second| first != second || first.is_eq());
    match operator {
        "equal" => first.is_eq(),
        "notEqual" => first.is_ne(),
        "greaterThan" => first.is_gt(),
        "greaterThanOrEqual" => first.is_ge(),
        "lessThan" => first.is_lt(),
        "lessThanOrEqual" => first.is_le(),
        "between" => is_between == Some(true),
        "notBetween" => is_between == Some(false),
        _ => false,
    }
}

fn on_scale(stops: &[(f64, Color)], number: f64) -> Option<Color> {
    let above = stops
        .iter()
        .position(|(level, _)| number < *level)
        .unwrap_or(stops.len());
    match (
        above.checked_sub(1).map(|below| stops[below]),
        stops.get(above),
    ) {
        (Some((low, from)), Some(&(high, to))) => {
            Some(mix(from, to, ((number - low) / (high - low)) as f32))
        }
        (below, above) => below.or(above.copied()).map(|(_, color)| color),
    }
}

fn bar(number: f64, low: f64, high: f64, color: Color) -> Bar {
    let [zero, end] = [0.0, number].map(|number| {
        if high > low {
            ((number - low) / (high - low)).clamp(0.0, 1.0) as f32
        } else {
            0.0
        }
    });
    Bar {
        from: zero.min(end),
        to: zero.max(end),
        color: if number < 0.0 {
            Color::from_rgb(0xFF0000)
        } else {
            color
        },
    }
}
