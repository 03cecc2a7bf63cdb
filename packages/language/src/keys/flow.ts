import { BACKOFF, DESCRIPTION, GATES, SHELL, TASK } from './common.ts';
import { HEADER } from './header.ts';
import {
  anything,
  boolean,
  choose,
  duration,
  either,
  expression,
  having,
  integer,
  listOf,
  mapOf,
  named,
  oneOf,
  shapeOf,
  text,
} from './shapes.ts';
import { type Key, type Keys, Table } from './table.ts';

const steps = named('steps');
const variable = shapeOf({ type: 'string' });
const condition = either(boolean, expression);
const attempts = integer(1, 1_000_000);

export const RETRY = new Table({
  attempts: [attempts, 'Tries, the first included. Default: 3'],
  delay: [duration, 'The wait before the second try. Default: 1s'],
  backoff: [BACKOFF, 'How the wait grows. Default: exponential'],
  maxDelay: [duration, 'The longest wait. Default: 1h'],
  when: [condition, 'Tries again only if this is true. It reads the failure as error'],
});

const ITERATION = {
  in: [either(listOf(anything), expression), 'A list, or an expression that gives a list or rows'],
  as: [variable, 'The variable for each element'],
  index: [variable, "A variable for the element's position, from 0"],
} as const;

export const LOOP = new Table({ ...ITERATION, steps: [steps, 'What runs for each element'] }, ['in', 'as', 'steps']);

const FORK = {
  branches: [listOf(steps), 'Maps of steps, each of which is a branch; in place of in, as and steps'],
  shared: [listOf(variable), 'The outer variables that branches may change'],
  concurrencyLimit: [
    either(integer(1, 1_000_000_000), expression),
    'Branches at once, across all workers. Default: 20',
  ],
  onError: [
    oneOf(['stop', 'continue', 'ignore']),
    'stop (default) cancels the other branches and raises; continue gives each its turn, then raises; ignore goes on',
  ],
  result: [variable, 'A variable for what each branch gives, in input order'],
  yield: [anything, 'What a branch gives, computed at its end. Default: the result of its last call or inner parallel'],
} as const;

export const BRANCHES = new Table(FORK);

export const PERCENTAGE = /^(100|\d{1,2}(\.\d{1,6})?) ?%$/;

export const FAN_OUT = new Table(
  {
    ...ITERATION,
    key: [text, "The item's name in the ledger. Default: its index"],
    onDuplicate: [
      oneOf(['error', 'skip']),
      'What becomes of items that have the key of an earlier one. Default: error',
    ],
    tolerate: [
      either(integer(0, 1_000_000_000), shapeOf({ type: 'string', pattern: PERCENTAGE.source })),
      'How many items may die, such as 10 or 1%. With more, the fan-out stops and fails',
    ],
    steps: [steps, 'What runs for each item'],
    ...FORK,
  },
  ['in', 'as', 'steps'],
);

export const BATCH = new Table(
  {
    of: [anything, 'What an item adds to the batch'],
    as: [variable, 'The variable, in args and take, for the list of what the items have added'],
    size: [integer(1, 10_000), 'The most items in one call'],
    within: [duration, 'How long the first item waits for the batch to fill. Default: 5s'],
    split: [
      boolean,
      'Whether a batch that fails is halved until the bad items fail alone. Default: only for sql.query',
    ],
    take: [anything, "An item's part of the result. It reads the step's result, as and index"],
    index: [variable, "The variable, in take, for the item's position in the batch, from 0"],
  },
  ['of', 'as', 'size'],
);

export const PAGES = new Table(
  {
    rows: [expression, "The page's list, such as ${body.data}. It reads body, headers, links and page"],
    cursor: [expression, "The next page's cursor, which args reads as page.cursor. An empty one ends the pages"],
    link: [expression, "The next page's URL, such as ${body.next}, or ${links.next} for the Link header"],
    more: [
      expression,
      'Whether another page follows. Default: while there is a cursor or a link, or else until a page is empty',
    ],
  },
  ['rows'],
);

export const POLICY = new Table({
  retry: [
    either(attempts, RETRY),
    'Tries again after a failure: a number of attempts, or {attempts, delay, backoff, maxDelay, when}',
  ],
  timeout: [duration, 'How long each attempt may take, such as 30s'],
  throttle: GATES.keys.throttle,
});

const SILENCE: Key = [
  duration,
  'How long your own action may go without reporting progress before its attempt times out',
];

export const TOOL_APPROVAL = new Table({
  message: [text, 'What to ask. The arguments are shown after it'],
  approvers: [either(listOf(text), text), 'Who may decide. Default: anyone with the role run'],
  allowSelf: [condition, 'Whether whoever started the run may decide. Default: false with approvers, else true'],
  timeout: [text, 'Fails the step if nobody decides in this time'],
});

