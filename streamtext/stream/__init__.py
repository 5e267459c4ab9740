"""A model together with its positions, metrics and bad records. Synchronous, with no I/O."""
