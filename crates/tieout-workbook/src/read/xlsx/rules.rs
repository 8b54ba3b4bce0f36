//! Validations and conditional formats, in both the original form and that of the extension list.

use super::styles::Styles;
use super::xml::Element;
use crate::model::{Color, Condition, ConditionalFormat, Range, Threshold, Validation};

pub(super) fn validations(settings: &Element) -> Vec<Validation> {
    let validations = settings
        .descendants("dataValidation")
        .map(|validation| Validation {
            ranges: ranges(validation),
            kind: validation.attribute("type").unwrap_or("none").into(),
            operator: validation.attribute("operator").unwrap_or("between").into(),
            formulas: ["formula1", "formula2"]
                .iter()
                .filter_map(|name| validation.child(name))
                .map(formula)
                .filter(|text| !text.is_empty())
                .collect(),
            in_extension: validation.child("sqref").is_some(),
        });
    validations
        .filter(|validation| !validation.ranges.is_empty())
        .collect()
}

pub(super) fn conditional_formats(settings: &Element, styles: &Styles) -> Vec<ConditionalFormat> {
    let mut formats = Vec::new();
    for group in settings.descendants("conditionalFormatting") {
        let (ranges, in_extension) = (ranges(group), group.child("sqref").is_some());
        // The extension list repeats each data bar, with finer settings.
        let is_repeat = |rule: &Element| in_extension && rule.attribute("priority").is_none();
        for rule in group
            .children_named("cfRule")
            .filter(|rule| !ranges.is_empty() && !is_repeat(rule))
        {
            let shared = rule
                .number::<usize>("dxfId")
                .and_then(|index| styles.overlays.get(index).cloned());
            let format = ConditionalFormat {
                ranges: ranges.clone(),
                condition: condition(rule, styles).unwrap_or_default(),
                overlay: shared
                    .or(rule
                        .child("dxf")
                        .map(|overlay| styles.colors.overlay(overlay)))
                    .unwrap_or_default(),
                stop_if_true: rule.is_set("stopIfTrue"),
                in_extension,
            };
            formats.push((rule.number::<i64>("priority"), format));
        }
    }
    formats.sort_by_key(|(priority, _)| *priority);
    formats.into_iter().map(|(_, format)| format).collect()
}

fn ranges(element: &Element) -> Vec<Range> {
    let list = element
        .child("sqref")
        .map_or(element.text_of("sqref"), |list| &list.text);
    list.split_whitespace().filter_map(Range::parse).collect()
}

fn formula(element: &Element) -> String {
    element
        .child("f")
        .unwrap_or(element)
        .text
        .trim()
        .trim_start_matches('=')
        .into()
}

fn condition(rule: &Element, styles: &Styles) -> Option<Condition> {
    let formulas: Vec<String> = rule
        .children_named("formula")
        .chain(rule.children_named("f"))
        .map(formula)
        .collect();
    let thresholds = rule.descendants("cfvo").map(|point| Threshold {
        kind: point.text_of("type").into(),
        value: point
            .attribute("val")
            .map_or_else(|| formula(point), str::to_owned),
    });
    let mut thresholds = thresholds.collect::<Vec<_>>().into_iter();
    Some(match rule.text_of("type") {
        "cellIs" => Condition::CellIs {
            operator: rule.text_of("operator").into(),
            formulas,
        },
        "top10" => Condition::Top {
            rank: rule.number("rank")?,
            percent: rule.is_set("percent"),
            bottom: rule.is_set("bottom"),
        },
        "aboveAverage" => Condition::Average {
            above: rule.flag("aboveAverage").unwrap_or(true),
            or_equal: rule.is_set("equalAverage"),
        },
        "duplicateValues" => Condition::Duplicates,
        "uniqueValues" => Condition::Uniques,
        "colorScale" => {
            Condition::ColorScale(thresholds.zip(colors(rule, styles, "colorScale")).collect())
        }
        "dataBar" => Condition::DataBar {
            low: thresholds.next()?,
            high: thresholds.next()?,
            color: colors(rule, styles, "dataBar").next()?,
        },
        "iconSet" => Condition::Icons {
            set: rule
                .child("iconSet")?
                .attribute("iconSet")
                .unwrap_or("3TrafficLights1")
                .into(),
            thresholds: thresholds.collect(),
        },
        _ => Condition::Formula(formulas.into_iter().next()?),
    })
}

fn colors(rule: &Element, styles: &Styles, name: &str) -> impl Iterator<Item = Color> {
    rule.child(name)
        .into_iter()
        .flat_map(|part| part.children_named("color"))
        .map(|color| styles.colors.color(color).unwrap_or(Color::BLACK))
}
