"""Tests the conformance suite, by altering the verifier and seeing whether a case notices."""
