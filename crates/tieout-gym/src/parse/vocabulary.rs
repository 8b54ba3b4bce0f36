//! What a call means, in the words of Qwen, GLM, UI-TARS, pyautogui, Anthropic, OpenAI and Gemini.

use serde_json::Value;

use super::arguments::{AT, Arguments, END, START};
use super::keys::hotkey;
use super::{Call, Parser, Repair, Unreadable, chord, excerpt};
use crate::{Action, Button, Direction, Point};

/// Bounds what `presses=` can make us allocate.
const MOST_PRESSES: f64 = 100.0;

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Click(Button, u8),
    Move,
    Drag,
    MouseDown,
    MouseUp,
    Chord,
    /// pyautogui's `press`: each key in turn.
    Press,
    KeyDown,
    KeyUp,
    Type,
    /// Gemini's: click, then type.
    TypeAt,
    Scroll,
    SideScroll,
    Wait,
    Terminate(Option<bool>),
    Answer,
    CallUser,
    Other(&'static str),
}

/// Letter case and underscores make no difference.
fn verb(name: &str) -> Option<Verb> {
    let name: String = name
        .trim()
        .chars()
        .filter(|c| !"_- ".contains(*c))
        .map(|c| c.to_ascii_lowercase())
        .collect();
    Some(match name.as_str() {
        "leftclick" | "click" | "clickat" | "leftsingle" => Verb::Click(Button::Left, 1),
        "doubleclick" | "leftdouble" | "leftdoubleclick" => Verb::Click(Button::Left, 2),
        "tripleclick" => Verb::Click(Button::Left, 3),
        "rightclick" | "rightsingle" => Verb::Click(Button::Right, 1),
        "middleclick" => Verb::Click(Button::Middle, 1),
        "mousemove" | "move" | "moveto" | "hover" | "hoverat" => Verb::Move,
        "leftclickdrag" | "drag" | "dragto" | "leftdrag" | "draganddrop" => Verb::Drag,
        "leftmousedown" | "mousedown" => Verb::MouseDown,
        "leftmouseup" | "mouseup" => Verb::MouseUp,
        "key" | "hotkey" | "keypress" | "keycombination" | "presskey" => Verb::Chord,
        "press" => Verb::Press,
        "keydown" => Verb::KeyDown,
        "keyup" => Verb::KeyUp,
        "type" | "write" | "typewrite" => Verb::Type,
        "typetextat" => Verb::TypeAt,
        "scroll" | "vscroll" | "scrollat" | "scrolldocument" => Verb::Scroll,
        "hscroll" => Verb::SideScroll,
        "wait" | "wait5seconds" | "sleep" => Verb::Wait,
        "terminate" => Verb::Terminate(None),
        "finished" | "done" => Verb::Terminate(Some(true)),
        "fail" => Verb::Terminate(Some(false)),
        "answer" => Verb::Answer,
        "calluser" => Verb::CallUser,
        "screenshot" | "takescreenshot" => Verb::Other("screenshot"),
        "cursorposition" => Verb::Other("cursor_position"),
        "zoom" => Verb::Other("zoom"),
        "holdkey" => Verb::Other("hold_key"),
        "navigate" => Verb::Other("navigate"),
        "goback" => Verb::Other("go_back"),
        "goforward" => Verb::Other("go_forward"),
        "search" => Verb::Other("search"),
        "openwebbrowser" => Verb::Other("open_web_browser"),
        _ => return None,
    })
}

pub(super) fn is_known(name: &str) -> bool {
    verb(name).is_some()
}

/// Whether this names the tool as a whole, with the action among its arguments.
pub(super) fn is_tool(name: &str) -> bool {
    matches!(
        name,
        "computer_use" | "computer" | "computer_call" | "functions.computer_use"
    )
}

pub(super) fn read(
    call: &Call,
    parser: &mut Parser,
    actions: &mut Vec<Action>,
) -> Result<(), Unreadable> {
    let mut arguments = Arguments { call, parser };
    let inner = arguments
        .get(&["action", "action_type", "type"])
        .and_then(Value::as_str);
    if inner.is_some() && !call.name.is_empty() && !is_tool(&call.name) && !is_known(&call.name) {
        arguments.parser.repair(Repair::ToolName);
    }
    let name = inner.unwrap_or(&call.name);
    let verb = verb(name).ok_or_else(|| format!("{} is no known action", excerpt(name)))?;
    add(verb, &mut arguments, actions)
        .map_err(|problem| format!("{}: {problem}", name.trim()).into())
}

