// The researcher's view of a running study.

import { byId, html, sleep, svg } from "./dom.js";

const REFRESH_MS = 10_000;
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
    const own = points.filter((point) => point.condition === condition).sort((a, b) => a.visit - b.visit);
    return [
      svg("polyline", { ...pen(index), points: own.map((p) => `${x(p.visit)},${y(p.mean)}`).join(" ") }),
      ...own.map((p) =>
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
async function request(path, options) {
  const reply = await fetch(`admin/${path}`, options).catch(() => null);
  const content = await reply?.json().catch(() => null);
  if (reply?.ok && content) return content;
  throw new Error(content?.error ?? "The server did not answer.");
}

// It asks first, by name, since a refresh can move the rows under the pointer.
async function toggle(run) {
  const set_aside = run.status !== "set aside";
  const who = `${run.id} (${run.pseudonym})`;
  if (!confirm(`${set_aside ? "Set aside" : "Restore"} ${who}?`)) return;
  byId("changed").textContent = await request(`runs/${run.pseudonym}`, { method: "PUT", body: JSON.stringify({ set_aside }) }).then(
    () => `${who} was ${set_aside ? "set aside" : "restored"}.`,
    (error) => `The change to ${who} failed. ${error.message}`,
  );
  await refresh();
}

function runs(study) {
  const button = (run) =>
    html("button", { class: "plain", click: (event) => event.detail > 1 || toggle(run) }, run.status === "set aside" ? "Restore" : "Set aside");
  return table(
    ["Change", "ID", "Pseudonym", "Condition", "Status", "Progress", "Minutes", "Points", "Bonus", "Code"],
    study.runs.map((run) => [
      button(run), run.model ?? run.id, run.pseudonym, run.condition ?? "–", run.status,
      `${Math.floor(run.progress * 100)}%`, run.minutes, run.points, money(study, run.bonus), run.code ?? "–",
    ]),
  );
}

async function refresh() {
  const kind = byId("kind").value;
  let study;
  try {
    study = await request(`overview?kind=${kind}`);
  } catch (error) {
    byId("updated").textContent = `Not up to date. ${error.message}`;
    return;
  }
  if (kind !== byId("kind").value) return;
  byId("title").textContent = study.name;
  byId("updated").textContent = `Updated at ${new Date().toLocaleTimeString()}`;
  byId("conditions").replaceChildren(conditions(study));
  byId("curves").replaceChildren(...curves(study));
  byId("runs").replaceChildren(runs(study));
  byId("downloads").replaceChildren(
    ...DOWNLOADS.map(([label, path]) => html("a", { class: "plain", href: `admin/${path}kind=${kind}` }, label)),
    ...(kind === "person" && study.currency ? [html("a", { class: "plain", href: "admin/bonuses.txt" }, "Bonus file for Prolific")] : []),
  );
  byId("warnings").textContent = study.warnings.join(" ");
}

history.replaceState(null, "", location.pathname); // the token is now in a cookie
byId("kind").addEventListener("change", refresh);
for (;;) {
  await refresh();
  await sleep(REFRESH_MS);
}
