"""Checks a whole table: from the command line into a file, or in the app as a job."""
