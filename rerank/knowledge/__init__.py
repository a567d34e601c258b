"""Facts and memories: importing, cutting, embedding and storing them."""
