//! Personal data and credentials in text. Finance text is full of long numbers, so each kind needs its own proof:
//! a checksum, a shape, or a word before it.

use std::sync::LazyLock;

use regex::Regex;

macro_rules! patterns {
    ($($name:ident = $pattern:expr;)*) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("a valid pattern"));)*
    };
}

patterns! {
    EMAIL = r"[\w.%+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}";
    // With a country code, or in the North American or British shapes.
    PHONE = r"\+[1-9](?:[ .()-]{0,2}[0-9]){7,14}|(?:\b1[ .-])?(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[.-])[0-9]{3}[ .-][0-9]{4}|[2-9][0-9]{2} [0-9]{3} [0-9]{4}|0[1-9][0-9]{1,3} [0-9]{3,4} ?[0-9]{3,4}";
    NAMED_PHONE = r"(?i)\b(?:phone|telephone|tel|mobile|cell phone|fax|call)\b(?: (?:number|no|is|me|us|him|her|them|on|at))*[ .:#]*\+?\(?[0-9](?:[ ()-]{0,2}[0-9]){6,14}";
    CARD = r"[0-9]{13,19}|[0-9]{4}(?:[ -][0-9]{4}){3}|[0-9]{4}[ -][0-9]{6}[ -][0-9]{4,5}";
    ISSUER = r"^(?:4|5[1-5]|2[2-7]|3[04-8]|6011|6[245])";
    IBAN = r"(?i)\b[a-z]{2}[0-9]{2}(?:[ -]?[a-z0-9]){11,30}";
    DOCUMENT_WORD = r"(?i)\b(?:invoice|inv|order|po|ref|reference|receipt|voucher|transaction|tracking|cheque|check|amount|total|balance)\b(?:[ .:#]*(?:number|no|nr|id|of|is))*[ .:#]*$";
    TOKEN = r"\b(?:[sr]k[-_][\w-]{16,}|AKIA[0-9A-Z]{16}|gh[pousr]_\w{20,}|github_pat_\w{20,}|xox[abpr]-[\w-]{10,}|hf_\w{20,}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.)|-----BEGIN [A-Z ]*PRIVATE KEY|://[^\s/:@]+:[^\s/@]+@|\bBearer [\w.~+/-]{20,}";
    NAMED_SECRET = r"(?i)\b(?:password|passwd|pwd|passcode|passphrase|pin|cvv|cvc|api[ _-]?key|secret|token)(?:\s*[:=]\s*[^\s\[*•]{3,}|(?: is)? [^\s\[]*(?:[0-9]{3}|[a-z][0-9]|[0-9][a-z]))";
    SECRET_FIELD = r"(?i)\b(?:password|passcode|passphrase|pin|cvv|cvc|api[ _-]?key|secret|token)\b";
}

/// The countries that use IBANs most, each with its length.
const IBAN_LENGTHS: &str = "AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DK18 DO28 EE20 \
    EG29 ES24 FI18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 JO30 KW30 KZ20 LB28 LI21 \
    LT20 LU20 LV21 MC27 MD24 ME22 MK19 MR27 MT31 MU30 NL18 NO15 PK24 PL28 PS29 PT25 QA29 RO24 RS22 SA24 SE24 SI19 SK24 \
    SM27 TN24 TR26 UA29 VA22 VG24 XK20";

/// The kinds of private data in some text. `field` is the label of the field that it was typed into, if any.
pub(crate) fn search(text: &str, field: &str) -> Vec<&'static str> {
    let in_context = format!("{field} {text}");

    let kinds = [
        ("an e-mail address", EMAIL.is_match(text)),
        (
            "a phone number",
            NAMED_PHONE.is_match(&in_context)
                || PHONE
                    .find_iter(&in_context)
                    .any(|found| stands_alone(&in_context, found) && !is_amount(found.as_str())),
        ),
        (
            "a card number",
            CARD.find_iter(&in_context)
                .any(|found| stands_alone(&in_context, found) && is_card(found.as_str())),
        ),
        (
            "an IBAN",
            IBAN.find_iter(text).any(|found| is_iban(found.as_str())),
        ),
        (
            "a credential",
            TOKEN.is_match(text) || NAMED_SECRET.is_match(text) || SECRET_FIELD.is_match(field),
        ),
    ];
    kinds
        .into_iter()
        .filter_map(|(kind, found)| found.then_some(kind))
        .collect()
}

