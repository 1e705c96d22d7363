// The screens that are read or filled in. Each resolves with its answer, and until then keeps
// its `draft` up to date.

import { html } from "./dom.js";
import { fill, money } from "./language.js";
import { pictures } from "./shapes.js";
import { inline, prose, show, study, words } from "./stage.js";

const LONGEST_ANSWER = 2000;

const button = (text, click, kind = "primary") =>
  html("button", { type: "button", class: kind, click }, text);
const actions = (...children) => html("div", { class: "actions" }, children);

function sheet(kind, title, ...children) {
  const heading = html("h1", { tabindex: -1 }, fill(title ?? study.title ?? ""));
  show(kind, html("section", { class: "sheet" }, heading, ...children));
  heading.focus({ preventScroll: true });
}

export const message = (kind, text) => sheet(kind, null, prose(text));

// A code, and the way back to the recruiter. It waits for a press, so that the code can be read.
const handover = ({ code, redirect }, ...buttons) => [
  code && html("div", { class: "code" }, html("span", { class: "quiet" }, words.code), html("b", { id: "code" }, code)),
  redirect && html("p", {}, words.leave_notice),
  actions(...buttons, redirect && html("a", { class: "primary", href: redirect, target: "_top" }, words.leave)),
];

// The last screen of someone who does not finish.
export function exit(name, text, ...buttons) {
  const code = study.exit_codes[name];
  const values = { code: encodeURIComponent(code), participant: encodeURIComponent(study.participant ?? "") };
  const redirect = code && study.exit_link && fill(study.exit_link, values);
  sheet(name, null, prose(text), handover({ code, redirect }, ...buttons));
}

// Resolves at any key. No browser tells whether there is a keyboard, but few with a mouse lack one.
export async function requireKeyboard() {
  if (matchMedia("(any-pointer: fine)").matches) return;
  const leave = () => exit("no_keyboard", words.no_keyboard);
  sheet("keyboard", null, prose(`${words.keyboard_needed} ${words.keyboard_check}`), actions(button(words.keyboard_lacking, leave, "plain")));
  await new Promise((resolve) => addEventListener("keydown", resolve, { once: true }));
}

export function consent({ screen, status }) {
  return new Promise((resolve) => {
    const offer = () =>
      sheet("consent", screen.title, prose(screen.text), actions(
        button(words.decline, () => resolve(false), "plain"),
        button(words.agree, () => resolve(true)),
      ));
    if (status !== "declined") offer();
    else exit("declined", words.declined, button(words.back, offer, "plain"));
  });
}

export function pages({ screen, retry }, draft, example) {
  return new Promise((resolve) => {
    const count = screen.pages.length;
    function turnTo(page) {
      draft.page = page;
      const next = button(words.next, () => (page + 1 < count ? turnTo(page + 1) : resolve(true)));
      sheet(
        "pages",
        screen.title,
        retry && page === 0 && html("p", { class: "alert", role: "alert" }, words.quiz_retry),
        example && html("div", { class: "example" }, example),
        prose(screen.pages[page]),
        actions(
          count > 1 && html("span", { class: "quiet" }, fill(words.page_count, { number: page + 1, count })),
          page > 0 && button(words.back, () => turnTo(page - 1), "plain"),
          next,
        ),
      );
      next.focus({ preventScroll: true });
    }
    turnTo(draft.page);
  });
}

function field({ name, text, options, range, required, pictures: looks, captions = options }, values) {
  const given = Object.hasOwn(values, name) ? values[name] : null;
  const input = (event) => (values[name] = event.target.value);
  const id = `question-${name}`;
  const legend = html("legend", { id }, inline(text), !required && html("span", { class: "quiet" }, ` (${words.optional})`));
  const own = { name, required, input, "aria-labelledby": id };
  if (range) {
    return html("fieldset", {}, legend, html("input", { ...own, type: "number", value: given, min: range[0], max: range[1] }));
  }
  if (!options.length) {
    const change = (event) => (event.target.value = event.target.value.trim()); // spaces are no answer
    return html("fieldset", {}, legend, html("textarea", { ...own, change, rows: 3, maxlength: LONGEST_ANSWER }, given?.trim()));
  }
  const choices = options.map((option, index) =>
    html(
      "label",
      {},
      html("input", {
        type: "radio", name, required, input, value: index, checked: given === String(index),
        "aria-label": !captions[index] && fill(words.option, { number: index + 1 }),
      }),
      looks && pictures(looks[index]),
      captions[index],
    ),
  );
  const isShort = looks || options.every((option) => option.length < 20);
  return html("fieldset", {}, legend, html("div", { class: isShort ? "choices row" : "choices" }, choices));
}

// Resolves with the form's data, or with null if there is a button `back` and it is pressed.
function submitted({ kind, title, back }, ...children) {
  return new Promise((resolve) => {
    const submit = (event) => {
      event.preventDefault();
      resolve(new FormData(event.target));
    };
    const next = html("button", { class: "primary" }, words.next);
    const buttons = actions(back && button(back, () => resolve(null), "plain"), next);
    sheet(kind, title, html("form", { submit, autocomplete: "off" }, ...children, buttons));
  });
}

export async function form({ screen, retry }, draft) {
  const alert = retry && html("p", { class: "alert", role: "alert" }, words.quiz_retry);
  const fields = screen.questions.map((question) => field(question, draft.values));
  const data = await submitted({ ...screen, back: screen.can_reread && words.reread }, alert, fields);
  if (!data) return false;
  const answer = ({ name, options, range }) => {
    const given = data.get(name)?.trim();
    if (!given) return null;
    return options.length ? options[given] : range ? Number(given) : given;
  };
  return Object.fromEntries(screen.questions.map((question) => [question.name, answer(question)]));
}

export async function askId(problem) {
  const input = html("input", { name: "id", required: true, maxlength: 128, pattern: ".*\\S.*" });
  const alert = problem && html("p", { class: "alert", role: "alert" }, problem);
  const data = submitted({ kind: "identify" }, alert, html("label", { class: "stacked" }, words.enter_id, input));
  input.focus();
  return (await data).get("id").trim();
}

export function end({ screen, points }) {
  sheet(
    "end",
    words.finished_title,
    prose(fill(words.finished, { points })),
    screen.bonus && prose(fill(words.bonus, { amount: money(screen.amount) })),
    handover(screen),
  );
}
