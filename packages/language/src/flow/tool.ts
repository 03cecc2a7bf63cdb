// One entry of `tools`: what the model is offered, and the steps that run when it asks for that.
import { type Expression, literal, suggest } from '@stepwell/expressions';
import { apply, assign, code, entryOf, joined, listOf, mapOf, renamed, textsOf, variable } from '../build.ts';
import { readLock } from '../gates.ts';
import { TOOL, TOOL_APPROVAL } from '../keys/flow.ts';
import {
  type AgentTool,
  APPROVE_ACTION,
  CHILD_ACTION,
  type Input,
  type Instruction,
  type Path,
  type Step,
} from '../program.ts';
import { holdsFile } from '../schemas/schema.ts';
import { readTask } from '../shell.ts';
import { Fields } from '../source/fields.ts';
import { type Entry, isConstant } from '../source/tree.ts';
import { reads, splitLate } from './approved.ts';
import { checkArguments, readCall } from './call.ts';
import { checkChild } from './child.ts';
import { EFFECT_NAMES, readValue, type Site } from './context.ts';
import { readArgs } from './interface.ts';
import { partsOf } from './needs.ts';
import { applyPolicy, keyReader, readPolicy } from './policy.ts';

type Call = Extract<Instruction, { kind: 'call' }>;
type Entries = Extract<Expression, { kind: 'map' }>['entries'];

/** What a tool's steps need of the loop around them. */
export interface Conversation {
  readonly parent: Path;
  /** Tells this call from the conversation's others. */
  readonly id: Expression;
  /** The model's arguments, which its call has checked. */
  readonly input: Expression;
  /** The variable for a tool's result or its failure. */
  readonly outcome: string;
  /** Notes what the model will be told. */
  answer(entry: { readonly result: Expression } | { readonly error: Expression }): Instruction;
}

/** The rule of the chat completions API. */
const TOOL_NAME = /^[\w-]{1,64}$/;

/** Beside a failure that is in doubt, the model is never told of these: the call was cut off, or only a person can mend the cause. */
const UNTOLD_CODES = [
  ...['cancelled', 'host_lost', 'deadlock', 'dead_letter', 'internal', 'expression', 'secret_in_file'],
  ...['missing_secret', 'oauth2', 'unknown_action', 'unknown_workflow'],
  // It does not say whether one of the items is in doubt.
  'items_failed',
];

// An error with a `run` is that of a child which has begun.
const IS_REFUSED = "error.code === 'invalid_arguments' && error.run === null && !error.isInDoubt";
const IS_SURE = '!list.contains(untold, error.code) && !error.isInDoubt';
const IS_NOT_APPROVED = "error.code === 'rejected' || error.code === 'too_long'";