export const TOOL = new Table({
  call: [named('action'), 'The action that the tool calls'],
  workflow: [text, 'The workflow that the tool runs as a child; in place of call'],
  description: [text, "Tells the model what the tool does. Default: the workflow's, or that of the action's schema"],
  parameters: [
    mapOf(named('schema')),
    "What the model gives, written like a workflow's args. Default: the workflow's args, or the action's schema",
  ],
  args: [
    mapOf(anything),
    "Arguments that the model cannot change. The model's own are added, unless these read them as ${input.NAME}",
  ],
  yield: [anything, "What the model is told. It reads the tool's result as output. Default: all of it"],
  approval: [either(boolean, TOOL_APPROVAL), 'Asks a person before each call, and shows its arguments'],
  onError: [
    oneOf(['stop', 'tell']),
    'stop (default) fails the step; tell gives the model the error, unless the call may have had its effect',
  ],
  ...POLICY.keys,
  lock: GATES.keys.lock,
  silence: SILENCE,
  ...TASK.keys,
});

const RESULT: Key = [variable, 'The variable for what the step gives'];

/** Each kind of step: the key that names it, and the keys that may stand beside that one. */
const KINDS = {
  assign: { key: [mapOf(anything), 'Sets variables, from top to bottom'] },
  call: {
    key: [named('action'), 'Calls an action: a built-in one, or FILE.NAME for a function in actions/FILE.mjs'],
    beside: {
      args: [either(mapOf(anything), expression), "The action's arguments"],
      result: RESULT,
      silence: SILENCE,
      batch: [BATCH, 'Gathers the items of a fan-out that reach this step into one call'],
      pages: [PAGES, 'Fetches every page of an HTTP API, and gives their rows'],
      tools: [mapOf(named('tool')), 'The actions and workflows that the model of agent.run may call, by name'],
      ...TASK.keys,
    },
  },
  run: {
    key: [text, 'Runs a shell command. It is not a template: values arrive through env'],
    beside: { result: RESULT, ...SHELL.keys },
  },
  switch: { key: [listOf(named('case')), 'Runs the first case whose condition is true'] },
  for: { key: [LOOP, 'Runs steps for each element of a list, in turn'] },
  parallel: {
    key: [choose(having('branches'), BRANCHES, FAN_OUT), 'Runs branches at once, or steps for each item of a list'],
  },
  try: {
    key: [named('step'), "Runs one step's keys, or steps, with except and finally beside it"],
    beside: {
      except: [named('except'), 'Runs if try fails, and catches the failure'],
      finally: [named('step'), 'Runs however try is left, also by a timeout or a cancel'],
    },
  },
  steps: { key: [steps, 'Named steps, which run from top to bottom'] },
  raise: { key: [anything, 'Fails, with text or with a map such as {code, message}'] },
  return: { key: [anything, 'Ends the run with this output'] },
} satisfies Record<string, { key: Key; beside?: Keys }>;

export type StepKind = keyof typeof KINDS;
export const STEP_KINDS = Object.keys(KINDS) as StepKind[];

export function keysBeside(kind: StepKind): Keys {
  const entry: { key: Key; beside?: Keys } = KINDS[kind];
  return entry.beside ?? {};
}

/** What a step of any kind can have. */
export const ANY_STEP = new Table({
  next: [text, 'The step that follows, or end, break or continue'],
  stage: [text, "The stage that an item is at in the ledger. Default: the step's name"],
  ...POLICY.keys,
  lock: GATES.keys.lock,
  description: DESCRIPTION,
});

export const STEP = new Table<Keys>(
  Object.assign({}, ...STEP_KINDS.map((kind) => ({ [kind]: KINDS[kind].key, ...keysBeside(kind) })), ANY_STEP.keys),
);

export const CASE = new Table({ condition: [condition, 'The case is taken if this is true'], ...STEP.keys }, [
  'condition',
]);
export const EXCEPT = new Table({
  as: [variable, 'The variable for the failure: {code, message, step}'],
  ...STEP.keys,
});

const ARGS: Key = [mapOf(named('schema')), 'The inputs, which are read as ${args.NAME}'];

export const META = new Table({ description: DESCRIPTION, args: ARGS });

export const FLOW_FILE = new Table({
  ...HEADER.keys,
  meta: [META, 'Another place for description and args'],
  args: ARGS,
  output: [named('schema'), 'The schema of what the run returns'],
  signals: [mapOf(named('schema')), 'The signals that a run takes, each with the schema of its payload'],
  steps: KINDS.steps.key,
});
