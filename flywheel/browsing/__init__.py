"""Looking up what a workspace holds. Nothing here changes it."""
