"""The workspace's database and screenshots."""
