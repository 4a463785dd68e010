"""What a sequence adds to single images: motion gating, tracking and counting."""
