"""The participant's routes and what they store."""
