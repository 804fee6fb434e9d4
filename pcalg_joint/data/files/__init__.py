"""Users' files, read into a table of variables and a group label per row."""
