"""The snapshot format and its files. It knows a model only as plain data."""
