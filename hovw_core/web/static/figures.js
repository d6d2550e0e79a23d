// Building elements. Text is only ever set as text, so ids and metadata cannot become markup.
// A figure is {url, crop}: a picture, and the box of the original image that it shows.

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

// The figure in the original's coordinates, with a matched `box` outlined.
export function picture(figure, box = null) {
  if (!figure) return element("div", { className: "picture none" }, "No picture");
  const [x, y, width, height] = figure.crop;
  return svg(
    "svg", { class: "picture", viewBox: grown(figure.crop, 0.06).join(" "), "aria-hidden": "true" },
    svg("image", { href: figure.url, x, y, width, height, preserveAspectRatio: "none" }),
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

export const figureOf = (mark) => (mark.thumbnail ? { url: mark.thumbnail, crop: mark.crop } : null);

// A file's name without its folders. Ids such as 97/123456 stay whole.
export const shortName = (id) => id.match(/[^/]*\.[^/]+$/)?.[0] ?? id;

export function plain(value) {
  if (Array.isArray(value)) return value.map(plain).join("; ");
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

export function score(hit) {
  const grade = element("span", { className: `grade ${hit.likeness.split(" ")[0]}` }, hit.likeness);
  return [...(hit.likeness ? [grade] : []), element("span", { title: "Distance" }, hit.distance.toFixed(3))];
}
