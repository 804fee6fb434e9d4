"""One stage for each way in which rows depart from independent Gaussian ones. Each takes and gives Groups."""
