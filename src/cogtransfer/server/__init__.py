"""Run a design on people, in their browsers.

Each folder imports only those after it: web, export, store, runs, screens. The files in pages are
what the browser runs.
"""
