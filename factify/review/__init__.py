"""The review store, its queue and its exports. Nothing here imports gradio."""
