// The screens that are read or filled in. Each resolves with its answer, and until then keeps
// its `draft` up to date.

import { html } from "./dom.js";
import { dateAndTime, fill, money } from "./language.js";
import { pictures } from "./shapes.js";
import { prose, say, show, study, words } from "./stage.js";

const LONGEST_ANSWER = 2000;

const button = (text, click, kind = "primary") =>
  html("button", { type: "button", class: kind, click }, text);
const actions = (...children) => html("div", { class: "actions" }, children);

function sheet(kind, title, ...children) {
  const heading = html("h1", { tabindex: -1 }, fill(title ?? study.title ?? ""));
  show(kind, html("section", { class: "sheet" }, heading, ...children));
  heading.focus({ preventScroll: true });
}

export const message = (kind, ...content) => sheet(kind, null, ...content);

// A code, and the one thing to do with it. A link waits for a press, so that the code can be read.
const codeAndButtons = (label, { code, redirect }, ...buttons) => [
  code && html("div", { class: "code" }, html("span", { class: "quiet" }, label), html("b", { id: "code", class: "verbatim" }, code)),
  redirect ? say("leave_notice") : code && study.isRecruited && say("enter_code"),
  actions(...buttons, redirect && html("a", { class: "primary", href: redirect, target: "_top" }, words.leave)),
];

// A mistyped ID is another person, so it is shown, with any way to correct it.
const idNotice = () =>
  html("div", { class: "identity verbatim" }, say("your_id", { id: study.participant }), study.correctId && button(words.change_id, study.correctId, "plain"));

// Before a typed ID goes on with a run that has begun, which may be someone else's.
export const confirmId = () =>
  new Promise((resolve) => sheet("resume", null, idNotice(), actions(button(words.next, resolve))));

// The last screen of someone who does not finish. One who was not let in has a `refusal`.
export function exit(name, refusal, ...buttons) {
  const code = study.exit_codes[name];
  const values = { code: encodeURIComponent(code), participant: encodeURIComponent(study.participant ?? "") };
  const redirect = code && study.exit_link && fill(study.exit_link, values);
  const reason = say(study.exit_words[name] ?? name, refusal?.opens_at && { hours: refusal.hours, time: dateAndTime(refusal.opens_at) });
  sheet(name, null, reason, refusal && idNotice(), codeAndButtons(words.exit_code, { code, redirect }, ...buttons));
}

// Resolves at any key. No browser tells whether there is a keyboard, but few with a mouse lack one.
export async function requireKeyboard() {
  if (matchMedia("(any-pointer: fine)").matches) return;
  const leave = () => exit("no_keyboard");
  sheet("keyboard", null, say("keyboard_needed"), say("keyboard_check"), actions(button(words.keyboard_lacking, leave, "plain")));
  await new Promise((resolve) => addEventListener("keydown", resolve, { once: true }));
}

export function consent({ screen, status }) {
  return new Promise((resolve) => {
    const offer = () =>
      sheet("consent", screen.title, study.wasTyped && idNotice(), prose(screen.html), actions(
        button(words.decline, () => resolve(false), "plain"),
        button(words.agree, () => resolve(true)),
      ));
    if (status !== "declined") offer();
    else exit("declined", null, button(words.back, offer, "plain"));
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
        prose(screen.html[page]),
        actions(
          count > 1 && html("span", { class: "quiet" }, fill(words.page_count, { number: page + 1, count })),
          actions(page > 0 && button(words.back, () => turnTo(page - 1), "plain"), next), // they wrap together
        ),
      );
      next.focus({ preventScroll: true });
    }
    turnTo(draft.page);
  });
}

function field({ name, options, range, required, pictures: looks, captions = options }, text, values) {
  const given = typeof values[name] === "string" ? values[name] : null;
  const input = (event) => (values[name] = event.target.value);
  const id = `question-${name}`;
  const legend = html("legend", { id }, prose(text), !required && html("span", { class: "quiet" }, ` (${words.optional})`));
  const attributes = { name, required, input, "aria-labelledby": id };
  if (range) {
    return html("fieldset", {}, legend, html("input", { ...attributes, type: "number", value: given, min: range[0], max: range[1] }));
  }
  if (!options.length) {
    const change = (event) => (event.target.value = event.target.value.trim()); // spaces are no answer
    return html("fieldset", {}, legend, html("textarea", { ...attributes, change, rows: 3, maxlength: LONGEST_ANSWER }, given?.trim()));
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
      html("span", {}, captions[index]),
    ),
  );
  const isShort = options.every((option) => option.length < 20);
  return html("fieldset", {}, legend, html("div", { class: `choices ${looks ? "pictured" : isShort ? "row" : ""}` }, choices));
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
  const fields = screen.questions.map((question, index) => field(question, screen.html[index], draft.values));
  const data = await submitted({ ...screen, back: screen.can_reread && words.reread }, alert, fields);
  if (!data) return false;
  const answer = ({ name, options, range }) => {
    const given = data.get(name)?.trim();
    if (!given) return null;
    return options.length ? options[given] : range ? Number(given) : given;
  };
  return Object.fromEntries(screen.questions.map((question) => [question.name, answer(question)]));
}

export async function askId(problem, value) {
  const asTyped = { autocapitalize: "none", autocorrect: "off", spellcheck: "false" };
  const input = html("input", { name: "id", value, required: true, maxlength: 128, pattern: ".*\\S.*", ...asTyped });
  const alert = problem && html("p", { class: "alert", role: "alert" }, problem);
  const data = submitted({ kind: "identify" }, alert, html("label", { class: "stacked" }, words.enter_id, input));
  input.focus();
  return (await data).get("id").trim();
}

// When the next session opens, and where to find it.
function nextSession({ number, count, opens_at }) {
  const link = new URL(location);
  link.searchParams.set("session", number);
  return html(
    "div",
    { class: "alert" },
    say(opens_at ? "next_session" : "next_session_open", { number, count, time: opens_at && dateAndTime(opens_at) }),
    say(study.isRecruited ? "next_session_site" : "next_session_link"),
    !study.isRecruited && html("p", {}, html("a", { href: link, class: "verbatim", dir: "ltr" }, link.href)),
  );
}

export function end({ screen, points }) {
  sheet(
    "end",
    words.finished_title,
    say("finished", { points }),
    "bonus" in screen && say("bonus", { amount: money(screen.bonus) }),
    screen.next_session && nextSession(screen.next_session),
    codeAndButtons(words.code, screen),
  );
}