/** Gives the tool, the path of the first of its steps, and the variables that they leave behind. */
export function compileTool(
  site: Site,
  name: string,
  entry: Entry,
  conversation: Conversation,
): { tool: AgentTool; first: Path; variables: string[] } {
  const { diagnostics, steps } = site.file;
  if (!TOOL_NAME.test(name))
    diagnostics.error(entry.keyOffset, `a tool's name has 1 to 64 letters, digits, "_" and "-"`);
  const fields = new Fields(diagnostics, entry.node, `the tool "${name}"`).only(TOOL);
  const path = `${site.path}/tools/${name}`;
  const { call, written, isMapped, ...offer } = readOffer(site, fields);

  const { outcome } = conversation;
  // Each tool has its own, so that no replay with another file can hand one tool what was approved for another.
  const approved = `the arguments of ${path}`;
  const withInput = (expression: Expression): Expression => renamed(expression, { input: conversation.input });
  const merged = (base: Expression, entries: Entries): Expression =>
    entries.length === 0 ? base : apply('map.merge', base, withInput({ kind: 'map', entries }));
  const open = isMapped ? mapOf({}) : conversation.input;
  const approval = readApproval(site, fields, name);
  const late = written.filter(([, value]) => reads(value, EFFECT_NAMES));
  const early = merged(
    open,
    written.filter((pair) => !late.includes(pair)),
  );
  const kept = (key: string): Expression => entryOf(variable(approved), key);
  const split = late.length > 0 ? splitLate({ kind: 'map', entries: late }, kept('parts')) : undefined;
  const whole = (rest?: Expression): Expression => (rest ? apply('map.merge', kept('args'), rest) : kept('args'));
  const all = approval ? whole(split?.sent) : merged(open, written);
  // An approval holds for one call, and for one way of putting its parts together.
  const seal = joined(conversation.id, JSON.stringify(split?.sent ?? null));
  const frozen = mapOf({ seal, args: early, parts: withInput(listOf(split?.parts ?? [])) });
  const requires = approval && {
    condition: renamed(code('kept === seal'), { kept: kept('seal'), seal }),
    message: `nobody has approved this call of ${name} as the file now makes it; to ask, replay with --rewind ${path}/arguments`,
  };
  const args = 'workflow' in offer.target ? mapOf({ name: literal(offer.target.workflow), inputs: all }) : all;

  const told = fields.has('yield') ? readValue(site, fields, 'yield', ['input', 'output']) : variable('output');
  const given = [...written, ...(approval ?? [])].map(([, value]) => value);
  checkGiven(site, given, ['input'], offer.parameters);
  if (fields.has('yield')) checkGiven(site, [told], ['input', 'output'], offer.parameters);
  const isTelling = TOOL.read(fields, 'onError') === 'tell';
  const when = code(
    `error.path === called ? (${IS_REFUSED}) || (${isTelling} && ${IS_SURE}) : error.path === asked && (${IS_NOT_APPROVED})`,
  );
  const constants = { called: literal(path), asked: literal(`${path}/approval`), untold: textsOf(UNTOLD_CODES) };

  const common = { name: site.name, stage: site.stage, ...diagnostics.position(entry.keyOffset) };
  const hidden = (label: string, parent: Path, following: Path | null = null) => ({
    ...common,
    path: `${path}/${label}`,
    parent,
    following,
    does: '',
  });
  const [first, body] = [`${path}/guarded`, `${path}/body`];
  const policy = { ...readPolicy(site, fields), lock: readLock(fields, keyReader(site)) };
  const asking = (own: Entries): Step[] => [
    { ...hidden('arguments', body, `${path}/approval`), ...assign({ [approved]: frozen }) },
    {
      ...common,
      path: `${path}/approval`,
      name: `approve ${name}`,
      parent: body,
      following: path,
      kind: 'call',
      action: APPROVE_ACTION,
      args: withInput({ kind: 'map', entries: [...own, [literal('details'), whole(split?.shown)]] }),
      policy: {},
      atMostOnce: false,
    },
  ];
  steps.push(
    {
      ...hidden('guarded', conversation.parent),
      kind: 'try',
      body,
      except: { as: outcome, body: `${path}/failed`, when: renamed(when, constants) },
    },
    { ...hidden('body', first), kind: 'block', first: approval ? `${path}/arguments` : path },
    ...(approval ? asking(approval) : []),
    {
      ...common,
      path,
      name,
      parent: body,
      following: `${path}/answer`,
      ...applyPolicy(site, { ...call, args, requires, result: outcome }, policy),
    },
    { ...hidden('answer', body), ...conversation.answer({ result: withInput(renamed(told, { output: outcome })) }) },
    {
      ...hidden('failed', first),
      ...conversation.answer({
        error: renamed(code('{code: error.code, message: error.message}'), { error: outcome }),
      }),
    },
  );
  return { tool: { name, path, ...offer }, first, variables: approval ? [approved] : [] };
}

/** A tool's `input` and `output` must not pass for the file's own variables, nor `input.X` for a parameter. */
function checkGiven(
  { file, scope }: Site,
  expressions: readonly Expression[],
  names: readonly string[],
  parameters: readonly Input[] | undefined,
): void {
  const offsetOf = (part: Expression): number => file.expressions.variableOffsets.get(part) ?? 0;
  const known = parameters?.map(({ name }) => name);
  for (const part of partsOf(expressions)) {
    if (part.kind === 'variable' && names.includes(part.name)) scope.reserve(part.name, offsetOf(part));
    if (part.kind !== 'access' || part.base.kind !== 'variable' || part.base.name !== 'input') continue;
    const key = part.keys[0]?.key;
    if (!known || key?.kind !== 'literal' || known.includes(String(key.value))) continue;
    const hint = suggest(String(key.value), known) ?? 'list it under "parameters"';
    file.diagnostics.error(offsetOf(part.base), `the tool has no parameter "${key.value}"`, hint);
  }
}

interface Offer extends Omit<AgentTool, 'name' | 'path'> {
  readonly call: Call;
  /** The tool's `args`. */
  readonly written: Entries;
  /** They read `input`, so the model's arguments are not added to them. */
  readonly isMapped: boolean;
}

