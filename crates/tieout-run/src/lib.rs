//! Chat client, spend, journal, shards and worker processes.
