"""The trainers. Each takes a checkpoint and writes another."""
