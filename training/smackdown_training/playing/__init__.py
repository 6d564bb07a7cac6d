"""A person at the table, and the coach. Both the terminal and the page show them."""
