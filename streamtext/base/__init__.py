"""What every layer uses: arrays, lazy lists, locks, plugins and steps."""
