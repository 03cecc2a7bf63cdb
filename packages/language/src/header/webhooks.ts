import { ENV_NAME } from '../keys/common.ts';
import { SIGNAL, WEBHOOK, type WEBHOOK_SCHEMES } from '../keys/triggers.ts';
import type { Fields } from '../source/fields.ts';
import type { Node } from '../source/tree.ts';
import { type InputMap, type InputTemplate, readInputMap, writtenOf } from './input-map.ts';
import { readSeveral, readWorkflowNames, type WorkflowNames } from './workflow-names.ts';

export type WebhookScheme = (typeof WEBHOOK_SCHEMES)[number];

/** Its paths lead into `{body, headers}`. */
export interface Webhook {
  /** The environment variable with the key that signs its deliveries. */
  readonly secret: string;
  readonly scheme?: WebhookScheme;
  /** Each path must have one of its values. */
  readonly when: readonly (readonly [path: string, values: readonly string[]])[];
  readonly dedupe?: InputTemplate;
  readonly inputMap: InputMap;
  /** Without `workflows`, it reaches only the runs of its own workflow. */
  readonly signal?: { readonly run: InputTemplate; readonly name: InputTemplate; readonly workflows?: WorkflowNames };
}

const REFERENCE = /\$\{([^${}]+)\}/;
const ROOTED = /^(body$|body\.|headers\.)/;

/** `a[0]` and `a["b"]` are `a.0` and `a.b`. */
function toPath(written: string): string {
  const path = written
    .trim()
    .replace(/\[["']?([^[\]"']+)["']?\]/g, '.$1')
    .replace(/^\./, '');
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

function readWhen(when: Fields | undefined): Webhook['when'] {
  if (!when) return [];
  return Array.from(when.entries.keys(), (key) => {
    const path = toPath(key);
    return [ROOTED.test(path) ? path : `body.${path}`, readSeveral(when, key, 'text', (written) => written) ?? []];
  });
}

function readSignal(owner: Fields, hasSteps: boolean): Webhook['signal'] {
  const signal = owner.map('signal')?.only(SIGNAL);
  if (!signal) return undefined;
  if (!hasSteps && !signal.has('workflow'))
    signal.diagnostics.error(
      signal.offset,
      'in a file without steps, "signal" needs the "workflow" whose runs it reaches',
    );
  return {
    run: readText(signal, 'run') ?? [],
    name: readText(signal, 'name') ?? [],
    workflows: readWorkflowNames(signal),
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
  return {
    secret: secret ?? '',
    scheme: WEBHOOK.read(inner, 'scheme'),
    when: readWhen(ownerOf('when').map('when')),
    dedupe,
    inputMap: readInputMap(isShared ? inner : ownerOf('input_map'), (node) => readTemplate(entry, node)),
    signal: readSignal(ownerOf('signal'), root.has('steps')),
  };
}

/** Whether `earlier` leaves `later` no delivery of its own. */
export function shadows(earlier: Webhook, later: Webhook): boolean {
  if (earlier.when.length > 0) return false;
  return earlier.secret === later.secret || (!earlier.signal && !later.signal && later.when.length === 0);
}
