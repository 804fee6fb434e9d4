"""One network from conditions that shift, disturb or cut some of its equations, as the data say."""
