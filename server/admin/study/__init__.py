"""The pages of one study, in a lab and on the dashboard of `serve`."""
