import { parseTime, type Value, ValueError } from '@stepwell/expressions';
import { parseDurationMs } from '@stepwell/language';
import { z } from 'zod';

// Each `error` completes "must be …".

const map = <Shape extends z.ZodRawShape>(title: string, shape: Shape) =>
  z.strictObject(shape).meta({ title, patternProperties: { '^x-': {} } });

const value = z.unknown() as z.ZodType<Value>;
const text = z.union([z.string(), z.number(), z.boolean()], 'text').transform(String);
const flag = z.boolean('true or false');
const whole = (least: number, most: number, error = `a whole number from ${least} to ${most}`) =>
  z.int(error).min(least, error).max(most, error);
const count = whole(0, Number.MAX_SAFE_INTEGER, 'a whole number');
const positive = whole(1, Number.MAX_SAFE_INTEGER, 'a whole number from 1');
const httpStatus = whole(200, 599);
const SCORE = 'a number from 0 to 1';

function textReadBy(read: (written: string) => number | undefined, message: string) {
  return z.union([z.string(), z.number()], message).transform((input, context) => {
    const result = read(String(input));
    if (result === undefined) context.issues.push({ code: 'custom', message, input });
    return result ?? z.NEVER;
  });
}

function readTime(written: string): number | undefined {
  try {
    return parseTime(written);
  } catch (error) {
    if (error instanceof ValueError) return undefined;
    throw error;
  }
}

const durationMs = textReadBy(parseDurationMs, 'a duration such as 500ms, 30s, 1h30m or 2d');
const time = textReadBy(readTime, 'a time with an offset, such as 2026-01-31T09:00:00Z');

const MATCHERS = '{$contains: …} and {$matches: PATTERN} may stand for any part.';

const WHERE = {
  step: text.optional().describe("A step's name or path. The steps inside it count too."),
  workflow: text.optional().describe('The child workflow that it is in. Default for "step": the one under test.'),
  item: value.optional().describe(`The item's key; in nested fan-outs, outer/inner. ${MATCHERS}`),
};

const SELECTOR = {
  ...WHERE,
  call: text.optional().describe('An action, such as http.get; "run" for shell steps and "python" for Python steps.'),
  args: value.optional().describe(`Arguments that the call has, among others. ${MATCHERS}`),
};

const ERROR = map('an error', {
  code: text.optional().describe('Default: "network" for HTTP, and otherwise "action".'),
  message: text.optional().describe('What went wrong.'),
  status: httpStatus.optional().describe('An HTTP status, which decides on a retry as it does for a response.'),
  retryable: flag.optional().describe('With false, "retry" leaves it alone.'),
});

const TOOL_CALL = map('a tool call', {
  name: text.describe("The tool's name."),
  args: value.optional().describe('Its arguments. Text stands as the model wrote it, so it can be bad JSON.'),
});

const ANSWER = {
  status: httpStatus.optional().describe("HTTP: the response's status. Default: 200."),
  headers: z.record(z.string(), text).optional().describe("HTTP: the response's headers."),
  body: value.optional().describe("HTTP: the response's body. Anything but text or a file is sent as JSON."),
  stdout: value.optional().describe('Shell and Python: what it prints. Anything but text is one line of JSON.'),
  stderr: text.optional().describe('Shell and Python: what it prints to stderr.'),
  exitCode: whole(0, 255).optional().describe('Shell and Python: its exit code. Default: 0.'),
  outputs: z.record(z.string(), text).optional().describe("A job's step: what it writes to $DEPLITE_OUTPUT."),
  reply: value.optional().describe("An agent's reply. Anything but text is sent as JSON."),
  toolCalls: z.array(TOOL_CALL).optional().describe('The tools that the model asks for.'),
  score: z.number(SCORE).min(0, SCORE).max(1, SCORE).optional().describe("A quality check's score. Default: 1."),
  result: value.optional().describe('Any other action: its result.'),
  real: flag.optional().describe("Runs the workspace's own action, with whatever effect it has."),
  error: z.union([text, ERROR]).optional().describe('Fails the attempt, with this message or error.'),
  takes: durationMs.optional().describe('How long it takes on the skipped clock. Default: no time.'),
};

const TURN = map('an answer', {
  ...ANSWER,
  times: positive.optional().describe('How many attempts in a row get this answer. Default: 1.'),
});

const MOCK = map('a mock', {
  ...SELECTOR,
  ...ANSWER,
  sequence: z.array(TURN).optional().describe('An answer for each attempt in turn. The last one repeats.'),
});

const SIGNAL = map('a signal', {
  name: text.describe("The signal's name."),
  payload: value.optional().describe('What signal.wait gives. Default: null.'),
  at: durationMs.optional().describe("When it is sent, from the run's start. Default: before anything waits."),
});

