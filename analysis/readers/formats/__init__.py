"""What is known about the files of each tool that can be read."""
