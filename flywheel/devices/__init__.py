"""The workspace's phones: registering, checking, lending and watching them."""
