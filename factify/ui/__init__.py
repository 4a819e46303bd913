"""The Gradio app. `views` and `report` render HTML and need no gradio."""
