"""A verifier of conduct records. Names in capitals, such as SIG-BYTES, are rules in spec/."""
