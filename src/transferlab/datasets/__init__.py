"""A file for each data set, and the code that downloads them."""
