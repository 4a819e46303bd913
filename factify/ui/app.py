"""Puts the tabs together and starts the server."""

import os
import signal
import threading

import gradio as gr
from starlette.middleware import Middleware

from factify import settings
from factify.inputs import limits
from factify.review.access import has_passwords, is_loopback, password_is_right
from factify.studio import Studio
from factify.studio.heap import share_one_heap
from factify.ui.batch_tab import BatchTab
from factify.ui.check_tab import CheckTab
from factify.ui.downloads import Downloads
from factify.ui.guard import Guard, GuardedBlocks
from factify.ui.header import lay_out_header
from factify.ui.model_tab import ModelTab
from factify.ui.review_tab import ReviewTab
from factify.ui.scratch import scratch_folder
from factify.ui.sign_in import SignInPage
from factify.ui.sources_tab import SourcesTab
from factify.ui.views import STATIC, page_head

SESSIONS_KEPT = 200


def build(studio: Studio, downloads: Downloads) -> gr.Blocks:
    cache_life = (300, limits.UPLOAD_LIFE_SECONDS)
    with GuardedBlocks(
        title="Factify Studio", analytics_enabled=False, delete_cache=cache_life, fill_width=True
    ) as blocks:
        lay_out_header(studio)
        with gr.Tabs():
            with gr.Tab("Check", id="check"):
                CheckTab(studio, downloads)
            with gr.Tab("Sources", id="sources") as tab:
                SourcesTab(studio, tab)
            with gr.Tab("Batch", id="batch"):
                BatchTab(studio, downloads)
            with gr.Tab("Review", id="review") as tab:
                ReviewTab(studio, downloads, tab)
            with gr.Tab("Model", id="model") as tab:
                ModelTab(studio, tab)
    queue = blocks.queue(max_size=limits.QUEUE_LENGTH, api_open=False)._queue
    # Gradio polls its queue a thousand times a second, and every wake-up stalls all of the model's threads.
    queue.sleep_when_free, queue.progress_update_sleep_when_free = 0.01, 0.1
    return blocks


def serve(studio: Studio, open_browser: bool = False) -> gr.Blocks:
    """Starts the server and returns."""
    downloads = Downloads()
    blocks = build(studio, downloads)
    host = os.environ.get("GRADIO_SERVER_NAME") or ("0.0.0.0" if settings.on_space() else "127.0.0.1")
    blocks.launch(
        server_name=host,
        inbrowser=open_browser,
        prevent_thread_lock=True,
        quiet=True,
        auth=password_is_right if has_passwords() else None,
        theme=_theme(),
        head=page_head(),
        favicon_path=STATIC / "icon.svg",
        footer_links=["api"],
        max_file_size=limits.UPLOAD_BYTES,
        state_session_capacity=SESSIONS_KEPT,
        blocked_paths=[str(settings.data_folder())],
        app_kwargs={"middleware": [Middleware(Guard), Middleware(SignInPage)], "routes": [downloads.route]},
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        mcp_server=False,
    )
    studio.local_only = is_loopback(host) and not blocks.share
    return blocks


def main(open_browser: bool = False) -> None:
    """Serves until stopped, then copies what the backup still lacks."""
    # A bad setting stops the start, rather than some later request.
    settings.second_opinion_share()
    settings.cpu_cores()
    share_one_heap()
    if settings.on_zero_gpu():
        import spaces

        # ZeroGPU will not start without one such function. Checks run on the CPU and spend no visitor's quota.
        spaces.GPU(lambda: None)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with scratch_folder():
        studio = Studio()
        blocks = serve(studio, open_browser)
        studio.start()
        print(f"Factify Studio is at {blocks.share_url or blocks.local_url}", flush=True)
        while not stop.wait(1):
            pass
        blocks.close(verbose=False)
        studio.close()


def _theme() -> gr.themes.Base:
    """System fonts, since Gradio's themes fetch theirs from Google."""
    theme = gr.themes.Base(
        primary_hue="indigo",
        neutral_hue="slate",
        radius_size="lg",
        font=[gr.themes.Font(name) for name in ("system-ui", "sans-serif")],
        font_mono=[gr.themes.Font(name) for name in ("ui-monospace", "monospace")],
    )
    return theme.set(
        body_background_fill="*neutral_50",
        body_text_color_subdued="*neutral_600",
        block_title_text_color="*neutral_800",
        block_title_text_weight="600",
        block_label_text_color="*neutral_700",
        input_placeholder_color="*neutral_500",
        input_placeholder_color_dark="*neutral_400",
        input_background_fill="*neutral_50",
        input_background_fill_dark="*neutral_900",
        button_primary_background_fill="*primary_600",
        button_primary_background_fill_hover="*primary_700",
        button_secondary_background_fill_dark="*neutral_700",
        color_accent="*primary_600",
        layout_gap="12px",
    )
