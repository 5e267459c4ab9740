"""Models: arrays indexed by feature id, behind one set of verbs. No I/O happens here."""
