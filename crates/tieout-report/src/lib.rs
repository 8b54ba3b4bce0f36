//! The leaderboard, its exports and all HTML.
