"""Schema Registry: reads the values and keys that it describes, and writes replies as Avro."""
