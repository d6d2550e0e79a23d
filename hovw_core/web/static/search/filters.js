// The filters and options. Each control stands for a condition; any other condition is a chip.
import { asked } from "./address.js";
import { $, element } from "./figures.js";
import { change } from "./query.js";

const DATE_PAUSE_MS = 600; // a date is complete, in year 2, after the first digit of 2020
const inputs = $("#filters").elements;
const classBoxes = [...inputs.classes];
let meanings = {}, dateFields = [], chips = [], timer;

const terms = (text) => text.split(",").map((term) => term.trim()).filter(Boolean);
const anyOf = (words) => (words.length > 1 ? `=${words.map((word) => `*${word}*`)}` : words.length ? `~${words}` : "");
const isDay = (text) => /^\d{4}-\d\d-\d\d$/.test(text) && element("input", { type: "date", value: text }).value;
export const goodsTerms = () => terms(inputs.goods.value);

// Each control's condition, or nothing.
function conditions() {
  const on = (field, test) => (field && test ? field + test : null);
  const given = (operator, value) => value && operator + value;
  return {
    classes: on(meanings.classes, given("=", classBoxes.filter((box) => box.checked).map((box) => box.value).join())),
    status: on(meanings.status, inputs.status.value),
    from: on(inputs.date.value, given(">=", inputs.from.value)),
    to: on(inputs.date.value, given("<=", inputs.to.value)),
    goods: on(meanings.goods, anyOf(goodsTerms())),
    owner: on(meanings.owner, given("~", inputs.owner.value.trim())),
  };
}

// Whether a control that is still free can stand for the condition. It then does.
function adopt(condition) {
  const [, field, operator, value] = condition.match(/^([^=!<>~]+)([=!<>~]+)(.*)$/s) ?? [];
  const set = (input, text) => !input.value && (input.value = text) && input.value === text;
  if (!value) return false;
  if (field === meanings.classes && operator === "=" && !conditions().classes) {
    const boxes = value.split(",").map((number) => classBoxes.find((box) => box.value === number));
    return boxes.every(Boolean) && boxes.every((box) => (box.checked = true));
  }
  if (field === meanings.status) return set(inputs.status, operator + value);
  if (field === meanings.owner && operator === "~") return set(inputs.owner, value);
  if (field === meanings.goods) {
    const text = value.replaceAll("*", "").replaceAll(",", ", ");
    return anyOf(terms(text)) === operator + value && set(inputs.goods, text);
  }
  const end = { ">=": inputs.from, "<=": inputs.to }[operator];
  const isFree = field === inputs.date.value || !(inputs.from.value || inputs.to.value);
  return end && isDay(value) && dateFields.includes(field) && isFree && set(end, value) && (inputs.date.value = field);
}

export function showFilters(search) {
  const standing = [...Object.values(conditions()).filter(Boolean), ...chips];
  if (String(standing.sort()) !== String([...search.where].sort())) { // else typing would be disturbed
    for (const box of classBoxes) box.checked = false;
    for (const name of ["status", "from", "to", "goods", "owner"]) inputs[name].value = "";
    chips = search.where.filter((condition) => !adopt(condition));
  }
  $("#classes b").textContent = conditions().classes?.split("=")[1].replaceAll(",", ", ") ?? "any";
  for (const input of $("#options").elements) {
    if (input.type === "checkbox") input.checked = search[input.name] === input.value;
    else input.value = search[input.name] ?? "";
  }
  if (search.channel || search.whole || search.expand) $("#more").open = true;
  showRejected({});
}

export function showRejected(rejected) {
  const isRejected = (condition) => Object.hasOwn(rejected, condition);
  for (const [name, condition] of Object.entries(conditions())) {
    (name === "classes" ? $("#classes") : inputs[name]).ariaInvalid = isRejected(condition);
  }
  $("#conditions").replaceChildren(...chips.map((condition) => element("button", {
    className: "chip",
    ariaLabel: `Remove the filter ${condition}`,
    ariaInvalid: isRejected(condition),
    onclick() {
      change({ where: asked().where.filter((other) => other !== condition) });
      $("#more summary").focus({ preventScroll: true });
    },
  }, `${condition} ✕`)));
}

// Offers the controls that this index has fields for.
export function fitFilters(info) {
  const before = JSON.stringify([meanings, dateFields]);
  [meanings, dateFields] = [info.meanings, info.dates];
  const label = (text) => text[0].toUpperCase() + text.slice(1).replaceAll("_", " ");
  const statuses = info.statuses.map((status) => [label(status), `=${status}`]);
  const allBut = info.statuses.includes("dead") ? [["Any but dead", "!=dead"]] : [];
  const changed = [
    offer(inputs.status, [["Any", ""], ...allBut, ...statuses]),
    offer(inputs.date, dateFields.map((field) => [label(field), field]), meanings.filed),
    offer($("#filter").elements.field, info.fields.map((field) => [field, field])),
  ];
  for (const control of document.querySelectorAll("[data-control]")) {
    control.hidden = !(control.dataset.control === "dates" ? dateFields.length : meanings[control.dataset.control]);
  }
  $("#filter").hidden = !info.fields.length;
  $("#options").hidden = info.preset !== "default";
  $("#options").elements.channel.parentElement.hidden = $("#name-field").hidden = !info.channels.wording;
  $("#description-field").hidden = $("#options [value=deep]").hidden = !info.channels.deep;
  $("#narrowing").hidden = $("#filter").hidden && $("#options").hidden;
  if (changed.includes(true) || before !== JSON.stringify([meanings, dateFields])) {
    chips = [];
    showFilters(asked());
  }
}

// Whether the choices have changed.
function offer(select, choices, usual) {
  if (String([...select.options].map((option) => option.value)) === String(choices.map(([, value]) => value))) return false;
  const chosen = select.value || usual;
  select.replaceChildren(...choices.map(([text, value]) => new Option(text, value, false, value === chosen)));
  return true;
}

function apply() {
  clearTimeout(timer);
  const where = [...Object.values(conditions()).filter(Boolean), ...chips];
  if (String([...where].sort()) !== String(asked().where.sort())) change({ where });
}

$("#filters").onchange = (event) => {
  clearTimeout(timer);
  if (event.target.type === "date") timer = setTimeout(apply, DATE_PAUSE_MS);
  else apply();
};
$("#filters").oninput = (event) => event.target.type === "search" && !event.target.value && apply();
$("#filters").onsubmit = (event) => {
  event.preventDefault();
  apply();
};
$("#filter").onsubmit = (event) => {
  event.preventDefault();
  const { field, operator, operand } = event.target.elements;
  const where = [...new Set([...asked().where, field.value + operator.value + operand.value])];
  operand.value = "";
  change({ where });
};
$("#options").onchange = ({ target }) => change({ [target.name]: target.checked === false ? null : target.value });
