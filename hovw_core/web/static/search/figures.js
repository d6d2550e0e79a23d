// Building elements. Text is only ever set as text, so ids and metadata cannot become markup.
// A figure is {url, crop}: a picture, and the box of the original image that it shows.

const SHORTEST_READ = 3; // less is often no lettering at all
const LONGEST_DRAWN = 60; // characters

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function grown([x, y, width, height], share) {
  const margin = share * Math.max(width, height);
  return [x - margin, y - margin, width + 2 * margin, height + 2 * margin];
}

export const outline = ([x, y, width, height], kind) => svg("rect", { x, y, width, height, class: kind });

// The figure in the original's coordinates, with a matched `box` outlined; or else the wording.
export function picture(figure, wording = "", box = null) {
  if (!figure && !wording) return element("div", { className: "picture none" }, "No picture");
  if (!figure) {
    const words = element("bdi", {}, wording.length > LONGEST_DRAWN ? `${wording.slice(0, LONGEST_DRAWN)}…` : wording);
    const longest = Math.max(...words.textContent.split(/\s/).map((word) => word.length), 2 * Math.sqrt(words.textContent.length));
    words.style.fontSize = `${Math.min(wording.length > 2 ? 16 : 45, Math.max(7, 110 / longest))}cqi`;
    return element("div", { className: "picture wording" }, words);
  }
  const [x, y, width, height] = figure.crop;
  return svg(
    "svg", { class: "picture", viewBox: grown(figure.crop, 0.06).join(" "), "aria-hidden": "true" },
    svg("image", { ...figure.url && { href: figure.url }, x, y, width, height, preserveAspectRatio: "none" }),
    ...(box ? [outline(grown(box, 0.025), "part")] : []),
  );
}

// Only this box of the figure.
export function cutting(figure, box) {
  const [, , width, height] = box;
  const inner = picture(figure);
  inner.removeAttribute("class");
  for (const [name, value] of Object.entries({ viewBox: box.join(" "), width, height })) inner.setAttribute(name, value);
  return svg("svg", { class: "picture", viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" }, inner);
}

// Of an indexed mark or of a preview, if it has one.
export function figureOf(source) {
  const url = source?.jpeg ? `data:image/jpeg;base64,${source.jpeg}` : source?.thumbnail;
  return url ? { url, crop: source.crop } : null;
}

export const matchedBox = (hit, side) => (hit.shows_shape ? hit.match?.[side] : null);
export const nameOf = ({ about, read }) => (about.wording || !(read?.length >= SHORTEST_READ) ? about.heading : `${read} (as read)`);
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// Without a grade, the distance.
export const grade = (hit) =>
  element("span", { className: `grade ${hit.likeness.split(" ")[0]}` }, hit.likeness || hit.distance.toFixed(3));

export const recordLink = (href, text) =>
  (/^https?:\/\//i.test(href) ? element("a", { href, target: "_blank", rel: "noreferrer", title: "Open the office's record" }, text) : text);

// Fills the risk and note fields within `parent`, without moving the caret of one being typed in.
export function showJudgement(parent, entry) {
  for (const name of ["risk", "note"]) {
    const [input, value] = [$(`.${name}`, parent), entry?.[name] ?? ""];
    if (input.value !== value) input.value = value;
  }
}
