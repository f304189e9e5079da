// Shares and confidence as whole percents. The terminal's percents.py does the same.

const SURENESS = [[95, "very sure"], [80, "sure"], [60, "fairly sure"], [0, "doubtful"]];

export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
// Never 0 or 100, which would claim certainty.
const whole = (probability) => Math.min(99, Math.max(1, Math.round(100 * probability)));
export const percent = (probability) => `${whole(probability)}%`;
const sureness = (confidence) => SURENESS.find(([least]) => whole(confidence) >= least)[1];
/** An abstention shows no high figure, which would seem to contradict it. */
export const figure = ({ confidence, abstained }) => (!abstained || confidence < 0.5) && percent(confidence);
export const verdict = (one, unsure) => [one.abstained ? unsure : sureness(one.confidence), figure(one)].filter(Boolean).join(", ");

/** `points` divided by the largest remainder method, except that those who have none are served first. */
export function apportion(points, weights) {
  const exact = weights.map((weight) => (points * weight) / sum(weights));
  const parts = exact.map(Math.floor);
  const claims = [...parts.keys()].sort((a, b) => (parts[a] > 0) - (parts[b] > 0) || (exact[b] % 1) - (exact[a] % 1));
  for (const i of claims.slice(0, points - sum(parts))) parts[i]++;
  return parts;
}

/** Each label's landmarks with their percents, which add up to 100. The leading label is first. */
export function votes(evidence) {
  const shares = (voters) => voters.map(({ share }) => share);
  const sides = [...Map.groupBy(evidence, ({ label }) => label)].sort((a, b) => sum(shares(b[1])) - sum(shares(a[1])));
  const totals = apportion(100, sides.map(([, voters]) => sum(shares(voters))));
  return sides.map(([label, voters], i) => ({ label, voters, total: totals[i], parts: apportion(totals[i], shares(voters)) }));
}
