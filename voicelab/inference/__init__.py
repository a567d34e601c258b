"""The client of every model server, and which server fills each role."""
