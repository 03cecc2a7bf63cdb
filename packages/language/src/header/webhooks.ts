import { ENV_NAME } from '../keys/common.ts';
import { SIGNAL, WEBHOOK, type WEBHOOK_SCHEMES } from '../keys/triggers.ts';
import type { Fields } from '../source/fields.ts';
import type { Node } from '../source/tree.ts';
import {
  BATCH_INPUTS,
  type InputMap,
  type InputTemplate,
  readFacts,
  readInputMap,
  toDottedPath,
  writtenOf,
} from './input-map.ts';
import { type Readables, readShaping, type Shaping } from './shaping.ts';
import { readWorkflowNames, type WorkflowNames } from './workflow-names.ts';

export type WebhookScheme = (typeof WEBHOOK_SCHEMES)[number];

/** Its paths lead into `{body, headers}`. */
export interface Webhook extends Shaping {
  /** The environment variable with the key that signs its deliveries. */
  readonly secret: string;
  readonly scheme?: WebhookScheme;
  readonly dedupe?: InputTemplate;
  readonly inputMap: InputMap;
  readonly signal?: {
    readonly run: InputTemplate;
    readonly name: InputTemplate;
    /** Without them, it reaches only the runs of its own workflow. With `starts`, they are one name. */
    readonly workflows?: WorkflowNames;
    readonly starts?: true;
  };
}

const REFERENCE = /\$\{([^${}]+)\}/;
const ROOTED = /^(body$|body\.|headers\.)/;

function toPath(written: string): string {
  const path = toDottedPath(written);
  return path.startsWith('headers.') ? path.toLowerCase() : path;
}

function readTemplate({ diagnostics }: Fields, node: Node): InputTemplate {
  const parts = writtenOf(node)
    .split(REFERENCE)
    .map((piece, at) => (at % 2 === 0 ? piece : { path: toPath(piece.replace(/^\s*trigger\./, '')) }));
  const isSound = (part: InputTemplate[number]): boolean =>
    typeof part === 'string' ? !part.includes('${') : ROOTED.test(part.path) && !/[\s()|?]/.test(part.path);
  if (!parts.every(isSound))
    diagnostics.error(node.offset, 'a webhook reads only ${body.PATH} and ${headers.NAME}, and takes no expression');
  return parts.filter((part) => part !== '');
}

function readText(fields: Fields, key: string): InputTemplate | undefined {
  return fields.text(key) === undefined ? undefined : readTemplate(fields, fields.node(key) as Node);
}

const READABLES: Readables = {
  variables: ['body', 'headers', 'trigger'],
  hint: 'read a field as in ${body.id}, and a header in lower case as in ${headers["x-shop"]}',
  pathOf: (written) => (ROOTED.test(toPath(written)) ? toPath(written) : `body.${toPath(written)}`),
};

function readSignal(owner: Fields, hasSteps: boolean): Webhook['signal'] {
  const signal = owner.map('signal')?.only(SIGNAL);
  if (!signal) return undefined;
  if (!hasSteps && !signal.has('workflow'))
    signal.diagnostics.error(
      signal.offset,
      'in a file without steps, "signal" needs the "workflow" whose runs it reaches',
    );
  const [workflows, starts] = [readWorkflowNames(signal), signal.boolean('start') || undefined];
  if (starts && workflows && (workflows.names.length !== 1 || workflows.patterns.length > 0))
    signal.errorAtValue('workflow', 'with "start", "workflow" must be one name');
  return {
    run: readText(signal, 'run') ?? [],
    name: readText(signal, 'name') ?? [],
    workflows,
    starts,
  };
}

/** `isShared`: the entry is another kind of trigger as well, to which an `input_map` beside `webhook` belongs. */
export function readWebhook(root: Fields, entry: Fields, isShared: boolean): Webhook | undefined {
  const { diagnostics } = entry;
  const inner = entry.map('webhook')?.only(WEBHOOK);
  if (!inner) return undefined;
  const ownerOf = (key: string): Fields => {
    if (inner.has(key) && entry.has(key)) entry.errorAtKey(key, `"${key}" is both inside "webhook" and beside it`);
    return inner.has(key) ? inner : entry;
  };
  const dedupe = readText(ownerOf('dedupe'), 'dedupe');
  if (dedupe?.every((part) => typeof part === 'string'))
    diagnostics.error(inner.offset, '"dedupe" is the same for every delivery', 'read a field, as in ${body.id}');
  const secret = inner.textThat('secret', 'the name of an environment variable', (name) => ENV_NAME.test(name));
  const shaping = readShaping(ownerOf, READABLES);
  const [signal, kind] = [readSignal(ownerOf('signal'), root.has('steps')), shaping.gather?.kind];
  if (signal && kind) diagnostics.error(inner.offset, `"${kind}" starts runs, so it cannot go with "signal"`);
  const readValue = (node: Node): InputTemplate =>
    kind === 'batch' ? readFacts(entry, node, ['kind', ...BATCH_INPUTS]) : readTemplate(entry, node);
  return {
    secret: secret ?? '',
    scheme: WEBHOOK.read(inner, 'scheme'),
    ...shaping,
    dedupe,
    inputMap: readInputMap(isShared ? inner : ownerOf('input_map'), readValue),
    signal,
  };
}

const isFiltered = ({ when = [], condition }: Webhook): boolean => when.length > 0 || condition !== undefined;

/** Whether `earlier` leaves `later` no delivery of its own. */
export function shadows(earlier: Webhook, later: Webhook): boolean {
  if (isFiltered(earlier)) return false;
  return earlier.secret === later.secret || (!earlier.signal && !later.signal && !isFiltered(later));
}
