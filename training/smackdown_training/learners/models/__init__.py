"""The networks that our learners train: the compiled perceptron, or a user's torch module."""
