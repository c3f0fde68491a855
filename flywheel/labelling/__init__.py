"""What people add: verdicts, corrections and demonstrations."""
