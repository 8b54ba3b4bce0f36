//! Tests of the real binary, one module for each topic.

mod fetch;
mod finch_build;
mod finch_fixtures;
mod finch_judge;
mod gym;
mod gym_faults;
mod gym_fixtures;
mod gym_pack;
mod gym_stored;
mod providers;
mod render;
<<<<<<< HEAD
mod report;
=======
mod files;
>>>>>>> 0fb45e4 (Audit a Finch dataset and the grader before money is spent)
mod support;
