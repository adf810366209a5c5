"""The experiments behind the book's tables and figures. Each returns a tidy DataFrame."""
