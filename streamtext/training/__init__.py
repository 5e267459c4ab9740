"""Training without an event loop: whole files and topics, in one process or several."""
