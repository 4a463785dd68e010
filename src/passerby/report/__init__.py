"""The report for a client: one HTML file, from a survey, a database or the app."""
