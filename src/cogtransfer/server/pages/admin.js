// The researcher's view of a running study.

import { byId, html, sleep, svg, timeout } from "./dom.js";

const REFRESH_MS = 10_000;
const TIMEOUT_MS = 20_000;
const DOWNLOAD_TIMEOUT_MS = 600_000;
const STATUSES = ["finished", "live", "dropped out", "declined", "failed quiz", "set aside"];
const COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1c2127"];
const DASHES = ["none", "7 3", "2 3"];
const PLOT = { left: 46, right: 308, top: 26, bottom: 186 };
const DOWNLOADS = [
  ["Choices of finished runs", "choices.csv?"],
  ["Choices, with unfinished runs", "choices.csv?unfinished=true&"],
  ["Participants", "participants.csv?"],
  ["Answers", "answers.csv?"],
  ["Payments", "payments.csv?"],
  ["Design", "design.toml?"],
];

const capital = (text) => text[0].toUpperCase() + text.slice(1);
const short = (value) => String(Number(value.toPrecision(3)));
const pen = (index) => ({
  stroke: COLORS[index % COLORS.length],
  "stroke-dasharray": DASHES[index % DASHES.length],
  class: "curve",
});

function table(headings, rows) {
  const line = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return html("table", {}, line("th", headings), rows.map((row) => line("td", row)));
}

const money = ({ currency }, amount) => (currency ? currency + amount.toFixed(2) : "–");

function conditions(study) {
  const row = (name, runs) => [
    name,
    ...STATUSES.map((status) => runs.filter((run) => run.status === status).length),
    money(study, runs.reduce((sum, run) => sum + run.bonus, 0)),
  ];
  const rows = study.conditions
    .filter(Boolean)
    .map((name) => row(name, study.runs.filter((run) => run.condition === name)));
  return table(["Condition", ...STATUSES.map(capital), "Bonuses"], [...rows, row("All", study.runs)]);
}

function panel(study, name, low, high) {
  const points = study.curves.filter((point) => point.panel === name);
  const [first, last] = [Math.min, Math.max].map((end) => end(...points.map((point) => point.visit)));
  const x = (visit) => PLOT.left + ((visit - first) / (last - first || 1)) * (PLOT.right - PLOT.left);
  const y = (mean) => PLOT.bottom - ((mean - low) / (high - low)) * (PLOT.bottom - PLOT.top);
  const middle = (PLOT.left + PLOT.right) / 2;
  const text = (left, top, anchor, label, more) =>
    svg("text", { x: left, y: top, "text-anchor": anchor, ...more }, label);
  const levels = [low, (low + high) / 2, high].flatMap((level) => [
    svg("path", { class: "rule", d: `M${PLOT.left} ${y(level)}H${PLOT.right}` }),
    text(PLOT.left - 5, y(level) + 4, "end", short(level)),
  ]);
  const lines = study.conditions.flatMap((condition, index) => {
    const curve = points.filter((point) => point.condition === condition).sort((a, b) => a.visit - b.visit);
    return [
      svg("polyline", { ...pen(index), points: curve.map((p) => `${x(p.visit)},${y(p.mean)}`).join(" ") }),
      ...curve.map((p) =>
        svg("circle", { cx: x(p.visit), cy: y(p.mean), r: 2, fill: pen(index).stroke },
          svg("title", {}, `${short(p.mean)}, over ${p.n} trials`))),
    ];
  });
  return svg(
    "svg",
    { viewBox: "0 0 320 224", class: "panel" },
    text(middle, 14, "middle", `Stage ${name}`, { class: "heading" }),
    levels,
    [first, last].map((visit) => text(x(visit), PLOT.bottom + 15, "middle", visit)),
    text(middle, 218, "middle", study.axes[0]),
    text(-(PLOT.top + PLOT.bottom) / 2, 11, "middle", study.axes[1], { transform: "rotate(-90)" }),
    lines,
  );
}

function curves(study) {
  if (!study.curves.length) return [html("p", { class: "quiet" }, "No trials yet.")];
  const means = study.curves.map((point) => point.mean);
  const [least, most] = [Math.min(...means), Math.max(...means)];
  const unit = 10 ** Math.floor(Math.log10(most - least || 1));
  const low = Math.floor(least / unit) * unit;
  const high = Math.max(Math.ceil(most / unit) * unit, low + unit);
  const legend = study.conditions.filter(Boolean).map((name, index) =>
    html("span", {}, svg("svg", { viewBox: "0 0 28 8" }, svg("path", { ...pen(index), d: "M0 4H28" })), name));
  const names = new Set(study.curves.map((point) => point.panel));
  return [
    html("p", { class: "legend" }, legend),
    html("div", { class: "panels" }, [...names].map((name) => panel(study, name, low, high))),
  ];
}

// Throws the server's own reason, if it gives one.
async function request(path, options = {}, ms = TIMEOUT_MS) {
  const reply = await fetch(`admin/${path}`, { ...options, signal: timeout(ms) }).catch(() => null);
  const name = reply?.headers.get("Content-Disposition")?.match(/filename="(.*)"/)?.[1];
  const content = await (name ? reply.blob() : reply?.json())?.catch(() => null);
  if (reply?.ok && content) return name ? new File([content], name) : content;
  throw new Error(content?.error ?? "The server did not answer.");
}

