"""Around the loop: checking, starting, budgeting and recording a run, here or as a job."""
