"""The browser experiment: its routes, its store and its pages."""
