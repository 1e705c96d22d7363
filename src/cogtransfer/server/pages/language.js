// Numbers, plurals, money and direction, as the study's language writes them.

const RIGHT_TO_LEFT = ["Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Syrc", "Thaa"]; // scripts
const root = document.documentElement;
let currency = "";

export function useLanguage(language, studyCurrency) {
  root.lang = language;
  root.dir = RIGHT_TO_LEFT.includes(new Intl.Locale(language).maximize().script) ? "rtl" : "ltr";
  currency = studyCurrency;
}

// A format with exactly this many decimals, or else with as many as the number needs, up to 2.
export const decimals = (count) => ({ minimumFractionDigits: count ?? 0, maximumFractionDigits: count ?? 2 });

export const number = (value, format) => value.toLocaleString(root.lang, format).replace("-", "−");

// Intl knows currencies by their codes. Any other sign is put where it would put the euro's.
export function money(amount) {
  const isCode = /^[A-Z]{3}$/.test(currency);
  const digits = { minimumFractionDigits: Number.isInteger(amount) ? 0 : 2, maximumFractionDigits: 10 };
  return new Intl.NumberFormat(root.lang, { style: "currency", currency: isCode ? currency : "EUR", ...digits })
    .formatToParts(amount)
    .map((part) => (part.type === "currency" && !isCode ? currency : part.value))
    .join("");
}

// In the participant's own time zone, and never earlier than the moment itself.
export const dateAndTime = (seconds) =>
  new Date(Math.ceil(seconds / 60) * 60_000).toLocaleString(root.lang, { dateStyle: "full", timeStyle: "short" });

// Puts in each known {name} or {name|one:# point|other:# points}. The server writes a number that
// it knows in the name's place, as {#3}, or as {¤0.5} for money.
export const fill = (text, values = {}, format = { maximumFractionDigits: 10 }, escape = String) =>
  text.replace(/\{(?:(\w+)|([#¤])(-?\d[\d.]*))(\|[^{}]*)?\}/g, (whole, name, sign, digits, forms = "") => {
    const value = sign ? Number(digits) : values[name];
    if (sign === "¤") return escape(money(value));
    if (typeof value !== "number") return typeof value === "string" ? escape(value) : whole;
    const byCount = Object.fromEntries(forms.split("|").map((form) => form.split(/:(.*)/s)));
    const form = byCount[new Intl.PluralRules(root.lang, format).select(value)] ?? byCount.other ?? "#";
    return form.replaceAll("#", number(value, format));
  });
