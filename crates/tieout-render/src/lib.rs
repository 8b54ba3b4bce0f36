//! Draws sheets and charts.
