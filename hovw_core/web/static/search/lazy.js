// Pictures that are fetched once they near the screen, as SVG images have no `loading="lazy"`.
import { picture } from "./figures.js";

const waiting = new Map(); // each drawing's address
const observer = new IntersectionObserver((seen) => {
  for (const { target, isIntersecting } of seen) if (isIntersecting && waiting.has(target)) fetchImage(target);
}, { rootMargin: "50%" });

function fetchImage(drawing) {
  drawing.firstChild.setAttribute("href", waiting.get(drawing));
  observer.unobserve(drawing);
  waiting.delete(drawing);
}

export function lazyPicture(figure, wording, box) {
  const drawing = picture(figure && { crop: figure.crop }, wording, box);
  if (figure) {
    waiting.set(drawing, figure.url);
    observer.observe(drawing);
  }
  return drawing;
}

export function forgetPictures() {
  observer.disconnect();
  waiting.clear();
}
