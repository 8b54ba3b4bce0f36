//! The FinanceGym benchmark: rows, actions, reply parsing and scoring.
