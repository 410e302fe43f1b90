"""Small audio and video files for browser tests."""

import wave

_RECORD_CANVAS = """async (milliseconds) => {
    const canvas = document.body.appendChild(document.createElement("canvas"));
    const context = canvas.getContext("2d");
    const timer = setInterval(() => context.fillRect(Math.random() * 300, 0, 9, 150), 30);
    const recorder = new MediaRecorder(canvas.captureStream(), {mimeType: "video/webm"});
    const recorded = new Promise((resolve) => (recorder.ondataavailable = resolve));
    recorder.onstart = () => setTimeout(() => recorder.stop(), milliseconds);
    recorder.start();
    const {data} = await recorded;
    clearInterval(timer);
    return [...new Uint8Array(await data.arrayBuffer())];
}"""


def write_silence(path, seconds, sample_rate=8000):
    """Write a WAV file."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, sample_rate, 0, "NONE", ""))
        file.writeframes(bytes(2 * int(sample_rate * seconds)))


def record_video(browser, path, seconds):
    """Write a WebM file, which Chromium encodes."""
    with browser.new_page() as page:
        path.write_bytes(bytes(page.evaluate(_RECORD_CANVAS, 1000 * seconds)))
