import { createHash } from 'node:crypto';
import {
  asText,
  type Definition,
  fillTemplate,
  lookUp,
  mapInputs,
  matchesPattern,
  passes,
  reaches,
  whyStopped,
} from '@stepwell/engine';
import { encode, TooManyContainers, type Value, ValueError, type ValueMap } from '@stepwell/expressions';
import type { InputTemplate, Webhook, WebhookScheme } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import { findInactiveLayer } from '@stepwell/store';
import { SENDER } from '../access/callers.ts';
import type { Context } from '../context.ts';
import { decide, sendSignal } from '../decisions/decide.ts';
import { badRequest, NotFound, Problem } from '../errors.ts';
import { findRun } from '../runs/find.ts';
import { signalOrStart } from '../starts/signal.ts';
import { startRun } from '../starts/start.ts';
import { findWorkflow, lookUpWorkflow } from '../workflows/catalog.ts';
import { readDeliveryBody } from './delivery-body.ts';
import { inputsOfForm, inputsOfList } from './delivery-inputs.ts';
import { gatherDelivery } from './gathering.ts';
import { SCHEMES, schemeOf } from './signatures.ts';

/** No template can copy these into a run. */
const CREDENTIALS = ['authorization', 'proxy-authorization', 'cookie'];

/** A webhook that a delivery may use. It has no scheme where a token admitted the delivery. */
interface Admitted {
  readonly webhook: Webhook;
  readonly scheme?: WebhookScheme;
}

type Receipt = { id: string | null; ignored?: string };

export interface Delivery {
  readonly context: Context;
  /** The body was a form, whose fields are all text. */
  readonly isForm: boolean;
  readonly definition: Definition;
  readonly webhook: Webhook;
  readonly body: ValueMap | Value[];
  readonly facts: ValueMap;
  /** The same for a repeat of it. */
  readonly key: string | undefined;
}

/** Undefined where the delivery lacks any part of it. */
function textOf(template: InputTemplate, facts: ValueMap): string | undefined {
  const parts = template.map((part) => (typeof part === 'string' ? part : asText(lookUp(facts, part.path))));
  return parts.includes(undefined) ? undefined : parts.join('');
}

function keyOf(workflow: string, { webhook, scheme }: Admitted, facts: ValueMap): string | undefined {
  const text = textOf(webhook.dedupe ?? SCHEMES[scheme ?? 'github'].deliveryId, facts);
  if (text !== undefined)
    return createHash('sha256')
      .update(encode(['webhook', workflow, text]))
      .digest('hex');
  if (webhook.dedupe) throw badRequest([{ field: 'body', detail: 'lacks what the webhook\'s "dedupe" reads' }]);
  return undefined;
}

function inputsOf({
  context,
  isForm,
  definition: { program },
  webhook: { inputMap },
  body,
  facts,
}: Delivery): ValueMap {
  const offered = isForm && body instanceof Map ? inputsOfForm(program, body) : body;
  if (inputMap.length > 0) {
    const mapped = mapInputs(program, inputMap, facts, offered, context.engine.limits);
    return isForm ? inputsOfForm(program, mapped) : mapped;
  }
  if (Array.isArray(offered)) return inputsOfList(program, offered);
  const declared = program.inputs.map(({ name }) => name);
  // A sender's payload has many more fields than a workflow declares.
  return new Map([...offered].filter(([name]) => declared.length === 0 || declared.includes(name)));
}

function refOf({ body }: Delivery): string | undefined {
  const ref = lookUp(body, 'ref');
  return typeof ref === 'string' ? ref : undefined;
}

async function start(delivery: Delivery): Promise<Receipt> {
  const { context, definition, webhook, key } = delivery;
  const { name, isDeprecated } = definition.program;
  if (isDeprecated) throw new Problem('not_callable', `${name} is deprecated, so no trigger starts it.`);
  if (webhook.gather) {
    const data = webhook.gather.kind === 'batch' ? delivery.body : inputsOf(delivery);
    if (await gatherDelivery(delivery, webhook.gather, data, refOf(delivery))) context.reply.status = 202;
    return { id: null };
  }
  const { run, isNew } = await startRun({ ...context, idempotencyKey: key ?? context.idempotencyKey }, definition, {
    inputs: inputsOf(delivery),
    ref: refOf(delivery),
    // Senders change a payload between tries, so the key alone tells a repeat.
    fingerprint: key,
  });
  if (isNew) context.reply.status = 201;
  return { id: run.id };
}

/** The run gets those of the inputs that it declares, because `input_map` makes the payload too. */
async function startBySignal(
  delivery: Delivery,
  workflow: string,
  signal: { id: string; name: string; payloadJson: string },
): Promise<Receipt> {
  const { context } = delivery;
  const definition = await findWorkflow(context, workflow);
  const { program } = definition;
  const isTaken = ([name]: [string, Value]): boolean =>
    program.inputs.length === 0 || program.inputs.some((input) => input.name === name);
  const { id, isNew } = await signalOrStart(context, definition, {
    ...signal,
    inputs: new Map([...inputsOf({ ...delivery, definition })].filter(isTaken)),
    ref: refOf(delivery),
    mayDiffer: true,
    whyNoStart:
      (await whyStopped(context.engine.db, delivery.definition.program.name, delivery.definition.program)) ??
      (await whyStopped(context.engine.db, workflow, program)),
  });
  if (isNew) context.reply.status = 201;
  return { id };
}