fn add(verb: Verb, arguments: &mut Arguments, actions: &mut Vec<Action>) -> Result<(), Unreadable> {
    let action = match verb {
        Verb::Click(button, count) => click(button, count, arguments)?,
        Verb::Move => Action::Move {
            to: arguments.place()?.ok_or("the point is missing")?,
        },
        Verb::Drag | Verb::MouseDown | Verb::MouseUp
            if arguments.get(&["button"]).is_some_and(|b| b != "left") =>
        {
            return Err("only the left button can be held".into());
        }
        Verb::Drag => drag(arguments)?,
        Verb::MouseDown => Action::MouseDown {
            at: arguments.place()?,
        },
        Verb::MouseUp => Action::MouseUp {
            at: arguments.place()?,
        },
        Verb::Chord => Action::Key {
            keys: hotkey(arguments.keys(arguments.get(&["action"]).is_some_and(|a| a == "key"))?),
        },
        Verb::Press => return press(arguments, actions),
        Verb::KeyDown => Action::KeyDown {
            keys: chord(arguments.keys(false)?),
        },
        Verb::KeyUp => Action::KeyUp {
            keys: chord(arguments.keys(false)?),
        },
        // pyautogui's `typewrite` also takes a list of keys.
        Verb::Type
            if arguments
                .call
                .positional
                .first()
                .is_some_and(Value::is_array) =>
        {
            let call = Call {
                name: String::new(),
                arguments: serde_json::Map::new(),
                positional: arguments.call.positional[..1].to_vec(),
            };
            return press(
                &mut Arguments {
                    call: &call,
                    parser: arguments.parser,
                },
                actions,
            );
        }
        Verb::Type | Verb::TypeAt => {
            if verb == Verb::TypeAt {
                actions.push(Action::Click {
                    button: Button::Left,
                    count: 1,
                    at: arguments.place()?,
                    held: Vec::new(),
                });
            }
            let enter = arguments
                .get(&["press_enter"])
                .is_some_and(|value| value == true);
            Action::Type {
                text: arguments.text(&["text", "content", "message"])?
                    + if enter { "\n" } else { "" },
            }
        }
        Verb::Scroll | Verb::SideScroll => Action::Scroll {
            direction: direction(verb == Verb::SideScroll, arguments)?,
            // A scroll needs no place, so a faulty one counts as none.
            at: arguments.point(&AT).unwrap_or_default(),
            held: arguments.held(),
        },
        Verb::Wait => Action::Wait,
        Verb::Terminate(None) => Action::Terminate {
            success: match arguments.word(&["status"]).as_deref() {
                Some("success") => Some(true),
                Some("failure" | "fail" | "failed") => Some(false),
                Some(other) => return Err(format!("{} is no status", excerpt(other)).into()),
                None => None,
            },
        },
        Verb::Terminate(success) => Action::Terminate { success },
        Verb::Answer => Action::Answer {
            text: arguments.text(&["text", "answer", "content"])?,
        },
        Verb::CallUser => Action::CallUser,
        Verb::Other(name) => {
            let argument = arguments
                .get(&["url", "text"])
                .and_then(Value::as_str)
                .unwrap_or_default();
            Action::Other {
                name: name.into(),
                argument: argument.into(),
            }
        }
    };
    actions.push(action);
    Ok(())
}

fn click(button: Button, count: u8, arguments: &mut Arguments) -> Result<Action, Unreadable> {
    let positional = &arguments.call.positional;
    let button = match arguments
        .get(&["button"])
        .or(positional.get(4))
        .and_then(Value::as_str)
    {
        None => button,
        Some("left" | "primary") => Button::Left,
        Some("right" | "secondary") => Button::Right,
        Some("middle" | "wheel") => Button::Middle,
        Some(way @ ("back" | "forward")) => {
            return Ok(Action::Other {
                name: format!("go_{way}"),
                argument: String::new(),
            });
        }
        Some(other) => return Err(format!("{} is no button", excerpt(other)).into()),
    };
    let mut clicks = arguments.get(&["clicks"]);
    if count == 1 {
        clicks = clicks.or(positional.get(2));
    }
    let count = match arguments.number(clicks)? {
        None => count,
        Some(clicks @ (1.0 | 2.0 | 3.0)) => clicks as u8,
        Some(clicks) => {
            return Err(format!("{clicks} clicks are no single, double or triple click").into());
        }
    };
    Ok(Action::Click {
        button,
        count,
        at: arguments.place()?,
        held: arguments.held(),
    })
}