const APPROVAL = map('an approval', {
  ...WHERE,
  approved: flag.optional().describe('With false, it is a rejection. Default: true.'),
  by: text.optional().describe('Who decides. Default: the first of the approvers, or "tester".'),
  groups: z.array(text).optional().describe('The groups of the person who decides.'),
  feedback: text.optional().describe('What they say; for human.input, the answer.'),
  at: durationMs.optional().describe("The earliest time, from the run's start. Default: as soon as it is asked."),
});

const HOW_MANY = count.optional().describe('Exactly how many match. Default: at least one.');

const CALLS = map('an expected call', { ...SELECTOR, count: HOW_MANY });

const ITEMS = map('an expected item', {
  step: text.optional().describe('The fan-out that it belongs to.'),
  workflow: WHERE.workflow,
  key: WHERE.item,
  state: z
    .enum(['pending', 'running', 'retry_ready', 'completed', 'dead', 'cancelled'])
    .optional()
    .describe('Its state in the ledger.'),
  stage: text.optional().describe('The stage that it has reached.'),
  attempts: count.optional().describe('Its attempts at that stage.'),
  error: value.optional().describe(`Some of its error's code, message, step and status. ${MATCHERS}`),
  count: HOW_MANY,
});

const RANGE = map('a range', {
  min: durationMs.optional().describe('At least this long.'),
  max: durationMs.optional().describe('At most this long.'),
});

const EXPECT = map('"expect"', {
  status: z
    .enum(['completed', 'failed', 'cancelled', 'waiting'])
    .optional()
    .describe('How the run ends. Default: failed with "error", and otherwise completed.'),
  output: value.optional().describe(`The run's whole output. ${MATCHERS}`),
  error: value.optional().describe(`Some of the error's code, message, step and status. ${MATCHERS}`),
  calls: z.array(CALLS).optional().describe('Calls that were made. Each attempt counts.'),
  order: z
    .array(z.union([text, map('a call', SELECTOR)]))
    .optional()
    .describe('Steps or calls that began in this order. Others may come between them.'),
  items: z.array(ITEMS).optional().describe('Items of fan-outs, as the ledger has them at the end.'),
  reached: z.array(text).optional().describe('Steps that the run reached.'),
  notReached: z.array(text).optional().describe('Steps that it skipped or never came to.'),
  elapsed: z.union([durationMs, RANGE]).optional().describe('How long the run took on the skipped clock.'),
  logs: z.array(text).optional().describe('Texts, each of which is in some line of the log.'),
  store: z.record(z.string(), value).optional().describe('Values in the store at the end; null for none.'),
});

const SETTING = {
  env: z.record(z.string(), text).optional().describe("The worker's environment, which is otherwise empty."),
  secrets: z
    .record(z.string(), text.nullable())
    .optional()
    .describe('Values of secrets; null leaves one unset. Default: "secret-" and its name.'),
  now: time.optional().describe('When the run starts. Default: 2026-01-01T00:00:00Z.'),
  seed: count.optional().describe("Decides random numbers, UUIDs and the back-offs' jitter. Default: 0."),
  maxSteps: positive.optional().describe('Steps and attempts after which a run counts as endless. Default: 100000.'),
  maxCalls: positive.optional().describe('Attempts at calls after which it does so too. Default: 10000.'),
};

const TEST = map('a test', {
  name: text.describe('What the test shows.'),
  inputs: z.record(z.string(), value).optional().describe("The run's inputs."),
  id: text.optional().describe('The run\'s id. Default: "test".'),
  ref: text.optional().describe("The run's ref."),
  ...SETTING,
  store: z.record(z.string(), value).optional().describe('What the store holds at first, by KEY or COLLECTION/KEY.'),
  mocks: z.array(MOCK).optional().describe('Answers to calls. The first that matches is taken, and each must be used.'),
  signals: z.array(SIGNAL).optional().describe('Signals that are sent. Each ends one wait.'),
  approvals: z.array(APPROVAL).optional().describe("People's decisions. Each ends one wait."),
  cancel: durationMs.optional().describe('Cancels the run, this long after its start.'),
  expect: EXPECT.optional().describe('What must be so at the end. Default: that the run completes.'),
});

/** A `*.test.yaml` file. */
export const TEST_FILE = map('a test file', {
  workflow: text.describe("The workflow's name, or the path of its file from this one."),
  ...SETTING,
  mocks: z.array(MOCK).optional().describe("Mocks for every test, which come after a test's own."),
  tests: z.array(TEST).describe('The tests. Each is one run.'),
});

export type TestFile = z.output<typeof TEST_FILE>;
export type Test = z.output<typeof TEST>;
export type Mock = z.output<typeof MOCK>;
export type Answer = z.output<typeof TURN>;
export type Signal = z.output<typeof SIGNAL>;
export type Approval = z.output<typeof APPROVAL>;
export type Expect = z.output<typeof EXPECT>;
export type Selector = Pick<Mock, keyof typeof SELECTOR>;

export const ANSWER_KEYS = Object.keys(ANSWER) as (keyof typeof ANSWER)[];
