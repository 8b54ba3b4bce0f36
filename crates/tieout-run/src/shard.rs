//! One of N parts of a run, chosen by each item's id, so that machines need not talk to each other.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// `I/N`, with I from 0 to N-1. `N/N` is another name for `0/N`, so a job array may count from 0 or from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// A run that was not split.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub fn holds(self, id: &str) -> bool {
        let [a, b, c, d, ..] = *blake3::hash(id.as_bytes()).as_bytes();
        u32::from_le_bytes([a, b, c, d]) % self.count == self.index
    }

    /// Checks that these are the parts of one split, each once, and gives those that are missing.
    pub fn missing(shards: &[Shard]) -> Result<Vec<Shard>, String> {
        let Some(first) = shards.first() else {
            return Ok(Vec::new());
        };
        for (position, shard) in shards.iter().enumerate() {
            if shard.count != first.count {
                return Err(format!(
                    "shards {first} and {shard} come from different splits"
                ));
            }
            if shards[..position].contains(shard) {
                return Err(format!("shard {shard} is given twice"));
            }
        }
        let all = (0..first.count).map(|index| Shard {
            index,
            count: first.count,
        });
        Ok(all.filter(|shard| !shards.contains(shard)).collect())
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |digits: &str| digits.trim().parse::<u32>().ok();
        match text
            .split_once('/')
            .and_then(|(index, count)| Some((number(index)?, number(count)?)))
        {
            Some((index, count @ 1..=100_000)) if index <= count => Ok(Self {
                index: index % count,
                count,
            }),
            _ => Err("write I/N with I no larger than N, such as 2/8".into()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::Shard;

    fn shards(names: &[&str]) -> Vec<Shard> {
        names.iter().map(|name| name.parse().unwrap()).collect()
    }

    #[test]
    fn each_id_is_in_one_shard_whether_counting_from_zero_or_one() {
        for split in [
            shards(&["0/3", "1/3", "2/3"]),
            shards(&["1/3", "2/3", "3/3"]),
        ] {
            for id in 0..100 {
                assert_eq!(
                    split
                        .iter()
                        .filter(|shard| shard.holds(&id.to_string()))
                        .count(),
                    1
                );
            }
        }
        assert!(
            ["4/3", "0/0", "3", "a/b"]
                .iter()
                .all(|text| text.parse::<Shard>().is_err())
        );
    }

    #[test]
    fn missing_doubled_and_unlike_shards_are_noticed() {
        assert_eq!(
            Shard::missing(&shards(&["0/3", "2/3"])),
            Ok(shards(&["1/3"]))
        );
        assert!(
            Shard::missing(&shards(&["0/3", "3/3"]))
                .unwrap_err()
                .contains("twice")
        );
        assert!(
            Shard::missing(&shards(&["0/3", "1/4"]))
                .unwrap_err()
                .contains("different splits")
        );
    }
}
