// A search lives in the page's address, so that Back, reload and links all work.
// It has the API's parameters, and `picture`, the digest of an upload that the browser keeps.
// A history entry also has a view: how many hits are shown, where, and which one is compared.

const LISTS = ["where", "like", "unlike"];
// What makes two searches be for the same thing, rather than only narrow or order it otherwise.
const ONLY_NARROWING = new Set([...LISTS, "name", "expand"]);
const SCROLL_PAUSE_MS = 150;
let follow, timer;

export function asked() {
  const parameters = new URLSearchParams(location.search);
  return { ...Object.fromEntries(parameters), ...Object.fromEntries(LISTS.map((name) => [name, parameters.getAll(name)])) };
}

export function encode(search) {
  const pairs = Object.keys(search).sort().flatMap((name) => [search[name]].flat().map((value) => [name, value]));
  return String(new URLSearchParams(pairs.filter(([, value]) => value)));
}

export const subjectOf = (search) => encode(Object.fromEntries(Object.entries(search).filter(([name]) => !ONLY_NARROWING.has(name))));
export const hasQuery = (search) => Boolean(search.picture || search.id || search.wording || search.describe);
export const view = () => history.state ?? {};
export const keepView = (changes) => history.replaceState({ ...view(), ...changes }, "");

export function pushView(changes) {
  keepView({ scroll: scrollY });
  history.pushState({ ...view(), ...changes }, "");
}

// The same search again is run again, without a second entry in the history.
export function go(search) {
  const address = encode(search);
  keepView({ scroll: scrollY });
  history[address === encode(asked()) ? "replaceState" : "pushState"]({ byOwner: view().byOwner }, "", address ? `/?${address}` : "/");
  follow(true);
}

// `listener(afresh)` is called now, and whenever the address or the view has changed.
export function onAddress(listener, isSettled) {
  follow = listener;
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => listener(false));
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(() => isSettled() && keepView({ scroll: scrollY }), SCROLL_PAUSE_MS);
  });
  listener(false);
}
