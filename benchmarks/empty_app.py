"""A Gradio app whose handlers do nothing: the yardstick for what HTTP and the browser add."""

import gradio as gr

if __name__ == "__main__":
    with gr.Blocks(analytics_enabled=False) as blocks:
        inputs = [gr.Textbox(elem_id=name, lines=8, max_lines=8) for name in ("claim", "document")]
        inputs += [gr.Image(type="filepath", elem_id=f"{name}-image") for name in ("claim", "document")]
        answer = gr.HTML(elem_id="verdict")
        gr.Button(elem_id="check").click(
            lambda claim, *_: f"<p class='verdict'>{hash(claim)}</p>", inputs, answer, api_name="check"
        )
        count = gr.State(0)
        gr.Button(elem_id="empty").click(lambda n: (f"<p class='item'>{n}</p>", n + 1), count, [answer, count])
    blocks.launch(
        server_name="127.0.0.1",
        theme=gr.themes.Base(font=[gr.themes.Font("sans-serif")], font_mono=[gr.themes.Font("monospace")]),
    )
