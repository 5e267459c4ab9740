"""From tokens to feature ids, and tables of numbers by id."""
