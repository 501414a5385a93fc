"""Times bigset beside its peers, with every answer checked. Run it with `./dev bench`."""
