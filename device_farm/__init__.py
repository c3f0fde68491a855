"""Phones, and episodes on them."""
