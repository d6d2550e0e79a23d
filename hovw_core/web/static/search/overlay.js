// Two marks as coloured ink on one sheet, the query turned and scaled to lie on the other.
import { element, grown } from "./figures.js";

const COLOURS = { ours: [0, 140, 235], theirs: [245, 70, 60] };
const SAMPLE_SIDE = 360;
const FILL = 0.86;

// `layer` is {figure, box}; `pose` is a hit's match, or {} to leave the query as it is.
export async function prepareOverlay(canvas, ours, theirs, pose) {
  const inks = await Promise.all([inkOf(ours, COLOURS.ours), inkOf(theirs, COLOURS.theirs)]);
  const turn = new DOMMatrix().rotate(pose.rotation ?? 0).scale(pose.mirrored ? -1 : 1, 1);
  const [a, b] = [extent(inks[0], turn), extent(inks[1], new DOMMatrix())];
  const fit = (box) => (FILL * canvas.width) / Math.max(box.width, box.height);
  const stretch = pose.skewed ? [(fit(b) * b.width) / a.width, (fit(b) * b.height) / a.height] : [fit(a), fit(a)];
  const centred = (box, x, y) =>
    new DOMMatrix().translate(canvas.width / 2, canvas.height / 2).scale(x, y).translate(-box.x, -box.y);
  const places = [centred(a, ...stretch).multiply(turn), centred(b, fit(b), fit(b))];

  return function draw(blend) {
    const context = canvas.getContext("2d");
    context.reset();
    context.fillStyle = "#fff";
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.globalCompositeOperation = "multiply";
    [1 - blend, blend].forEach((share, which) => {
      context.globalAlpha = Math.min(1, 1.7 * share);
      context.setTransform(places[which]);
      context.drawImage(inks[which].canvas, 0, 0);
    });
  };
}

// Ink is whatever differs from the colour around the box, so reversed marks overlay too.
async function inkOf({ figure, box }, colour) {
  const image = element("img", { src: figure.url });
  await image.decode();
  const [x, y, width, height] = box ? within(grown(box, 0.02), figure.crop) : figure.crop;
  const scale = SAMPLE_SIDE / Math.max(width, height);
  const [across, down] = [width, height].map((side) => Math.max(1, Math.floor(side * scale)));
  const canvas = element("canvas", { width: across, height: down });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  const [left, top, ...size] = figure.crop;
  context.drawImage(image, ...[left - x, top - y, ...size].map((length) => length * scale));
  const pixels = context.getImageData(0, 0, across, down);
  const { data } = pixels;

  const rim = [];
  for (let u = 0; u < across; u++) rim.push(u, (down - 1) * across + u);
  for (let v = 0; v < down; v++) rim.push(v * across, (v + 1) * across - 1);
  const ground = [0, 1, 2].map((c) => rim.map((at) => data[4 * at + c]).sort((p, q) => p - q)[rim.length >> 1]);
  const contrast = Uint8Array.from({ length: across * down }, (_, at) =>
    Math.max(...ground.map((level, c) => Math.abs(data[4 * at + c] - level))));
  const strong = Math.max(32, 0.6 * contrast.reduce((most, level) => Math.max(most, level)));
  const points = [];
  contrast.forEach((level, at) => {
    const alpha = Math.min(1, Math.max(0, (level / strong - 0.2) / 0.8));
    data.set([...colour, 255 * alpha], 4 * at);
    if (alpha > 0.5) points.push([at % across, Math.floor(at / across)]);
  });
  context.putImageData(pixels, 0, 0);
  return { canvas, points: points.length ? points : [[0, 0], [across, down]] };
}

function within([x, y, width, height], [left, top, across, down]) {
  const [u, v] = [Math.max(x, left), Math.max(y, top)];
  return [u, v, Math.max(1, Math.min(x + width, left + across) - u), Math.max(1, Math.min(y + height, top + down) - v)];
}

// The middle and the size of the ink once it is turned.
function extent({ points }, { a, b, c, d }) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [u, v] of points) {
    const [x, y] = [a * u + c * v, b * u + d * v];
    [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x), Math.max(bottom, y)];
  }
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left + 1, height: bottom - top + 1 };
}
