import { ValueError } from './errors.ts';

const KIB = 1024;
const MIB = 1024 * KIB;
const GIB = 1024 * MIB;

/** Every limit, under the name that its setting has. */
export const LIMITS = {
  fileBytes: { default: MIB, of: 'a workflow file' },
  fileDepth: { default: 64, of: 'nesting in a workflow file' },
  expressionBytes: { default: 8 * KIB, of: 'one expression' },
  expressionWork: { default: 60_000_000, of: "the work of one expression's arrow functions" },
  valueBytes: { default: 16 * MIB, of: 'one input or step result' },
  fileValueBytes: { default: 4 * GIB, of: 'one stored file' },
  variablesBytes: { default: 256 * MIB, of: "a run's variables" },
  requestBytes: { default: 128 * MIB, of: 'the bodies of all requests to one HTTP service' },
  fanOutItems: { default: 1_000_000, of: 'items in a fan-out' },
  rowCount: { default: 10_000_000, of: 'rows in one value' },
  listElements: { default: 10_000_000, of: 'elements of a list' },
  runSteps: { default: 50_000_000, of: 'steps in a run' },
  chainRepeats: { default: 1000, of: 'repeats of workflows in one chain of triggers' },
  runDepth: { default: 32, of: 'depth of child runs and trigger chains' },
  logBytes: { default: 10 * MIB, of: 'the log of one attempt' },
  stepCrashes: { default: 5, of: 'crashes of one step' },
} as const;

export type LimitName = keyof typeof LIMITS;
export type Limits = Readonly<Record<LimitName, number>>;

export const DEFAULT_LIMITS = Object.fromEntries(
  Object.entries(LIMITS).map(([name, limit]) => [name, limit.default]),
) as Limits;

export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

function formatBytes(bytes: number): string {
  if (bytes % GIB === 0) return `${bytes / GIB} GiB`;
  if (bytes % MIB === 0) return `${bytes / MIB} MiB`;
  return bytes % KIB === 0 ? `${bytes / KIB} KiB` : `${formatCount(bytes)} bytes`;
}

/** The end of a refusal: "the limit of 16 MiB for one input or step result (setting limits.valueBytes)". */
export function nameLimit(limits: Limits, name: LimitName): string {
  const amount = name.endsWith('Bytes') ? formatBytes(limits[name]) : formatCount(limits[name]);
  return `the limit of ${amount} for ${LIMITS[name].of} (setting limits.${name})`;
}

/** Throws where `amount` is past the limit. `subject` starts the sentence, as in "the list". */
export function checkLimit(limits: Limits, name: LimitName, amount: number, subject: string): void {
  if (amount <= limits[name]) return;
  const size = `${formatCount(amount)}${name.endsWith('Bytes') ? ' bytes' : ''}`;
  throw new ValueError(`${subject} comes to ${size}, over ${nameLimit(limits, name)}`, 'limit');
}
