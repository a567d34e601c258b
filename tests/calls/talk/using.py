"""What a user does on the Talk page."""

import random
import struct
import zlib

from playwright.sync_api import expect

# Counts what the page's microphone has really given, since a busy machine's falls behind the clock.
COUNT_RECORDED = """
const Node = AudioWorkletNode;
window.AudioWorkletNode = class extends Node {
  constructor(context, ...rest) {
    super(context, ...rest);
    window.recordedS = 0;
    this.port.addEventListener("message", ({ data }) => (window.recordedS += (data.length ?? 0) / context.sampleRate));
  }
};
"""
# Counts the recorder's loads, and lets a test put them off.
WATCH_RECORDER = """
const addModule = AudioWorklet.prototype.addModule;
AudioWorklet.prototype.addModule = async function (url) {
  await window.holdsRecorderBack;
  await addModule.call(this, url);
  window.recorderLoads = (window.recorderLoads ?? 0) + 1;
};
"""


def open_talk(page, query="", origin=""):
    page.add_init_script(f"if (isSecureContext) {{ {COUNT_RECORDED}{WATCH_RECORDER} }}")
    page.goto(f"{origin}/lab/talk/{query}")
    expect(page.locator("#abilities")).to_contain_text("Tools")


def say_by_typing(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.get_by_role("textbox", name="Message").press("Enter")


def hold_to_talk(page, seconds):
    page.evaluate("window.recordedS = 0")
    page.get_by_role("button", name="Hold to talk").hover()
    page.mouse.down()
    page.wait_for_function(f"window.recordedS > {seconds}")
    page.mouse.up()


def choose(page, label):
    page.locator(".setup summary").click()
    page.get_by_label(label).check()
    page.locator(".setup summary").click()


def attach_photo(page, side_px=40):
    """A PNG of noise, which weighs three bytes a pixel."""
    noise = random.Random(side_px)
    rows = b"".join(b"\0" + noise.randbytes(3 * side_px) for _ in range(side_px))
    chunks = [b"IHDR" + struct.pack(">II5B", side_px, side_px, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    png = b"\x89PNG\r\n\x1a\n" + b"".join(framed)
    page.set_input_files("#photo-files", {"name": "noise.png", "mimeType": "image/png", "buffer": png})


def expect_line(page, text, tone):
    expect(page.locator("#line")).to_contain_text(text)
    expect(page.locator("#line")).to_have_attribute("data-tone", tone)


def excuse(console_errors, *causes):
    """Chromium logs every request that fails, however well the page takes it."""
    console_errors[:] = [error for error in console_errors if not any(cause in error for cause in causes)]
