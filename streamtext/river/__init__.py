"""The bridge to River."""
