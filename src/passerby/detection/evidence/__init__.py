"""What a score is owed to, and pictures of that."""
