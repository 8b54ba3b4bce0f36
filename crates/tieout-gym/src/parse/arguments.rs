//! Reading one call's points, keys, text and numbers, under the names that the vocabularies give them.

use serde_json::Value;

use super::literal::Literals;
use super::{Call, Parser, Repair, Unreadable, keys};
use crate::Point;

/// The names of a point as one argument, and as two.
pub(super) struct PointNames(&'static [&'static str], &'static [[&'static str; 2]]);

pub(super) const AT: PointNames = PointNames(
    &[
        "coordinate",
        "coordinates",
        "point",
        "position",
        "start_box",
        "start_point",
    ],
    &[["x", "y"]],
);
pub(super) const START: PointNames = PointNames(
    &["start_coordinate", "start_box", "start_point"],
    &[["start_x", "start_y"]],
);
pub(super) const END: PointNames = PointNames(
    &["end_coordinate", "coordinate2", "end_box", "end_point"],
    &[["destination_x", "destination_y"], ["end_x", "end_y"]],
);

pub(super) struct Arguments<'a> {
    pub(super) call: &'a Call,
    pub(super) parser: &'a mut Parser,
}

impl<'a> Arguments<'a> {
    pub(super) fn get(&self, names: &[&str]) -> Option<&'a Value> {
        names
            .iter()
            .find_map(|name| self.call.arguments.get(*name))
            .filter(|value| !value.is_null())
    }

    /// By one of its names, or else as the first positional argument.
    fn first(&self, names: &[&str]) -> Option<&'a Value> {
        self.get(names).or(self.call.positional.first())
    }

    pub(super) fn word(&self, names: &[&str]) -> Option<String> {
        self.first(names)?
            .as_str()
            .map(|word| word.trim().to_lowercase())
    }

    pub(super) fn text(&mut self, names: &[&str]) -> Result<String, Unreadable> {
        match self.first(names) {
            Some(Value::String(text)) => Ok(text.clone()),
            Some(Value::Number(number)) => {
                self.parser.repair(Repair::Value);
                Ok(number.to_string())
            }
            _ => Err("the text is missing".into()),
        }
    }

    pub(super) fn number(&mut self, value: Option<&Value>) -> Result<Option<f64>, Unreadable> {
        let Some(value) = value else { return Ok(None) };
        let quoted = value
            .as_str()
            .and_then(|text| text.trim().parse().ok())
            .filter(|number: &f64| number.is_finite());
        self.parser.repairs.extend(quoted.map(|_| Repair::Value));
        value
            .as_f64()
            .or(quoted)
            .map(Some)
            .ok_or_else(|| format!("{value} is no number").into())
    }

    pub(super) fn point(&mut self, names: &PointNames) -> Result<Option<Point>, Unreadable> {
        let whole = names
            .0
            .iter()
            .find_map(|name| Some((*name, self.get(&[name])?)));
        let apart = names
            .1
            .iter()
            .find_map(|[x, y]| Some((self.get(&[x])?, self.get(&[y]))));
        let mut point = match (whole, apart) {
            // GLM and UI-TARS write points and boxes as strings by right.
            (Some((name, Value::String(text))), _)
                if name.ends_with("box") || name.ends_with("point") =>
            {
                centre(&numbers_in(text))?
            }
            (Some((_, value)), _) | (None, Some((value, None))) => {
                self.point_from(value, whole.is_none())?
            }
            (None, Some((x, Some(y)))) => {
                self.point_from(&Value::Array(vec![x.clone(), y.clone()]), false)?
            }
            (None, None) => return Ok(None),
        };
        if self.parser.keeps_boxes {
            point.boxes = self.boxes()?;
        }
        Ok(Some(point))
    }

    /// A point by name, or as pyautogui's first two arguments.
    pub(super) fn place(&mut self) -> Result<Option<Point>, Unreadable> {
        match (self.point(&AT)?, &self.call.positional[..]) {
            (None, [x @ Value::Number(_), y, ..]) => self
                .point_from(&vec![x.clone(), y.clone()].into(), false)
                .map(Some),
            (None, [pair, ..]) => self.point_from(pair, false).map(Some),
            (point, _) => Ok(point),
        }
    }

    pub(super) fn point_from(
        &mut self,
        value: &Value,
        misplaced: bool,
    ) -> Result<Point, Unreadable> {
        let mut numbers = Vec::new();
        collect_numbers(value, &mut numbers);
        let point = centre(&numbers)?;
        if misplaced
            || !matches!(
                value.as_array().map(Vec::as_slice),
                Some([Value::Number(_), Value::Number(_)])
            )
        {
            self.parser.repair(Repair::Point);
        }
        Ok(point)
    }

    fn boxes(&self) -> Result<Vec<[f64; 4]>, Unreadable> {
        let mut numbers = Vec::new();
        self.get(&["boxes", "bboxes", "bbox", "box"])
            .into_iter()
            .for_each(|value| collect_numbers(value, &mut numbers));
        match numbers.as_chunks::<4>() {
            (boxes, [])
                if boxes
                    .iter()
                    .all(|[left, top, right, bottom]| left <= right && top <= bottom) =>
            {
                Ok(boxes.to_vec())
            }
            _ => Err("a box is not [left, top, right, bottom]".into()),
        }
    }

    /// Keys in the order written. `wants_list` is for the one tool whose schema declares them as an array.
    pub(super) fn keys(&mut self, wants_list: bool) -> Result<Vec<String>, Unreadable> {
        let named = self.get(&["keys", "key", "text", "hotkey"]);
        let mut found = Vec::new();
        let mut irregular = wants_list && self.get(&["keys"]).is_some_and(Value::is_string);
        for value in named.map_or(&self.call.positional[..], std::slice::from_ref) {
            irregular |= collect_keys(value, 0, &mut found)?;
        }
        self.parser
            .repairs
            .extend(irregular.then_some(Repair::Keys));
        if found.is_empty() {
            Err("no key is named".into())
        } else {
            Ok(found)
        }
    }

    /// Modifiers held during a click or scroll. Other text there is only a description.
    pub(super) fn held(&self) -> Vec<String> {
        let mut held = Vec::new();
        let named = self
            .get(&["keys", "text", "key"])
            .is_some_and(|value| collect_keys(value, 0, &mut held).is_ok());
        if named && held.iter().all(|key| keys::is_modifier(key)) {
            keys::chord(held)
        } else {
            Vec::new()
        }
    }
}

