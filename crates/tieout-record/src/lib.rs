//! Records, cleans, audits and packs demonstrations.
