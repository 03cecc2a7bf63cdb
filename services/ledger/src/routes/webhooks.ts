import { createHash } from 'node:crypto';
import { type Definition, fillTemplate, lookUp, mapInputs, matchesPattern } from '@stepwell/engine';
import { encode, TooManyContainers, type Value, ValueError, type ValueMap } from '@stepwell/expressions';
import type { InputTemplate, Webhook } from '@stepwell/language';
import { Refusal } from '@stepwell/machine';
import { z } from 'zod';
import type { Admitted } from '../auth.ts';
import { inputsOfForm, inputsOfList } from '../delivery-inputs.ts';
import { badRequest, Problem } from '../problem.ts';
import { Answer, type Request, type Route, route } from '../route.ts';
import * as schema from '../schemas.ts';
import { SCHEMES } from '../signatures.ts';
import { published, startRun } from '../starting.ts';

/** No template can copy these into a run. */
const CREDENTIALS = ['authorization', 'proxy-authorization', 'cookie'];

interface Delivery {
  readonly request: Request;
  readonly definition: Definition;
  readonly webhook: Webhook;
  readonly body: ValueMap | Value[];
  readonly facts: ValueMap;
  /** The same for a repeat of it. */
  readonly key: string | undefined;
}

const asText = (value: Value | undefined): string | undefined =>
  value === undefined || value === null || value === '' ? undefined : typeof value === 'string' ? value : encode(value);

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

function inputsOf({ request, definition: { program }, webhook: { inputMap }, body, facts }: Delivery): ValueMap {
  const offered = request.isForm && body instanceof Map ? inputsOfForm(program, body) : body;
  if (inputMap.length > 0) {
    const mapped = mapInputs(program, inputMap, facts, offered, request.workspace.settings.limits);
    return request.isForm ? inputsOfForm(program, mapped) : mapped;
  }
  if (Array.isArray(offered)) return inputsOfList(program, offered);
  const declared = program.inputs.map(({ name }) => name);
  // A sender's payload has many more fields than a workflow declares.
  return new Map([...offered].filter(([name]) => declared.length === 0 || declared.includes(name)));
}

async function start(delivery: Delivery): Promise<Answer> {
  const { request, definition, body, key } = delivery;
  const inputs = inputsOf(delivery);
  const ref = lookUp(body, 'ref');
  const { run, isNew } = await startRun({ ...request, idempotencyKey: key ?? request.idempotencyKey }, definition, {
    inputs,
    ref: typeof ref === 'string' ? ref : undefined,
    // Senders change a payload between tries, so the key alone tells a repeat.
    fingerprint: key,
  });
  return new Answer(isNew ? 201 : 200, JSON.stringify({ id: run.id }));
}

/** A sender tries again after any refusal, so only what may yet succeed is refused. */
async function signal(delivery: Delivery, target: NonNullable<Webhook['signal']>): Promise<object> {
  const { request, definition, webhook, body, facts, key } = delivery;
  const { client, workspace } = request;
  const [id, name] = [textOf(target.run, facts), textOf(target.name, facts)];
  if (id === undefined || name === undefined) return { id: null, ignored: 'It names no run, or no signal.' };
  const { workflows = { names: [definition.program.name], patterns: [] } } = target;
  const run = await client.find(id);
  if (!run || !(workflows.names.includes(run.workflow) || matchesPattern(workflows, run.workflow)))
    throw new Problem(
      404,
      'not_found',
      'That run does not exist, or is of a workflow that this webhook may not signal.',
    );

  const mapped = webhook.inputMap.map(
    ([field, template]) => [field, fillTemplate(template, facts, workspace.settings.limits) ?? null] as const,
  );
  const asker = { ...request.asker, id: key ?? request.asker.id };
  try {
    // A sender's repeat is told by its id, and its body may have changed meanwhile.
    await client.signal(id, asker, name, encode(mapped.length > 0 ? new Map(mapped) : body), { mayDiffer: true });
    return { id };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await client.noteLateSignal(id, asker, name);
    return { id, ignored: error.message };
  }
}

export const WEBHOOK_ROUTE: Route = route({
  method: 'POST',
  url: '/hooks/:name',
  summary:
    'Start or signal a run from a webhook. A GitHub, Stripe or Standard Webhooks signature may stand for a token',
  role: 'run',
  isWebhook: true,
  params: schema.ofWorkflow,
  body: schema.anyJson,
  answers: {
    201: z.object({ id: z.string() }),
    200: z
      .object({ id: z.string().nullable(), ignored: z.string().optional() })
      .describe('A signal, a repeated delivery, a ping, or a delivery that is ignored'),
  },
  async handle(request) {
    const { body, headers, params, signed } = request;
    const definition = signed?.definition ?? (await published(request, params.name));
    const open: readonly Admitted[] =
      signed?.webhooks ?? (definition.program.webhooks ?? []).map((webhook) => ({ webhook }));
    if (open.length === 0) throw new Problem(404, 'not_callable', `${params.name} has no webhook trigger.`);
    const folder = await request.client.layers.inactiveFolderOf(params.name);
    if (folder)
      throw new Problem(404, 'not_callable', `${params.name} is in the folder ${folder}, which is not active.`);
    if (!(body instanceof Map || Array.isArray(body)))
      throw badRequest([{ field: 'body', detail: 'must be a JSON object, a JSON list or a form' }]);
    if (headers['x-github-event'] === 'ping') return { id: null };

    const shown = Object.entries(headers).filter(([name]) => !CREDENTIALS.includes(name));
    const facts: ValueMap = new Map(
      Object.entries({ body, headers: new Map(shown.map(([name, value]) => [name, String(value)])) }),
    );
    const chosen = open.find(({ webhook }) =>
      webhook.when.every(([path, values]) => values.includes(asText(lookUp(facts, path)) ?? '')),
    );
    if (!chosen) return { id: null, ignored: 'It matches no "when".' };
    const { webhook } = chosen;
    const delivery = { request, definition, webhook, body, facts, key: keyOf(params.name, chosen, facts) };
    return (webhook.signal ? signal(delivery, webhook.signal) : start(delivery)).catch((error) => {
      if (error instanceof TooManyContainers) throw error;
      throw error instanceof ValueError ? badRequest([{ field: 'body', detail: error.message }]) : error;
    });
  },
});
