"""The shadow service: a stored version judges live decisions again, once they have been published."""
