"""One module for each format of word vector file."""
