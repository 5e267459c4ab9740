"""From a model's outcomes to accuracy and other figures."""
