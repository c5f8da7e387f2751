"""Drawing results on pictures, and showing them."""
