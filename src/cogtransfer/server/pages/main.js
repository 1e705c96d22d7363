// Show whatever screen the server says the participant is on, until the run ends.

import { ask, Connection, Refusal } from "./connection.js";
import { byId, html, sleep } from "./dom.js";
import * as forms from "./forms.js";
import { loadImages } from "./images.js";
import { nameSpaceBar } from "./keys.js";
import { decimals, number, useLanguage } from "./language.js";
import * as task from "./page.js"; // the server gives that of the study's family
import { announce, show, study, words } from "./stage.js";
import { inViewFor } from "./visibility.js";

const FORMS = { consent: forms.consent, pages: forms.pages, form: forms.form, quiz: forms.form };
const RECRUITMENT = ["STUDY_ID", "SESSION_ID"];

const query = new URLSearchParams(location.search);
const preview = /^(1|true|yes|on|)$/i.test(query.get("preview") ?? "no");
const NO_SUCH_SESSION = 1000;
const session = Number((query.get("session") || "1").match(/^0*[1-9]\d?$/) ?? NO_SUCH_SESSION);

// Asks for the ID again. It reloads the page, which frees the place of any run that the wrong ID began.
function correctId() {
  query.delete("participant");
  query.set("mistyped", study.participant);
  location.replace(`?${query}`);
}

async function join() {
  const given = RECRUITMENT.map((name) => [name, query.get(name)?.trim().slice(0, 128)]);
  const recruitment = Object.fromEntries(given.filter(([, value]) => value));
  let participant = ["participant", "PROLIFIC_PID"].map((name) => query.get(name)?.trim()).find(Boolean);
  study.isRecruited = query.has("PROLIFIC_PID");
  if (preview) participant ??= `preview-${Math.random().toString(36).slice(2)}`;
  for (let problem = null; ; participant = null) {
    study.wasTyped = !participant;
    participant ??= await forms.askId(problem, query.get("mistyped"));
    query.delete("mistyped");
    study.participant = participant;
    if (query.get("PROLIFIC_PID")?.trim() !== participant) study.correctId = correctId;
    query.set("participant", participant); // so that a reload resumes
    history.replaceState(null, "", `?${query}`);
    if (study.needs_keyboard) await forms.requireKeyboard(); // before a place is taken
    try {
      const joined = await ask("api/join", { participant, preview, session, recruitment });
      return new Connection(joined.token, joined.view);
    } catch (error) {
      if (error.status !== 422) throw error;
      problem = words.bad_id;
    }
  }
}

function showStatus(view, screen) {
  const tags = [preview && words.preview, screen.practice && words.practice].filter(Boolean);
  byId("mode").textContent = tags.join(" · ");
  byId("mode").hidden = !tags.length;
  byId("progress").hidden = false;
  byId("progress").value = view.progress;
  byId("score").hidden = screen.kind !== study.trial_kind || Boolean(screen.practice) || view.points === null;
  byId("points").textContent = view.points === null ? "" : number(view.points, decimals(screen.decimals));
}

function showTrial(screen) {
  const trial = task.draw(screen);
  show(screen.kind, trial.element);
  return trial;
}

async function answerForm(view, connection, signal) {
  const { kind, example } = view.screen;
  const { draft } = connection;
  const began = performance.now() - draft.ms;
  addEventListener("pagehide", () => (connection.draft = { ...draft, ms: performance.now() - began }), { signal });
  const given = await FORMS[kind](view, draft, example && task.draw(example).example());
  if (signal.aborted) return;
  for (const button of document.querySelectorAll("button")) button.disabled = true;
  connection.send(given, performance.now() - began);
}

async function giveFeedback(connection, trial) {
  const { view } = connection;
  showStatus(view, view.feedback.screen);
  (trial ?? showTrial(view.feedback.screen)).reveal(view.feedback);
  byId("stage").dataset.screen = "feedback";
  await inViewFor(study.feedback_ms);
  connection.markSeen(view.stored);
  show("gap");
  await sleep(study.gap_ms);
}

async function takePart(connection) {
  let trial = null;
  let reason = null;
  let interrupt = () => {};
  connection.onjump = (why) => {
    [reason, trial] = [why, null];
    interrupt();
  };
  addEventListener("focus", () => connection.catchUp());
  addEventListener("pagehide", () => connection.leave());
  for (;;) {
    await connection.settled();
    while (connection.owesFeedback) await giveFeedback(connection, trial);
    const { view } = connection;
    if (reason) announce(reason);
    reason = null;
    showStatus(view, view.screen);
    if (view.status === "failed quiz") return forms.exit("failed_quiz");
    if (view.screen.kind === "end") return forms.end(view);
    const screen = new AbortController();
    const interrupted = new Promise((resolve) => (interrupt = resolve));
    trial = view.screen.kind === study.trial_kind ? showTrial(view.screen) : null;
    const answered = trial ? trial.play(connection, screen.signal) : answerForm(view, connection, screen.signal);
    await Promise.race([answered, interrupted]);
    screen.abort();
    byId("stage").dataset.screen = "waiting";
    if (trial?.holdMs) await sleep(trial.holdMs);
  }
}

try {
  Object.assign(study, await ask("api/study"));
  if (preview) study.exit_link = null;
  Object.assign(words, study.words);
  useLanguage(study.language, study.currency);
  nameSpaceBar(words.space);
  byId("title").textContent = study.title;
  byId("points-label").textContent = words.points;
  byId("cramped").textContent = words.cramped;
  byId("progress").setAttribute("aria-label", words.progress);
  const connection = await join();
  if (study.wasTyped && connection.view.stored) await forms.confirmId();
  await loadImages(study.pictures);
  await takePart(connection);
} catch (error) {
  if (error instanceof Refusal && error.exit) {
    forms.exit(error.exit, error);
  } else {
    forms.message("lost", html("p", {}, words.lost));
    throw error;
  }
}