// A refresh keeps the elements, so a button says what it does in its data, and `ACTIONS` does it.
const button = (label, action, details) => html("button", { class: "plain", "data-action": action, "data-details": JSON.stringify(details) }, label);

const ACTIONS = {
  async download({ path, status }) {
    byId(status).textContent = "Preparing the file…";
    try {
      const file = await request(path, {}, DOWNLOAD_TIMEOUT_MS);
      html("a", { href: URL.createObjectURL(file), download: file.name }).click();
      byId(status).textContent = `Downloaded ${file.name}.`;
    } catch (error) {
      byId(status).textContent = error.message;
    }
  },

  // It asks first, by name, since a refresh can move the rows under the pointer.
  async toggle({ id, pseudonym, set_aside }) {
    const who = `${id} (${pseudonym})`;
    if (!confirm(`${set_aside ? "Set aside" : "Restore"} ${who}?`)) return;
    byId("changed").textContent = await request(`runs/${pseudonym}`, { method: "PUT", body: JSON.stringify({ set_aside }) }).then(
      () => `${who} was ${set_aside ? "set aside" : "restored"}.`,
      (error) => `The change to ${who} failed. ${error.message}`,
    );
    await refresh();
  },

  // By the file that was paid, since others may have finished after it was written.
  markPaid({ prolific_study }) {
    const chooser = Object.assign(byId("paid-file"), { value: "" });
    chooser.onchange = async () => {
      const body = JSON.stringify({ prolific_study, lines: await chooser.files[0].text() });
      byId("marked").textContent = await request("paid", { method: "POST", body }).then(
        ({ people }) => `Bonuses marked as paid: ${people}.`,
        (error) => error.message,
      );
      await refresh();
    };
    chooser.click();
  },
};

function runs(study) {
  const change = ({ id, pseudonym, status }) =>
    button(status === "set aside" ? "Restore" : "Set aside", "toggle", { id, pseudonym, set_aside: status !== "set aside" });
  const ifTimed = (cell) => (study.has_deadline ? [cell] : []);
  return table(
    ["Change", "ID", "Pseudonym", "Condition", "Status", "Progress", "Minutes", "Points", ...ifTimed("Missed"), "Bonus", "Code"],
    study.runs.map((run) => [
      change(run), run.model ?? run.id, run.pseudonym, run.condition ?? "–", run.status, `${Math.floor(run.progress * 100)}%`,
      run.minutes, run.points, ...ifTimed(run.misses), money(study, run.bonus) + (run.paid ? ", paid" : ""), run.code ?? "–",
    ]),
  );
}

const owed = (study) =>
  table(
    ["Prolific study", "People", "Owed", "First", "Then"],
    study.owed.map(({ study: prolific_study, people, total }) => [
      prolific_study || "–", people, money(study, total),
      button("Download the bonus file", "download", { path: `bonuses.txt?prolific_study=${prolific_study}`, status: "marked" }),
      button("Mark a file as paid…", "markPaid", { prolific_study }),
    ]),
  );

// Changes only what differs, which keeps the selection and the focus.
function update(parent, children) {
  children.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(fresh);
    else if (old.isEqualNode(fresh)) return;
    else if (old.nodeName !== fresh.nodeName || !old.attributes) old.replaceWith(fresh);
    else {
      for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
      update(old, [...fresh.childNodes]);
    }
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

async function refresh() {
  const kind = byId("kind").value;
  let study;
  try {
    if (token) await request("cookie", { method: "POST", headers: { Authorization: `Bearer ${token}` } });
    token = null;
    study = await request(`overview?kind=${kind}`);
  } catch (error) {
    Object.assign(byId("updated"), { className: "alert", textContent: `Not up to date. ${error.message}` });
    return;
  }
  if (kind !== byId("kind").value) return;
  Object.assign(byId("updated"), { className: "quiet", textContent: `Updated at ${new Date().toLocaleTimeString()}` });
  byId("paying").hidden = !study.owed.length && !study.warnings.length;
  const parts = {
    title: [new Text(study.name)],
    conditions: [conditions(study)],
    curves: curves(study),
    downloads: DOWNLOADS.map(([label, path]) => button(label, "download", { path: `${path}kind=${kind}`, status: "fetched" })),
    owed: study.owed.length ? [owed(study)] : [],
    warnings: [new Text(study.warnings.join(" "))],
    runs: [runs(study)],
  };
  for (const [id, children] of Object.entries(parts)) update(byId(id), children);
}

let token = new URLSearchParams(location.search).get("token"); // until it is in a cookie
history.replaceState(null, "", location.pathname);
byId("kind").addEventListener("change", refresh);
addEventListener("click", ({ target: { dataset }, detail }) => {
  if (dataset.action && detail <= 1) ACTIONS[dataset.action](JSON.parse(dataset.details));
});
for (;;) {
  await refresh();
  await sleep(REFRESH_MS);
}
