"""Answers the request topic on the reply topic."""
