// What every tab shares: requests, messages, downloads, and knowing what is on screen.
window.factify = (() => {
  const SIGN_IN_ENDED = "Your sign-in has ended.";
  const UNREACHABLE = "The connection to the server was lost. Your inputs are kept; try again.";
  const MESSAGE_MS = 6000;
  const POLL_MS = 1000;

  const url = (path) => location.pathname.replace(/\/?$/, "/") + path;
  const make = (tag, values) => Object.assign(document.createElement(tag), values);

  // On a Space the page is a frame as high as its content, so vh and innerHeight do not measure the screen.
  function measureScreen() {
    const browserBars = 180;
    const height = window.parent === window ? innerHeight : screen.availHeight - browserBars;
    document.documentElement.style.setProperty("--screen-height", `${height}px`);
  }
  addEventListener("resize", measureScreen);
  measureScreen();

  function visibleBand() {
    return new Promise((resolve) => {
      const observer = new IntersectionObserver(([{ intersectionRect }]) => {
        observer.disconnect();
        resolve({ top: intersectionRect.top, bottom: intersectionRect.bottom });
      });
      observer.observe(document.body);
    });
  }

  async function reveal(element) {
    const band = await visibleBand();
    const { top } = element.getBoundingClientRect();
    if (top < band.top || top > (band.top + band.bottom) / 2) element.scrollIntoView({ behavior: "smooth" });
  }

  // An error stays until it is closed or replaced.
  async function say(text, isError = false, ...links) {
    const old = document.querySelector("#message");
    if (old?.textContent.startsWith(SIGN_IN_ENDED) && !links.length) return;
    old?.remove();
    if (!text) return;
    const message = make("p", { id: "message", className: `fy notice ${isError ? "error" : ""}`, role: isError ? "alert" : "status" });
    const close = make("button", { textContent: "×", ariaLabel: "Close this message", onclick: () => message.remove() });
    message.append(make("span", { textContent: text }), ...links, close);
    message.hidden = true;
    document.body.append(message);
    message.style.top = `${(await visibleBand()).top + 12}px`;
    message.hidden = false;
    if (!isError) setTimeout(() => message.remove(), MESSAGE_MS);
  }

  // Gradio's own buttons only go dead when a sign-in ends, so every request is watched, not just ours.
  const plainFetch = window.fetch;
  window.fetch = async (...request) => {
    const response = await plainFetch(...request);
    if (response.status === 401) say(SIGN_IN_ENDED, true, make("a", { href: url(""), textContent: "Sign in again" }));
    return response;
  };

  // The text of the server's answer. A failure is thrown as a sentence for the user.
  async function request(path, options) {
    let response, text;
    try {
      response = await fetch(url(`gradio_api/${path}`), options);
      text = await response.text();
    } catch {
      throw new Error(UNREACHABLE);
    }
    if (response.ok) return text;
    if (response.status === 401) throw new Error(SIGN_IN_ENDED);
    const isWorded = [413, 503].includes(response.status) && text.startsWith("{");
    throw new Error(isWorded ? JSON.parse(text).detail : `The server answered with error ${response.status}; try again.`);
  }

  function post(path, data) {
    return request(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ data }) });
  }

  // Through Gradio's queue, but not its client, which reloads the page when a connection drops.
  async function ask(endpoint, action, values, signal) {
    // A request tries a failed download again.
    if (document.querySelector("#banner .error")) followLoading(document.querySelector("#banner"));
    const { event_id } = JSON.parse(await post(`call/${endpoint}`, [JSON.stringify({ action, values })]));
    const events = await request(`call/${endpoint}/${event_id}`, { signal });
    const [, kind, data] = events.trimEnd().split("\n\n").at(-1).match(/^event: (\w+)\ndata: (.*)/s) ?? [];
    if (kind === "error") throw new Error(JSON.parse(data)?.error || "The server failed at this; its log has the cause.");
    if (kind !== "complete") throw new Error(UNREACHABLE);
    const reply = JSON.parse(JSON.parse(data)[0]);
    if (reply.error) throw Object.assign(new Error(reply.error), { isRefusal: true });
    return reply;
  }

  async function upload(file) {
    const body = new FormData();
    body.append("files", file);
    return JSON.parse(await request("upload", { method: "POST", body }))[0];
  }

  function download(address) {
    if (address) make("a", { href: url(address), download: "" }).click();
  }

  // Gradio builds the page, and each tab's content, a moment after this script runs.
  function whenPresent(selector) {
    return new Promise((resolve) => {
      const observer = new MutationObserver(look);
      function look() {
        const element = document.querySelector(selector);
        if (!element) return;
        observer.disconnect();
        resolve(element);
      }
      observer.observe(document.documentElement, { childList: true, subtree: true });
      look();
    });
  }

  async function followLoading(banner) {
    const answer = await post("run/loading", []).catch(() => null);
    const [html, isLoading] = answer ? JSON.parse(answer).data : [banner.innerHTML, true];
    banner.innerHTML = html;
    if (isLoading) setTimeout(followLoading, POLL_MS, banner);
  }
  whenPresent("#banner").then(followLoading);

  // A file that misses its target must not replace the page.
  for (const name of ["dragover", "drop"]) {
    document.addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  }

  return { url, make, visibleBand, reveal, say, post, ask, upload, download, whenPresent };
})();
