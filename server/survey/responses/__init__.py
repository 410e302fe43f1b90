"""Store ratings, replies to questions and browser signals."""
