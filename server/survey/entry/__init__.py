"""What can stand between consent and the first task: rate limits and required questions."""
