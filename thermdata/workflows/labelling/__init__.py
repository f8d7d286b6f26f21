"""What annotators see and save, their queues, and their team."""
