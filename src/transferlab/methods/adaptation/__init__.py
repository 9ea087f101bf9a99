"""Methods that adapt a model of the source to target rows that have no labels."""