/** A sender tries again after any refusal, so only what may yet succeed is refused. */
async function signal(delivery: Delivery, target: NonNullable<Webhook['signal']>): Promise<Receipt> {
  const { context, definition, webhook, body, facts, key } = delivery;
  const { engine } = context;
  const [id, name] = [textOf(target.run, facts), textOf(target.name, facts)];
  if (id === undefined || name === undefined) return { id: null, ignored: 'It names no run, or no signal.' };
  const { workflows = { names: [definition.program.name], patterns: [] } } = target;
  const mapped = webhook.inputMap.map(
    ([field, template]) => [field, fillTemplate(template, facts, engine.limits) ?? null] as const,
  );
  const payloadJson = encode(mapped.length > 0 ? new Map(mapped) : body);
  const asker = { ...context.asker, id: key ?? context.asker.id };
  if (target.starts)
    return startBySignal({ ...delivery, context: { ...context, asker } }, workflows.names[0] as string, {
      id,
      name,
      payloadJson,
    });

  const run = await findRun(engine, id);
  const isListed = run && (workflows.names.includes(run.workflow) || matchesPattern(workflows, run.workflow));
  if (!isListed || !reaches(context.scope, run.workflow))
    throw new NotFound('That run does not exist, or is of a workflow that this webhook may not signal.');
  try {
    // A sender's repeat is told by its id, and its body may have changed meanwhile.
    await sendSignal(engine, run, asker, name, payloadJson, { mayDiffer: true });
    return { id };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Nobody reads the answer that the sender gets, so the run keeps a record that the signal came too late.
    await decide(engine, run, asker, 'late signal', { name }, async () => {});
    return { id, ignored: error.message };
  }
}

/** The workflow, and those of its webhooks that this caller may use. */
async function admit(context: Context, workflow: string, bytes: Buffer): Promise<[Definition, Admitted[]]> {
  if (context.caller !== SENDER) {
    const definition = await findWorkflow(context, workflow);
    return [definition, (definition.program.webhooks ?? []).map((webhook) => ({ webhook }))];
  }
  const definition = await lookUpWorkflow(context, workflow);
  const signed = (definition?.program.webhooks ?? [])
    .map((webhook) => ({ webhook, scheme: schemeOf(webhook, context.headers, bytes) }))
    .filter(({ scheme }) => scheme);
  if (definition && signed.length > 0) return [definition, signed];
  // Every failure gets one answer, so that a stranger learns nothing of the workflows.
  throw new Problem(
    'signature_invalid',
    'The signature does not match or is over five minutes old, or this is no workflow with a webhook whose secret is set.',
  );
}

function factsOf({ headers }: Context, body: Value, { gather }: Webhook): ValueMap {
  const hidden = gather ? [...CREDENTIALS, ...Object.values(SCHEMES).map(({ header }) => header)] : CREDENTIALS;
  const shown = Object.entries(headers).filter(([name]) => !hidden.includes(name));
  return new Map(Object.entries({ body, headers: new Map(shown.map(([name, value]) => [name, String(value)])) }));
}

/** Gives the delivery to the first webhook whose `when` it matches. */
async function route(
  received: Omit<Delivery, 'webhook' | 'facts' | 'key'>,
  open: readonly Admitted[],
): Promise<Receipt> {
  const { context, definition, body } = received;
  for (const admitted of open) {
    const { webhook } = admitted;
    const facts = factsOf(context, body, webhook);
    if (!passes(webhook, facts, { limits: context.engine.limits, now: Date.now() })) continue;
    const delivery = { ...received, webhook, facts, key: keyOf(definition.program.name, admitted, facts) };
    return webhook.signal ? signal(delivery, webhook.signal) : start(delivery);
  }
  return { id: null, ignored: 'It matches no "when".' };
}

export async function deliver(context: Context, workflow: string, bytes: Buffer): Promise<Receipt> {
  const { engine, headers } = context;
  const [definition, open] = await admit(context, workflow, bytes);
  const { body, isForm } = readDeliveryBody(bytes, headers['content-type']);
  if (open.length === 0) throw new Problem('not_callable', `${workflow} has no webhook trigger.`);
  const folder = await findInactiveLayer(engine.db, workflow);
  if (folder) throw new Problem('not_callable', `${workflow} is in the folder ${folder}, which is not active.`);
  if (!(body instanceof Map || Array.isArray(body)))
    throw badRequest([{ field: 'body', detail: 'must be a JSON object, a JSON list or a form' }]);
  if (headers['x-github-event'] === 'ping') return { id: null };

  return route({ context, definition, body, isForm }, open).catch((error) => {
    if (error instanceof TooManyContainers) throw error;
    throw error instanceof ValueError ? badRequest([{ field: 'body', detail: error.message }]) : error;
  });
}
