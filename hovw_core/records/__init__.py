"""The JSON Lines schema, its only reader and writer, and the other inputs."""
