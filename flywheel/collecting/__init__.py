"""Playing tasks on the farm, and storing what is concluded from each episode."""
