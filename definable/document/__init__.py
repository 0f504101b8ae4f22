"""What results look like: one model of blocks, rendered as text or HTML."""
