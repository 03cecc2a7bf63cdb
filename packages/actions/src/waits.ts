import { shorten, toShownText, withoutTags } from '@stepwell/expressions';
import { APPROVE_ACTION, isPrintable } from '@stepwell/language';
import { z } from 'zod';
import { type Action, builtIn } from './action.ts';
import { invalidArguments } from './errors.ts';
import { DURATION, durationMs, means, optionalValue, text } from './schemas.ts';

const MAX_NAME_LENGTH = 200;
const MAX_MESSAGE_LENGTH = 4000;

export const SIGNAL_NAME = `1 to ${MAX_NAME_LENGTH} printable characters`;

export function isSignalName(name: string): boolean {
  return name !== '' && name.length <= MAX_NAME_LENGTH && isPrintable(name);
}

const timeout = means('Raises `timeout` after this long. Default: none', durationMs.optional().describe(DURATION));

export const TOKEN_NAME = /^[\w.@-]{1,64}$/;
const MAX_APPROVERS = 100;
const APPROVERS = `a token's name, user:NAME or group:NAME, or a list of 1 to ${MAX_APPROVERS} of them`;
const PERSON_OR_GROUP = /^(user|group):\S(.{0,498}\S)?$/;
const approver = z
  .string()
  .refine((name) => TOKEN_NAME.test(name) || (PERSON_OR_GROUP.test(name) && isPrintable(name)));

const askPerson = builtIn(
  "Waits for a person's decision and feedback",
  {
    message: means('What to ask', optionalValue),
    timeout,
    approvers: means(
      'Who may decide. Default: anyone with the role `run`. `null` fails the step',
      z
        .union([approver.transform((name) => [name]), z.array(approver).min(1).max(MAX_APPROVERS)])
        .optional()
        .describe(APPROVERS),
    ),
    allowSelf: means(
      'Whether whoever started the run may decide. Default: false with `approvers`, else true',
      z.boolean().optional().describe('true or false'),
    ),
  },
  (args, { limits, secrets }, given) => {
    // An expression that finds nobody must not open the approval to everybody.
    if (given.get('approvers') === null) throw invalidArguments(`"approvers" must be ${APPROVERS}`);
    const approvers = args.approvers?.map((name) => secrets.results.text(name)) ?? null;
    const allowSelf = args.allowSelf ?? !approvers;
    const deciders = approvers || !allowSelf ? { approvers, allowSelf } : undefined;
    const message = withoutTags(secrets.masker.text(toShownText(args.message ?? '', limits)));
    const text = shorten(message, MAX_MESSAGE_LENGTH).toWellFormed().replaceAll('\0', '\ufffd');
    return { kind: 'approval', text, timeoutMs: args.timeout, deciders };
  },
  { waits: true },
);

export const WAITING_ACTIONS: Readonly<Record<string, Action>> = {
  'signal.wait': builtIn(
    'Waits for a signal, and gives its payload',
    {
      name: means("The signal's name", text.refine(isSignalName).describe(SIGNAL_NAME)),
      timeout,
    },
    (args) => ({ kind: 'signal', text: withoutTags(args.name), timeoutMs: args.timeout }),
    { waits: true },
  ),
  [APPROVE_ACTION]: askPerson,
  'human.input': askPerson,
};