fn centre(numbers: &[f64]) -> Result<Point, Unreadable> {
    // Larger numbers are no place on any screen, and could overflow a distance.
    match *numbers {
        _ if !numbers.iter().all(|number| number.abs() < 1e9) => {
            Err("a point holds something that is no number".into())
        }
        [x, y] => Ok(Point::new(x, y)),
        [left, top, right, bottom] => Ok(Point::new((left + right) / 2.0, (top + bottom) / 2.0)),
        _ => Err(format!("a point needs two numbers, not {}", numbers.len()).into()),
    }
}

/// Anything that is no number becomes NaN, so that it spoils the point.
fn collect_numbers(value: &Value, numbers: &mut Vec<f64>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_numbers(item, numbers)),
        Value::Object(_) => [&value["x"], &value["y"]]
            .into_iter()
            .for_each(|item| collect_numbers(item, numbers)),
        Value::String(text) => numbers.extend(numbers_in(text)),
        other => numbers.push(other.as_f64().unwrap_or(f64::NAN)),
    }
}

fn numbers_in(text: &str) -> Vec<f64> {
    let words = text.split(|c: char| c.is_whitespace() || "[](){}<>|,;:='\"".contains(c));
    let markup = [
        "",
        "x",
        "y",
        "point",
        "/point",
        "bbox",
        "/bbox",
        "box_start",
        "box_end",
        "begin_of_box",
        "end_of_box",
    ];
    words
        .filter(|word| !markup.contains(word))
        .map(|word| word.parse().unwrap_or(f64::NAN))
        .collect()
}

/// Gives whether the keys were written in an irregular way.
fn collect_keys(value: &Value, depth: usize, found: &mut Vec<String>) -> Result<bool, Unreadable> {
    match value {
        Value::Array(items) => items.iter().try_fold(depth > 0, |irregular, item| {
            Ok(collect_keys(item, depth + 1, found)? || irregular)
        }),
        Value::String(text) => {
            if let Some(list) = (text.len() > 2 && text.starts_with('['))
                .then(|| Literals { rest: text }.value(0))
                .flatten()
            {
                return collect_keys(&list, depth + 1, found);
            }
            let keys = keys::split(text);
            found.extend(keys.iter().map(|key| keys::key_name(key)));
            Ok(depth > 0 && keys.len() > 1)
        }
        Value::Number(digit) => {
            found.push(digit.to_string());
            Ok(true)
        }
        other => Err(format!("{other} is no key").into()),
    }
}
