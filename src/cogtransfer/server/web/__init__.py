"""The HTTP server, and the client through which models take part."""
