"""The default learner: a linear SVM or ridge regression that refits quickly."""
