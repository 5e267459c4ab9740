"""Labels that come as just an id, on a topic of their own, to replicas that remember posts."""
