"""Recipes, and the models that come of them: predicting, saving and opening."""
