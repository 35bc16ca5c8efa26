"""What every page stands on: the address, routing, markup, access control and the server."""
