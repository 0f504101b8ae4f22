"""What results look like: one model of blocks, rendered as text, HTML or LaTeX."""
