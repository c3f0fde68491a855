"""Finds anomalies and obstacles from what the agent sees, and from nothing else."""
