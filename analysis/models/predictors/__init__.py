"""Methods that turn a model into predicted ratings."""
