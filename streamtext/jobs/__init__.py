"""Work that runs to its end without an event loop: learning files and topics, merging."""
