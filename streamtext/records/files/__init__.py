"""From files, folders and pipes to messages."""
