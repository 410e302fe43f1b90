"""Load and run Hugging Face models."""
