//! From raw events to the steps that a model should predict. Each step keeps the screenshot of its first event.

use std::path::Path;

use serde_json::{Value, json};
use tieout_gym::{Button, key_name};

use crate::demonstration::pointing;
use crate::recording::{Event, Input, file_in};
use crate::{Removal, Step};

/// Seconds within which a second click or another wheel tick belongs to the first, and a keystroke to the text before.
const CLICK_GAP: f64 = 0.5;
const WHEEL_GAP: f64 = 1.0;
const TYPING_GAP: f64 = 60.0;
/// Pixels that the mouse may slip during a click.
const SLIP: f64 = 6.0;
const PIXELS_PER_TICK: f64 = 100.0;
const PASSWORD: &str = "[password]";

/// A step while later events can still join it.
struct Draft<'a> {
    line: usize,
    first: &'a Event,
    latest: f64,
    gesture: Gesture<'a>,
}

#[derive(Clone)]
enum Gesture<'a> {
    Click { button: Button, count: u8 },
    Drag { end: &'a Event },
    Scroll { sideways: bool, pixels: f64 },
    Typing { text: Vec<char>, caret: usize },
    Chord(Vec<String>),
    Secret,
}

#[derive(Default)]
struct Cleaner<'a> {
    drafts: Vec<Draft<'a>>,
    pressed: Option<(usize, &'a Event, Button)>,
    removals: Vec<Removal>,
}

pub(crate) fn clean(
    events: &[(usize, Event)],
    screen: [u32; 2],
    folder: &Path,
) -> (Vec<Step>, Vec<Removal>) {
    let mut cleaner = Cleaner::default();
    events
        .iter()
        .for_each(|(line, event)| cleaner.add(*line, event));
    cleaner.release_unseen();
    let mut steps = Vec::new();
    for draft in std::mem::take(&mut cleaner.drafts) {
        match draft.gesture {
            Gesture::Typing { ref text, .. } if text.is_empty() => {
                cleaner.remove(draft.line, "typed and deleted again")
            }
            _ => steps.push(draft.into_step(screen, folder)),
        }
    }
    (steps, cleaner.removals)
}

impl<'a> Cleaner<'a> {
    fn add(&mut self, line: usize, event: &'a Event) {
        match &event.input {
            Input::Move => self.remove(
                line,
                if self.pressed.is_some() {
                    "a move with the button held"
                } else {
                    "an idle move"
                },
            ),
            Input::MouseDown { button } => {
                self.release_unseen();
                self.pressed = Some((line, event, *button));
            }
            Input::MouseUp { button } => {
                match self.pressed.take_if(|(_, _, pressed)| pressed == button) {
                    Some((first, press, Button::Left)) if !is_near(press, event) => {
                        self.start(first, press, Gesture::Drag { end: event });
                        self.remove(line, "joined into a drag");
                    }
                    Some((first, press, button)) => {
                        self.click(first, press, button);
                        self.remove(line, "joined into a click");
                    }
                    None => self.remove(line, "a release without a press"),
                }
            }
            Input::Wheel {
                delta: [right, down],
            } => {
                let sideways = right.abs() > down.abs();
                self.scroll(line, event, sideways, if sideways { *right } else { -down });
            }
            Input::Key {
                key,
                repeat,
                in_field,
            } => {
                self.release_unseen();
                self.key(line, event, key, *repeat, *in_field);
            }
            Input::Text { text } => {
                self.release_unseen();
                self.write(line, event, text);
            }
            Input::Secret => {
                if self
                    .open(event, TYPING_GAP)
                    .is_none_or(|draft| !matches!(draft.gesture, Gesture::Secret))
                {
                    self.start(line, event, Gesture::Secret);
                }
                self.remove(
                    line,
                    "a password, which stays in the history only as a placeholder",
                );
            }
        }
    }

    fn remove(&mut self, line: usize, reason: &'static str) {
        match self
            .removals
            .last_mut()
            .filter(|last| last.reason == reason)
        {
            Some(last) => last.lines.push(line),
            None => self.removals.push(Removal {
                lines: vec![line],
                reason,
            }),
        }
    }

    fn start(&mut self, line: usize, first: &'a Event, gesture: Gesture<'a>) {
        self.drafts.push(Draft {
            line,
            first,
            latest: first.time,
            gesture,
        });
    }

