"""A workspace's samples and checkpoints, and the stages that lead from one to the other."""
