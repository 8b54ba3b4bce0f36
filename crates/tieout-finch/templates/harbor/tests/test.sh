#!/bin/sh
# Writes no reward if the fault is the grader's or the task's, so that Harbor reports an error and not a 0.
PATH=/tests/bin:$PATH
exec tieout finch verify --dataset-dir /tests/task --output {{ output }} --reward /logs/verifier/reward.json
