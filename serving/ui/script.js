const SMALLEST_DRAG = 6;

function searchBy(handle) {
  location.assign(`/lens?${new URLSearchParams({ image: handle })}`);
}

async function upload(file) {
  if (!file) return;
  const trouble = document.getElementById("trouble");
  try {
    const headers = { "Content-Type": "application/octet-stream" };
    const reply = await (await fetch(`${location.origin}/api/upload`, { method: "POST", headers, body: file })).json();
    if (reply.error) throw new Error(reply.error);
    searchBy(reply.image);
  } catch (error) {
    trouble.textContent = error.message;
    trouble.hidden = false;
  }
}

document.getElementById("file").addEventListener("change", event => upload(event.target.files[0]));
document.addEventListener("paste", event => upload(event.clipboardData.files[0]));
document.addEventListener("dragover", event => event.preventDefault());
document.addEventListener("drop", event => {
  event.preventDefault();
  upload(event.dataTransfer.files[0]);
});

const frame = document.getElementById("frame");
frame?.addEventListener("pointerdown", start => {
  const area = frame.getBoundingClientRect();
  const box = document.getElementById("box");
  const shares = (a, b, from, length) => [a, b].map(at => Math.min(Math.max((at - from) / length, 0), 1)).sort((p, q) => p - q);
  const edges = end => [
    shares(start.clientX, end.clientX, area.left, area.width),
    shares(start.clientY, end.clientY, area.top, area.height),
  ];
  frame.setPointerCapture(start.pointerId);
  frame.onpointermove = move => {
    const [[left, right], [top, bottom]] = edges(move);
    const sides = Object.entries({ left, top, width: right - left, height: bottom - top });
    for (const [side, share] of sides) box.style[side] = `${100 * share}%`;
    box.hidden = false;
  };
  frame.onpointerup = end => {
    frame.onpointermove = frame.onpointerup = null;
    const [[left, right], [top, bottom]] = edges(end);
    if ((right - left) * area.width < SMALLEST_DRAG || (bottom - top) * area.height < SMALLEST_DRAG) return;
    const { image, width, height } = frame.dataset;
    const pixels = [Math.floor(left * width), Math.floor(top * height), Math.ceil(right * width), Math.ceil(bottom * height)];
    searchBy(`${image}@${pixels}`);
  };
});