function readOffer(site: Site, fields: Fields): Offer {
  const { diagnostics, catalog } = site.file;
  if (fields.has('call') && fields.has('workflow'))
    fields.errorAtKey('workflow', 'a tool has either "call" or "workflow"');
  if (!fields.has('call') && !fields.has('workflow'))
    diagnostics.error(fields.offset, `${fields.what} needs "call" or "workflow"`);
  if (fields.text('call') === CHILD_ACTION)
    fields.errorAtValue('call', 'a tool names its workflow', 'write "workflow: NAME"');
  for (const key of ['description', 'workflow']) {
    const node = fields.node(key);
    if (node && !isConstant(node)) fields.errorAtValue(key, `the "${key}" of a tool cannot hold an expression`);
  }
  const keys = [...(fields.map('args')?.entries ?? [])];
  for (const [key, { keyOffset }] of keys)
    if (key.includes('${')) diagnostics.error(keyOffset, `a key of a tool's "args" cannot hold an expression`);

  const declared = fields.has('parameters') ? readArgs(fields.map('parameters')) : undefined;
  const names = (declared ?? []).map(({ name }) => name);
  const workflow = fields.text('workflow');
  const call = workflow === undefined ? readCall(site, fields, ['input'], names) : childCall(site, fields);
  const { action } = call;
  const isMapped = reads(call.args, ['input']);
  const fixed = isMapped ? [] : keys.map(([key]) => key);
  if (isMapped && !declared) fields.errorAtKey('args', '"args" reads input, so the tool needs "parameters"');
  const builtIn = workflow === undefined ? catalog.find(action)?.parameters : undefined;
  // A built-in action can reach any address, file or database, so the model gets only the arguments that the file opens.
  const parameters = declared ?? (builtIn && []);
  const supplied = isMapped ? [] : names;
  if (isMapped) fields.map('args')?.require(...names.filter((name) => builtIn?.get(name)?.required));

  const child = catalog.children?.programs.get(workflow ?? '');
  const taken = builtIn
    ? [...builtIn.keys()]
    : child?.inputs.length && !child.hasLooseInputs
      ? child.inputs.map(({ name }) => name)
      : undefined;
  checkParameters(fields, declared ?? [], fixed, isMapped ? undefined : taken);
  const isSupplied = (input: Input): boolean =>
    declared ? supplied.includes(input.name) : !holdsFile(input) && !child?.maskedInputs?.includes(input.name);
  if (workflow !== undefined && catalog.children)
    checkChild(fields, { name: 'workflow', inputs: 'args' }, catalog.children, isSupplied);

  return {
    target: workflow === undefined ? { action } : { workflow },
    description: fields.text('description'),
    parameters,
    fixed,
    call,
    written: call.args.kind === 'map' ? call.args.entries : [],
    isMapped,
  };
}

/** Its `args` are the child's inputs. */
function childCall(site: Site, fields: Fields): Call {
  if (fields.has('silence')) fields.errorAtKey('silence', 'a workflow reports no progress', 'use "timeout"');
  const args = readValue(site, fields, 'args', [...EFFECT_NAMES, 'input']);
  return { kind: 'call', action: CHILD_ACTION, args, policy: {}, ...readTask(fields) };
}

/** `taken` are the target's arguments, where they are known and the parameters go to it as they are. */
function checkParameters(
  fields: Fields,
  parameters: readonly Input[],
  fixed: readonly string[],
  taken?: readonly string[],
): void {
  const written = fields.map('parameters');
  for (const parameter of parameters) {
    const { name } = parameter;
    if (holdsFile(parameter)) written?.errorAtKey(name, 'a model cannot give a file', 'give it in "args"');
    else if (fixed.includes(name)) written?.errorAtKey(name, `"args" fixes "${name}", so the model cannot give it`);
    else if (taken && !taken.includes(name)) {
      const hint = suggest(name, taken) ?? `read it in "args", as \${input.${name}}`;
      written?.errorAtKey(name, `${fields.text('workflow') ?? fields.text('call')} does not take "${name}"`, hint);
    }
  }
}

/** The arguments of the tool's `human.approve`, but for its `details`. */
function readApproval(site: Site, fields: Fields, name: string): Entries | undefined {
  const message = [literal('message'), literal(`The model wants to call ${name} with`)] as const;
  if (fields.node('approval')?.kind !== 'map') return fields.boolean('approval') ? [message] : undefined;
  const approval = fields.map('approval') as Fields;
  const known = site.file.catalog.find(APPROVE_ACTION)?.parameters ?? [];
  checkArguments(approval, new Map([...known].filter(([key]) => TOOL_APPROVAL.names.includes(key))));
  const own = readValue(site, fields, 'approval', ['input']);
  return [...(approval.has('message') ? [] : [message]), ...(own.kind === 'map' ? own.entries : [])];
}
