"""Running a detector over many inputs."""
