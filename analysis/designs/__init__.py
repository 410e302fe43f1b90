"""What best-worst trials and retests need beyond the statistics of one rating per item."""
