"""The Gradio app: one module per tab, and the player that they share."""
