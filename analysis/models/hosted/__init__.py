"""Ask a model on an OpenAI-compatible server to rate items as a participant does."""