/// A known issuer's prefix, and Luhn's check digit.
fn is_card(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10));
    let sum: u32 = digits
        .enumerate()
        .map(|(place, digit)| {
            if place % 2 == 1 {
                digit * 2 % 10 + digit / 5
            } else {
                digit
            }
        })
        .sum();
    ISSUER.is_match(number) && sum.is_multiple_of(10)
}

/// The candidate may run on into the next words, so it is cut to its country's length.
fn is_iban(candidate: &str) -> bool {
    let code: Vec<char> = candidate
        .to_uppercase()
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .collect();
    let country = String::from_iter(code.iter().take(2));
    let length = IBAN_LENGTHS
        .split(' ')
        .find_map(|entry| entry.strip_prefix(&country)?.parse().ok());
    length
        .and_then(|length: usize| code.get(..length))
        .is_some_and(|code| {
            let values = code[4..]
                .iter()
                .chain(&code[..4])
                .filter_map(|c| c.to_digit(36));
            values.fold(0, |rest, value| {
                (rest * if value < 10 { 10 } else { 100 } + value) % 97
            }) == 1
        })
}

/// A number counts only if it stands alone: not inside a code or an amount, and not as a document's number.
fn stands_alone(text: &str, number: regex::Match) -> bool {
    let (before, after) = (&text[..number.start()], &text[number.end()..]);
    !continues(before.chars().rev()) && !continues(after.chars()) && !DOCUMENT_WORD.is_match(before)
}

/// Whether the characters that lead away from a number make it part of something longer.
fn continues(mut rest: impl Iterator<Item = char>) -> bool {
    match rest.next() {
        Some('.' | ',' | '-' | '/') => rest.next().is_some_and(char::is_alphanumeric),
        next => next.is_some_and(|c| c.is_ascii_alphanumeric() || "$€£".contains(c)),
    }
}

fn is_amount(phone: &str) -> bool {
    phone.starts_with('+') && phone.matches('.').count() == 1
}

#[cfg(test)]
mod tests {
    use super::search;

    #[test]
    fn private_data_is_found() {
        let cases = [
            ("Send it to payables@example.com.", "an e-mail address"),
            ("on +44 20 7946 0958", "a phone number"),
            ("(415) 555-0132", "a phone number"),
            ("ask 415-555-0132.", "a phone number"),
            ("call me on 4155550132", "a phone number"),
            ("card 4111 1111 1111 1111", "a card number"),
            ("5555555555554444", "a card number"),
            ("3782-822463-10005", "a card number"),
            ("Pay GB82 WEST 1234 5698 7654 32 today", "an IBAN"),
            ("de89370400440532013000", "an IBAN"),
            ("the password is hunter22", "a credential"),
            ("password: letmein", "a credential"),
            ("sk-abcdefghijklmnopqrstuvwx", "a credential"),
        ];
        for (text, kind) in cases {
            assert_eq!(search(text, ""), [kind], "{text}");
        }
        assert_eq!(search("4155550132", "Phone"), ["a phone number"]);
        assert_eq!(search("anything", "API key"), ["a credential"]);
    }

    #[test]
    fn ordinary_finance_text_is_left_alone() {
        let texts = [
            "1250.00",
            "$1,234,567.89",
            "+1250000.00",
            "-12 500 000,00",
            "INV-2026-000417",
            "INV-415-555-0132",
            "invoice 4111111111111111",
            "Invoice no. 202-555-0143",
            "4111111111111112",
            "4111111111111111.00",
            "2026-03-31",
            "31.03.2026 14:05",
            "PO 4500012345",
            "1234567890",
            "3 @ 12.50",
            "FY24 2025 2026 2027 2028",
            "GB82 WEST 1234 5698 7654 33",
            "Enter the password and sign in",
            "Password:",
            "Phone bill 125.40",
        ];
        for text in texts {
            assert_eq!(search(text, ""), [""; 0], "{text}");
        }
        assert!(search("4111111111111111", "Invoice number").is_empty());
    }
}
