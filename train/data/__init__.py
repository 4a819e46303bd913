"""Tables in, rows out, and the cases that we wrote."""
