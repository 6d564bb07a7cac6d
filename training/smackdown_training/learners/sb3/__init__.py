"""The learners that Stable-Baselines3 supplies. All but `settings` need the `train` extra."""
