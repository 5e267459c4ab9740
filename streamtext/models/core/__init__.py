"""What every algorithm shares: the pipeline, labels, pruning and saved state."""
