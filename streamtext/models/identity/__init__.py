"""Examples with ids: the last label of an id wins, and a repeat changes nothing."""
