"""The Hugging Face Hub: checkpoints from it, and the app as a Space on it."""