    /// The latest step, if this event follows it closely enough to join it.
    fn open(&mut self, event: &Event, gap: f64) -> Option<&mut Draft<'a>> {
        self.drafts
            .last_mut()
            .filter(|draft| event.time - draft.latest <= gap)
    }

    /// A menu or a new page can swallow the release.
    fn release_unseen(&mut self) {
        if let Some((line, press, button)) = self.pressed.take() {
            self.click(line, press, button);
        }
    }

    fn click(&mut self, line: usize, press: &'a Event, button: Button) {
        if let Some(Draft {
            first,
            latest,
            gesture:
                Gesture::Click {
                    button: earlier,
                    count,
                },
            ..
        }) = self.drafts.last_mut()
            && *earlier == button
            && first.modifiers == press.modifiers
            && is_near(first, press)
        {
            if button == Button::Left && *count < 3 && press.time - *latest <= CLICK_GAP {
                (*count, *latest) = (*count + 1, press.time);
                return self.remove(line, "joined into a double or triple click");
            } else if first.screenshot.is_some() && first.screenshot == press.screenshot {
                return self.remove(line, "a repeated click on an unchanged screen");
            }
        }
        self.start(line, press, Gesture::Click { button, count: 1 });
    }

    fn scroll(&mut self, line: usize, event: &'a Event, axis: bool, amount: f64) {
        match self.open(event, WHEEL_GAP) {
            _ if amount == 0.0 => self.remove(line, "a wheel tick that moved nothing"),
            Some(Draft {
                latest,
                gesture: Gesture::Scroll { sideways, pixels },
                ..
            }) if *sideways == axis && *pixels * amount > 0.0 => {
                (*pixels, *latest) = (*pixels + amount, event.time);
                self.remove(line, "joined into a scroll");
            }
            _ => self.start(
                line,
                event,
                Gesture::Scroll {
                    sideways: axis,
                    pixels: amount,
                },
            ),
        }
    }

    fn key(&mut self, line: usize, event: &'a Event, key: &str, repeat: bool, in_field: bool) {
        let name = key_name(key);
        let mut chord: Vec<String> = event
            .modifiers
            .iter()
            .map(|modifier| key_name(modifier))
            .collect();
        if [
            "ctrl",
            "shift",
            "alt",
            "meta",
            "altgraph",
            "capslock",
            "dead",
            "process",
            "unidentified",
        ]
        .contains(&name.as_str())
        {
            return self.remove(line, "a key that does nothing alone");
        } else if key.chars().count() == 1 && chord.iter().all(|modifier| modifier == "shift") {
            return self.write(line, event, key);
        }
        if chord.is_empty()
            && let Some(Draft {
                latest,
                gesture: Gesture::Typing { text, caret },
                ..
            }) = self.open(event, TYPING_GAP)
            && correct(text, caret, &name, in_field)
        {
            *latest = event.time;
            return self.remove(line, "a correction, applied to the typed text");
        }
        chord.push(name);
        match self.drafts.last() {
            Some(Draft {
                gesture: Gesture::Chord(held),
                ..
            }) if repeat && *held == chord => self.remove(line, "the repeat of a held key"),
            _ => self.start(line, event, Gesture::Chord(chord)),
        }
    }

    fn write(&mut self, line: usize, event: &'a Event, typed: &str) {
        let count = typed.chars().count();
        if let Some(Draft {
            latest,
            gesture: Gesture::Typing { text, caret },
            ..
        }) = self.open(event, TYPING_GAP)
        {
            text.splice(*caret..*caret, typed.chars());
            (*caret, *latest) = (*caret + count, event.time);
            return self.remove(line, "joined into typed text");
        }
        self.start(
            line,
            event,
            Gesture::Typing {
                text: typed.chars().collect(),
                caret: count,
            },
        );
    }
}

/// Applies an editing key, if it stays within the text that is being typed.
fn correct(text: &mut Vec<char>, caret: &mut usize, key: &str, in_field: bool) -> bool {
    match key {
        "backspace" if *caret > 0 => {
            *caret -= 1;
            text.remove(*caret);
        }
        "delete" if *caret < text.len() => drop(text.remove(*caret)),
        // Outside a text field, as in a grid, an arrow leaves the cell.
        "left" if in_field && *caret > 0 => *caret -= 1,
        "right" if *caret < text.len() => *caret += 1,
        _ => return false,
    }
    true
}

fn is_near(one: &Event, other: &Event) -> bool {
    one.point
        .zip(other.point)
        .is_none_or(|([x1, y1], [x2, y2])| (x1 - x2).hypot(y1 - y2) <= SLIP)
}

/// A call of the action `name` at an event's point. With `boxed`, it keeps the box of the control, if that holds the point.
fn call_at(screen: [u32; 2], name: &str, event: &Event, boxed: bool) -> Value {
    let Some([x, y]) = event.point else {
        return json!({"action": name});
    };
    let [width, height] = screen.map(f64::from);
    let mut boxes = Vec::new();
    if boxed
        && let Some([left, top, right, bottom]) = event.bounds
        && (left..=right).contains(&x)
        && (top..=bottom).contains(&y)
    {
        let shares = [left / width, top / height, right / width, bottom / height];
        boxes.push(shares.map(|share| share.clamp(0.0, 1.0)));
    }
    pointing(name, [x / width, y / height], &boxes)
}

