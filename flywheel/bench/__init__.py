"""The benchmark: rounds drawn to quotas, which get harder."""
