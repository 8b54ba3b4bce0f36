//! One name for each key.

const MODIFIERS: [&str; 4] = ["alt", "ctrl", "meta", "shift"];

/// The usual lower-case name of a key that browsers, xdotool and pyautogui each spell their own way.
pub fn key_name(key: &str) -> String {
    let mut name = if key.chars().count() == 1 {
        key.to_lowercase()
    } else {
        key.trim().to_lowercase()
    };
    if name.chars().count() > 1 {
        name.retain(|c| !"_- ".contains(c));
    }
    let usual = match name.as_str() {
        "return" | "kpenter" | "numpadenter" | "\n" | "\r" => "enter",
        "control" | "controll" | "controlr" | "ctrlleft" | "ctrlright" | "controlleft"
        | "controlright" => "ctrl",
        "shiftl" | "shiftr" | "shiftleft" | "shiftright" => "shift",
        "option" | "altl" | "altr" | "altleft" | "altright" => "alt",
        "cmd" | "command" | "super" | "superl" | "superr" | "win" | "windows" | "winleft"
        | "winright" | "metal" => "meta",
        "escape" => "esc",
        "del" => "delete",
        "ins" => "insert",
        "arrowup" | "uparrow" => "up",
        "arrowdown" | "downarrow" => "down",
        "arrowleft" | "leftarrow" => "left",
        "arrowright" | "rightarrow" => "right",
        "pgup" | "prior" => "pageup",
        "pgdn" | "pgdown" | "next" => "pagedown",
        " " | "spacebar" => "space",
        "\t" => "tab",
        "plus" => "+",
        "minus" => "-",
        "equal" => "=",
        "comma" => ",",
        "period" => ".",
        "slash" => "/",
        "semicolon" => ";",
        _ => return name,
    };
    usual.into()
}

/// Splits `ctrl+s`, `ctrl s` or `ctrl++` into its keys.
pub(super) fn split(text: &str) -> Vec<&str> {
    let whole = key_name(text);
    if text.chars().count() == 1
        || [
            "pageup", "pagedown", "capslock", "up", "down", "left", "right",
        ]
        .contains(&&*whole)
    {
        return vec![text];
    }
    let text = text.trim();
    let mut keys: Vec<&str> = text
        .split(['+', ' '])
        .filter(|key| !key.is_empty())
        .collect();
    keys.extend((text.ends_with("++") || text.ends_with(" +")).then_some("+"));
    keys
}

/// Keys go down in the order written, so a modifier that follows the letter comes too late to make a shortcut.
pub(super) fn hotkey(keys: Vec<String>) -> Vec<String> {
    let mut after_modifiers = keys.iter().skip_while(|key| is_modifier(key));
    if after_modifiers.any(|key| is_modifier(key)) {
        keys
    } else {
        chord(keys)
    }
}

/// Modifiers may be pressed in any order. The order of other keys matters.
pub(crate) fn chord(mut keys: Vec<String>) -> Vec<String> {
    keys.sort_by_key(|key| {
        MODIFIERS
            .iter()
            .position(|modifier| modifier == key)
            .unwrap_or(MODIFIERS.len())
    });
    keys.dedup_by(|key, before| key == before && is_modifier(key));
    keys
}

pub(super) fn is_modifier(key: &str) -> bool {
    MODIFIERS.contains(&key)
}
