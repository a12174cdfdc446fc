"""How the shipped model is made from public data."""
