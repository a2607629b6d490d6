"""The networks, and reading and writing their checkpoints."""
