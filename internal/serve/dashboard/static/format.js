// Numbers and times for people.

const decimals = [0, 1, 2, 3].map((digits) => new Intl.NumberFormat("en-US", { maximumFractionDigits: digits }));
export const byteUnits = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

export const count = (n) => decimals[0].format(n);
export const rate = (n) => decimals[n < 1 ? 2 : n < 100 ? 1 : 0].format(n);
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// percent says 0% and 100% only when that is exact.
export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return `${count(Math.min(Math.round(100 * share) || 0, share < 1 ? 99 : Infinity))}%`;
}

// finePercent keeps two digits of a share, however small.
export const finePercent = (share) => share.toLocaleString("en-US", { style: "percent", maximumSignificantDigits: share < 1 ? 2 : 3 });

export const inBytes = (name) => name === "memory" || name === "ephemeral-storage" || name.startsWith("hugepages-");

function unitOf(name, value) {
  if (name === "vcore") return value > 0 && value < 1000 ? [1, "m"] : [1000, ""];
  let power = 0;
  while (inBytes(name) && Math.abs(value) >= 1024 ** (power + 1)) power++;
  return [1024 ** power, byteUnits[power]];
}

// amount rounds, but never so that it looks equal to a limit that it is not: 11960m beside 12 is 11.96.
export function amount(name, value, ...limits) {
  const [size, suffix] = unitOf(name, value);
  const rounded = (n, digits) => Math.round((n / size) * 10 ** digits);
  const lookalike = (digits) => limits.find((limit) => limit !== value && rounded(limit, digits) === rounded(value, digits));
  const digits = [1, 2].find((each) => lookalike(each) === undefined) ?? 3;
  const side = lookalike(digits) === undefined ? "" : value < lookalike(digits) ? "<" : ">";
  return side + decimals[digits].format(value / size) + suffix;
}

// hours formats an amount times hours: core-hours, Gi-hours of bytes, or plain hours.
export const hours = (name, value) => rate(value / (name === "vcore" ? 1000 : inBytes(name) ? 2 ** 30 : 1));
export const hourUnit = (name) => (inBytes(name) ? `${name} Gi-hours` : `${name} hours`);

export function duration(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const parts = [[Math.floor(seconds / 86400), "d"], [Math.floor(seconds / 3600) % 24, "h"], [Math.floor(seconds / 60) % 60, "m"], [seconds % 60, "s"]];
  const first = parts.findIndex(([n]) => n > 0);
  return first < 0 ? "0s" : parts.slice(first, first + 2).filter(([n]) => n > 0).map(([n, unit]) => count(n) + unit).join(" ");
}

export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");
export const day = (time, timeZone) => new Date(time).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone });

// moment gives the reader's local time, with as much of the date as differs from now.
export function moment(time, now) {
  const [date, today] = [new Date(time), new Date(now)];
  if (date.toDateString() === today.toDateString()) return clock(date);
  return `${day(date)}${date.getFullYear() === today.getFullYear() ? "" : ` ${date.getFullYear()}`}, ${clock(date).slice(0, 5)}`;
}

export function relative(time, now) {
  const ahead = new Date(time) - now;
  return Math.abs(ahead) < 1000 ? "now" : ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
}
