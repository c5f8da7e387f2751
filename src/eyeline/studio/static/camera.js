// The studio's camera, as a page sees it: news and a picture for each frame that it has time for.
import { GONE, h } from "./kit.js";

/** `view()` names the picture to ask for: "gaze", "compare" or "none". `onnews` may be given an `error` alone. */
export function watchCamera({ canvas, view, onnews, signal }) {
  const socket = new WebSocket(`ws://${location.host}/api/live/frames`);
  const ask = () => socket.readyState === WebSocket.OPEN && socket.send(document.hidden ? "none" : view());
  let feed, feedError;
  socket.onopen = ask;
  socket.onclose = () => { feed?.abort(); if (!signal.aborted) onnews({ error: GONE }); };
  signal.addEventListener("abort", () => { socket.onmessage = null; feed?.abort(); socket.close(); });
  socket.onmessage = async ({ data }) => {
    if (data instanceof Blob) {
      const picture = await createImageBitmap(data);
      Object.assign(canvas, canvas.width === picture.width && canvas.height === picture.height ? {} : { width: picture.width, height: picture.height });
      canvas.getContext("bitmaprenderer").transferFromImageBitmap(picture);
      canvas.dataset.frames = Number(canvas.dataset.frames ?? 0) + 1;
      return ask();
    }
    const news = JSON.parse(data);
    if (news.wants_frames && !feed) {
      feed = new AbortController();
      sendFrames(socket, feed.signal).catch((error) => { feedError = `This browser's camera did not start: ${error.message}`; });
    } else if (!news.wants_frames && feed) {
      feed.abort();
      feed = feedError = null;
    }
    onnews({ ...news, error: news.error || feedError });
    if (!news.has_picture) ask();
  };
}

async function sendFrames(socket, signal) {
  const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 1280, height: 720, frameRate: 30 } });
  const stop = () => stream.getTracks().forEach((track) => track.stop());
  if (signal.aborted) return stop();
  signal.addEventListener("abort", stop);
  const video = h("video", { srcObject: stream, muted: true });
  await video.play();
  const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
  const context = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
  while (!signal.aborted) {
    await new Promise((next) => video.requestVideoFrameCallback(next));
    if (socket.bufferedAmount) continue;
    context.drawImage(video, 0, 0);
    socket.send(await canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 }));
  }
}
