// The connection to the server. Responses are numbered, kept in the browser, and sent until they are
// acknowledged.

import { sleep, timeout } from "./dom.js";
import { deviceReport } from "./input.js";
import { announce, words } from "./stage.js";

const MOST_AT_ONCE = 100;
const TIMEOUT_MS = 15_000;
const LONGEST_WAIT_MS = 4000;

export class Refusal extends Error {
  constructor(status, { error, ...details }) {
    super(error);
    Object.assign(this, { status, ...details });
  }
}

// Tries until the server gives an answer that trying again cannot change.
export async function ask(path, body, token) {
  for (let wait = 200; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
    const slow = setTimeout(announce, 2000, words.offline);
    try {
      const reply = await fetch(path, {
        method: body ? "POST" : "GET",
        body: body && JSON.stringify(body),
        headers: { "Content-Type": "application/json", Authorization: `Bearer ${token ?? ""}` },
        signal: timeout(TIMEOUT_MS),
      });
      const content = await reply.json(); // fails on the page of a proxy or a hotel's network
      if (reply.status < 500 && reply.status !== 429) {
        announce(null);
        if (reply.ok) return content;
        throw new Refusal(reply.status, content);
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
    } finally {
      clearTimeout(slow);
    }
    if (wait > 200) announce(words.offline);
    await sleep(wait * (0.5 + Math.random()));
  }
}

export class Connection {
  pending;
  sending = null;
  seen = 0; // the last response whose reward was shown in full
  showings = null; // how often a trial has come into view, after which response
  onjump = () => {}; // the run is not where this page thought

  constructor(token, view) {
    this.token = token;
    this.view = view;
    this.key = `cogtransfer-${token}`;
    this.pending = this.withStorage((storage) => JSON.parse(storage.getItem(this.key))) ?? [];
    this.last = this.pending.slice(-1)[0]?.number ?? view.stored;
  }

  // A private window or a frame may refuse storage. Responses are then kept in memory alone.
  withStorage(use, storage = "localStorage") {
    try {
      return use(window[storage]);
    } catch {
      return null;
    }
  }

  setPending(pending) {
    this.pending = pending;
    this.withStorage((storage) =>
      pending.length
        ? storage.setItem(this.key, JSON.stringify(pending))
        : storage.removeItem(this.key),
    );
  }

  // A reload or another tab can come between a choice and the end of its reward.
  get owesFeedback() {
    const seen = Math.max(this.seen, this.withStorage((storage) => storage.getItem(`${this.key}-seen`)));
    return Boolean(this.view.feedback) && this.view.stored > seen;
  }

  markSeen(number) {
    this.seen = number;
    this.withStorage((storage) => storage.setItem(`${this.key}-seen`, number));
  }

  // What was read or typed on this screen before a reload. It goes when the tab does.
  get draft() {
    const draft = this.withStorage((storage) => JSON.parse(storage.getItem(this.key)), "sessionStorage");
    return draft?.after === this.last ? draft : { after: this.last, page: 0, values: {}, ms: 0 };
  }

  set draft(draft) {
    this.withStorage((storage) => storage.setItem(this.key, JSON.stringify(draft)), "sessionStorage");
  }

  // If the last response was not given in this browser, what followed it was shown elsewhere.
  get timesShown() {
    const showings = this.withStorage((storage) => JSON.parse(storage.getItem(`${this.key}-shown`))) ?? this.showings;
    return showings?.after === this.last ? showings.times : 1;
  }

  set timesShown(times) {
    this.showings = { after: this.last, times };
    this.withStorage((storage) => storage.setItem(`${this.key}-shown`, JSON.stringify(this.showings)));
  }

  send(answer, ms) {
    const circumstances = { ...deviceReport(), shown_again: Math.max(0, this.timesShown - 1) };
    const response = { number: ++this.last, answer, rt_ms: ms && Math.round(ms * 10) / 10, circumstances };
    this.timesShown = 0;
    this.setPending([...this.pending, response]);
    this.settled().catch(() => this.onjump(words.lost));
  }

  // What to show, once every response is stored.
  async settled() {
    while (this.pending.length || this.sending) {
      this.sending ??= this.deliver().finally(() => (this.sending = null));
      await this.sending;
    }
    return this.view;
  }

  async deliver() {
    const responses = this.pending.slice(0, MOST_AT_ONCE);
    try {
      this.view = await ask("api/responses", { responses }, this.token);
    } catch (error) {
      if (error.status === 401) throw error;
      const view = await ask("api/run", undefined, this.token);
      return this.jump(view, error.status === 409 ? words.dropped : words.refused);
    }
    this.setPending(this.pending.slice(responses.length));
    if (this.view.stored > this.last) this.jump(this.view, words.moved);
  }

  // For a tab that comes back into view.
  async catchUp() {
    if (this.pending.length) return;
    const view = await ask("api/run", undefined, this.token);
    if (!this.pending.length && view.stored > this.last) this.jump(view, words.moved);
  }

  // Frees the place for a replacement. If this is lost, silence frees it later.
  leave() {
    const headers = { Authorization: `Bearer ${this.token}` };
    fetch("api/leave", { method: "POST", headers, keepalive: true }).catch(() => {});
  }

  jump(view, reason) {
    this.setPending([]);
    this.view = view;
    this.last = view.stored;
    this.onjump(reason);
  }
}
