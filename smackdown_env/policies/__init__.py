"""What a policy is, how a user's is called and checked, and who sits in which seat."""
