"""Reading, checking and summarising the data."""