impl Draft<'_> {
    fn into_step(self, screen: [u32; 2], folder: &Path) -> Step {
        let first = self.first;
        let mut actions: Vec<Value> = match &self.gesture {
            Gesture::Click {
                button: Button::Left,
                count,
            } => {
                vec![call_at(
                    screen,
                    ["left_click", "double_click", "triple_click"][usize::from(*count) - 1],
                    first,
                    true,
                )]
            }
            Gesture::Click {
                button: Button::Middle,
                ..
            } => vec![call_at(screen, "middle_click", first, true)],
            Gesture::Click {
                button: Button::Right,
                ..
            } => vec![call_at(screen, "right_click", first, true)],
            Gesture::Drag { end } => {
                // Within one control, such as a slider, it is the places that matter.
                let across = first.bounds != end.bounds;
                vec![
                    call_at(screen, "left_mouse_down", first, across),
                    call_at(screen, "mouse_move", end, across),
                    json!({"action": "left_mouse_up"}),
                ]
            }
            Gesture::Scroll { sideways, pixels } => {
                let mut scroll = call_at(
                    screen,
                    if *sideways { "hscroll" } else { "scroll" },
                    first,
                    false,
                );
                scroll["pixels"] = ((pixels.abs() / PIXELS_PER_TICK)
                    .round()
                    .max(1.0)
                    .copysign(*pixels) as i64)
                    .into();
                vec![scroll]
            }
            Gesture::Typing { text, .. } => {
                vec![json!({"action": "type", "text": String::from_iter(text)})]
            }
            Gesture::Chord(keys) => vec![json!({"action": "key", "keys": keys})],
            Gesture::Secret => vec![json!({"action": "type", "text": PASSWORD})],
        };
        if first.point.is_some() && !first.modifiers.is_empty() {
            let keys: Vec<String> = first
                .modifiers
                .iter()
                .map(|modifier| key_name(modifier))
                .collect();
            actions.insert(0, json!({"action": "key_down", "keys": keys}));
            actions.push(json!({"action": "key_up", "keys": keys}));
        }
        Step {
            screenshot: first
                .screenshot
                .as_ref()
                .and_then(|name| file_in(folder, name)),
            actions,
            time: Some(first.time),
            screenshot_time: first.screenshot_time,
            label: first.label.clone(),
            secret: matches!(self.gesture, Gesture::Secret),
            ..Step::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use tieout_gym::{Action, Reference};

    use super::*;

    /// Events a tenth of a second apart on a 2000x1000 screen, as the steps that they give.
    fn cleaned(events: Vec<Value>) -> (Vec<String>, Vec<Removal>) {
        let event = |(line, mut event): (usize, Value)| {
            event["time"] = (line as f64 / 10.0 + event["late"].as_f64().unwrap_or(0.0)).into();
            (line, serde_json::from_value(event).unwrap())
        };
        let events: Vec<_> = (1..).zip(events).map(event).collect();
        let (steps, removals) = clean(&events, [2000, 1000], Path::new(""));
        let removed: usize = removals.iter().map(|removal| removal.lines.len()).sum();
        assert_eq!(
            removed + steps.iter().filter(|step| !step.secret).count(),
            events.len(),
            "each event is accounted for"
        );
        (
            steps
                .iter()
                .map(|step| Action::describe(&Reference::parse(&step.reference()).unwrap().actions))
                .collect(),
            removals,
        )
    }

    fn keys(names: &str) -> Vec<Value> {
        names
            .split(' ')
            .map(|key| json!({"kind": "key", "key": key, "in_field": true}))
            .collect()
    }

    fn mouse(kind: &str, x: u32) -> Value {
        json!({"kind": kind, "button": "left", "point": [x, 500]})
    }

    #[test]
    fn keystrokes_join_with_their_corrections() {
        let (steps, _) = cleaned(keys(
            "Shift A 1 3 Backspace 5 0 ArrowLeft ArrowLeft 2 Enter Backspace",
        ));
        assert_eq!(steps, ["type \"A1250\"", "key enter", "key backspace"]);
        assert_eq!(cleaned(keys("x Backspace Tab")).0, ["key tab"]);
    }

    #[test]
    fn presses_join_into_double_clicks_and_drags() {
        let events = [
            ("move", 10),
            ("mouse_down", 100),
            ("mouse_up", 101),
            ("mouse_down", 102),
            ("mouse_up", 102),
            ("mouse_down", 400),
            ("move", 500),
            ("mouse_up", 900),
        ];
        let (steps, removals) = cleaned(events.map(|(kind, x)| mouse(kind, x)).to_vec());
        assert_eq!(
            steps,
            ["double_click (50, 500)", "drag (200, 500) (450, 500)"]
        );
        assert_eq!(
            removals[0],
            Removal {
                lines: vec![1],
                reason: "an idle move"
            }
        );
    }

    #[test]
    fn wheel_ticks_join_until_the_direction_turns() {
        let tick = |down: i32| json!({"kind": "wheel", "delta": [0, down], "point": [5, 5]});
        assert_eq!(
            cleaned(vec![tick(120), tick(120), tick(3), tick(-120)]).0,
            ["scroll down", "scroll up"]
        );
    }

    #[test]
    fn repeats_are_dropped() {
        let held = json!({"kind": "key", "key": "ArrowDown", "repeat": true});
        let click = |late: u32| json!({"kind": "mouse_down", "button": "left", "point": [8, 8], "screenshot": "same.jpg", "late": late});
        assert_eq!(
            cleaned([keys("ArrowDown"), vec![held, click(0), click(2)]].concat()).0,
            ["key down", "left_click (4, 8)"]
        );
    }
}
