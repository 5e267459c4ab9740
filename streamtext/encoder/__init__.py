"""Texts as vectors, and what is learned from them. Its modules need the extra `encoder`."""
