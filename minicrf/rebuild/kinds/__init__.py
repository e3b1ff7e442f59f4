"""How the built-in models learn the kinds: `open` from partial labels, and the others from `open`."""
