import { encode, formatCount, shorten, toShownText, type Value, withoutTags } from '@stepwell/expressions';
import { APPROVE_ACTION, isPrintable, isSignalName, SIGNAL_ACTION, SIGNAL_NAME } from '@stepwell/language';
import { z } from 'zod';
import { type Action, builtIn } from './action.ts';
import { invalidArguments, permanentError } from './errors.ts';
import { DURATION, durationMs, means, optionalValue, text } from './schemas.ts';

const MAX_MESSAGE_LENGTH = 4000;
const MAX_DETAILS_LENGTH = 32_000;

const timeout = means('Raises `timeout` after this long. Default: none', durationMs.optional().describe(DURATION));

export const TOKEN_NAME = /^[\w.@-]{1,64}$/;
const MAX_APPROVERS = 100;
const APPROVERS = `a token's name, user:NAME or group:NAME, or a list of 1 to ${MAX_APPROVERS} of them`;
const PERSON_OR_GROUP = /^(user|group):\S(.{0,498}\S)?$/;
const approver = z
  .string()
  .refine((name) => TOKEN_NAME.test(name) || (PERSON_OR_GROUP.test(name) && isPrintable(name)));

/** JSON in which a reader sees every character: one that shows as nothing, or that reorders the text, is escaped. */
function showWhole(details: Value): string {
  const escaped = (found: string): string =>
    found.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const json = encode(details).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu, escaped);
  if (json.length <= MAX_DETAILS_LENGTH) return json;
  const [length, most] = [json.length, MAX_DETAILS_LENGTH].map(formatCount);
  throw permanentError(
    'too_long',
    `what is to be approved has ${length} characters, and a person is shown at most ${most}`,
  );
}

const askPerson = builtIn(
  "Waits for a person's decision and feedback",
  {
    message: means('What to ask', optionalValue),
    details: means(
      'Shown after the message as JSON, and never shortened. Over 32,000 characters fail with `too_long`',
      optionalValue,
    ),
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
    const asked = shorten(message, MAX_MESSAGE_LENGTH).toWellFormed().replaceAll('\0', '\ufffd');
    const details = args.details === undefined ? '' : withoutTags(showWhole(secrets.masker.value(args.details)));
    const text = [asked, details].filter(Boolean).join(' ');
    return { kind: 'approval', text, timeoutMs: args.timeout, deciders };
  },
  { waits: true },
);

export const WAITING_ACTIONS: Readonly<Record<string, Action>> = {
  [SIGNAL_ACTION]: builtIn(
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
