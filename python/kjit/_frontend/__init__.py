"""What the compiler needs from a running program: source text, and what names stand for."""
