"""Studies with a large labelled source domain and a few labelled target rows."""