fn drag(arguments: &mut Arguments) -> Result<Action, Unreadable> {
    if let Some([first, .., last]) = arguments
        .get(&["path"])
        .and_then(Value::as_array)
        .map(Vec::as_slice)
    {
        return Ok(Action::Drag {
            from: Some(path_point(first, arguments)?),
            to: path_point(last, arguments)?,
        });
    }
    // The plain point is the start if an end is named, and otherwise the end.
    let (from, to) = match (arguments.point(&START)?, arguments.point(&END)?) {
        (None, Some(end)) => (arguments.place()?, Some(end)),
        (Some(_), None) if arguments.get(&["coordinate", "x"]).is_none() => (None, None),
        (start, None) => (start, arguments.place()?),
        both => both,
    };
    // The boxes of a drag that is written as one call are its end's.
    let from = from.map(|from| Point::new(from.x, from.y));
    Ok(Action::Drag {
        from,
        to: to.ok_or("the end is missing")?,
    })
}

fn path_point(point: &Value, arguments: &mut Arguments) -> Result<Point, Unreadable> {
    match point.get("x") {
        Some(x) => arguments.point_from(&vec![x.clone(), point["y"].clone()].into(), false),
        None => arguments.point_from(point, false),
    }
}

fn press(arguments: &mut Arguments, actions: &mut Vec<Action>) -> Result<(), Unreadable> {
    let positional = &arguments.call.positional;
    let presses = arguments
        .number(arguments.get(&["presses"]).or(positional.get(1)))?
        .unwrap_or(1.0);
    let is_list = arguments
        .get(&["keys", "key"])
        .or(positional.first())
        .is_some_and(Value::is_array);
    let first = Call {
        name: String::new(),
        arguments: arguments.call.arguments.clone(),
        positional: positional.iter().take(1).cloned().collect(),
    };
    let keys = Arguments {
        call: &first,
        parser: arguments.parser,
    }
    .keys(false)?;
    let chords = if is_list {
        keys.into_iter().map(|key| vec![key]).collect()
    } else {
        vec![hotkey(keys)]
    };
    if !(1.0..=MOST_PRESSES).contains(&presses) {
        return Err(format!("{presses} presses are too many or too few").into());
    }
    for _ in 0..presses as usize {
        actions.extend(chords.iter().map(|keys| Action::Key { keys: keys.clone() }));
    }
    Ok(())
}

fn direction(sideways: bool, arguments: &mut Arguments) -> Result<Direction, Unreadable> {
    if let Some(word) = arguments.word(&["direction", "scroll_direction"]) {
        return match word.as_str() {
            "up" => Ok(Direction::Up),
            "down" => Ok(Direction::Down),
            "left" => Ok(Direction::Left),
            "right" => Ok(Direction::Right),
            _ => Err(format!("{} is no direction", excerpt(&word)).into()),
        };
    }
    // Wheel clicks count upwards, and OpenAI's pixels downwards.
    let wheel = arguments
        .get(&["pixels", "clicks", "amount"])
        .or(arguments.call.positional.first());
    let (right, down) = match arguments.number(wheel)? {
        Some(amount) if sideways => (amount, 0.0),
        Some(amount) => (0.0, -amount),
        None => {
            let right = arguments.number(arguments.get(&["scroll_x", "scrollX"]))?;
            let down = arguments.number(arguments.get(&["scroll_y", "scrollY"]))?;
            (right.unwrap_or(0.0), down.unwrap_or(0.0))
        }
    };
    match (right.abs() > down.abs(), right > 0.0, down > 0.0) {
        _ if right == 0.0 && down == 0.0 => Err("it has no direction".into()),
        (true, true, _) => Ok(Direction::Right),
        (true, false, _) => Ok(Direction::Left),
        (false, _, true) => Ok(Direction::Down),
        (false, _, false) => Ok(Direction::Up),
    }
}
