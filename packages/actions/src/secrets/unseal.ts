// What becomes of seals in a step's arguments: each turns into its secret for the origin that sent it, and into `***` for any other place.

import type { Value, ValueMap } from '@stepwell/expressions';
import { invalidArguments, permanentError } from '../errors.ts';
import { formsOf } from './forms.ts';
import { MASK } from './masker.ts';
import { escapingOf, type Found, type Sealing, tagOfScope } from './seals.ts';
import type { Secrets } from './secrets.ts';

function replaceIn(value: Value, { seals }: Sealing, replace: (seal: Found) => string | undefined): Value {
  const walk = (part: Value): Value => {
    if (typeof part === 'string') return seals.replace(part, replace);
    if (Array.isArray(part)) return part.map(walk);
    return part instanceof Map ? new Map(Array.from(part, ([key, one]) => [String(walk(key)), walk(one)])) : part;
  };
  return walk(value);
}

function withheld(secrets: Secrets, seal: Found): string {
  secrets.noteOnce(
    `the arguments hold a masked secret, which goes out as ${MASK}: only the origin that sent it gets it again`,
  );
  return seal.fill(MASK, 'none');
}

/** For a place that is no origin, such as a database or a mailbox. */
export function withoutSeals(args: ValueMap, secrets: Secrets): ValueMap {
  const { sealing } = secrets;
  return sealing ? (replaceIn(args, sealing, (seal) => withheld(secrets, seal)) as ValueMap) : args;
}

/** The store hands its seals to any run that reads them, so it takes none that came into this run from outside. */
export function withOwnSeals(value: Value, secrets: Secrets): Value {
  const { sealing } = secrets;
  if (!sealing) return value;
  const isOwn = ({ scope }: Found): boolean => scope === tagOfScope(sealing.scope);
  const kept = replaceIn(value, sealing, (seal) => (isOwn(seal) ? undefined : MASK));
  // A second tag behind the first would now follow a mask itself.
  return replaceIn(kept, sealing, (seal) => {
    if (isOwn(seal)) return undefined;
    throw invalidArguments("the value holds the tags of another run's secrets, which cannot be stored");
  });
}

/** For a name, and for what is stored outside any run. */
export function withNoSeals(value: Value, { sealing }: Secrets): Value {
  return sealing ? replaceIn(value, sealing, (seal) => seal.fill(MASK, 'none')) : value;
}

const originOf = (url: Value | undefined): string => (URL.canParse(String(url)) ? new URL(String(url)).origin : '');

/** Gives the arguments of a request to `url`, and says whether they now hold a secret that they did not. */
export async function unseal(args: ValueMap, secrets: Secrets): Promise<{ args: ValueMap; isFilled: boolean }> {
  const { sealing } = secrets;
  const found: Found[] = [];
  if (sealing) replaceIn(args, sealing, (seal) => void found.push(seal));
  if (!sealing || found.length === 0) return { args, isFilled: false };

  const { seals, scope } = sealing;
  const names = new Map(secrets.names().map((name) => [seals.tag(name), name]));
  await secrets.fetchTokens(({ name }) => found.some((seal) => names.get(seal.name) === name));
  const secretOf = (seal: Found): string | undefined => {
    const value = secrets.find(names.get(seal.name) ?? '');
    const form = value && formsOf(value)[seal.form];
    return form ? seal.fill(form, escapingOf(form, value)) : undefined;
  };
  // The origin can itself be a part of a secret.
  const origin = originOf(replaceIn(args.get('url') ?? null, sealing, (seal) => secretOf(seal) ?? MASK));
  let isFilled = false;
  const filled = replaceIn(args, sealing, (seal) => {
    if (seal.origin !== seals.tag(origin)) return withheld(secrets, seal);
    if (seal.scope !== tagOfScope(scope)) refuse('was masked in another run. Pass such text on through the store');
    const secret = secretOf(seal) ?? refuse('this workflow does not list under "secrets", or that is not set');
    secrets.give(names.get(seal.name) as string);
    isFilled = true;
    return secret;
  }) as ValueMap;
  return originOf(filled.get('url')) === origin
    ? { args: filled, isFilled }
    : { args: withoutSeals(args, secrets), isFilled: false };
}

function refuse(reason: string): never {
  throw permanentError('missing_secret', `the request needs a secret that ${reason}`);
}
