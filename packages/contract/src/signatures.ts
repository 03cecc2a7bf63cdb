// The types of each operation, as its callers and its handler see them.
import type { Value } from '@stepwell/expressions';
import type { z } from 'zod';
import type { Name, OPERATIONS } from './operations/index.ts';
import type { Frozen } from './views/basics.ts';

type Declared<N extends Name, Part extends string> =
  (typeof OPERATIONS)[N] extends Record<Part, infer T> ? T : undefined;

type Given<Part> = Part extends z.ZodType
  ? z.input<Part>
  : Part extends 'json'
    ? { payload?: unknown }
    : Part extends string
      ? { payload: Blob | (() => AsyncIterable<Uint8Array>) }
      : unknown;

interface Payloads {
  json: Value;
  bytes: Buffer;
  stream: AsyncIterable<Uint8Array>;
}

type Read<Part> = Part extends z.ZodType
  ? z.output<Part>
  : Part extends keyof Payloads
    ? { payload: Payloads[Part] }
    : unknown;

/** An answer in JSON, or else `Bytes`. */
export type Answer<N extends Name, Bytes> =
  Declared<N, 'output'> extends (view: never) => infer Schema ? Frozen<z.output<Schema>> : Bytes;

/** The input once it has been checked. */
export type Parsed<N extends Name> = Read<Declared<N, 'params'>> &
  Read<Declared<N, 'query'>> &
  Read<Declared<N, 'body'>>;

export type Signatures = {
  [N in Name]: {
    input: Frozen<Given<Declared<N, 'params'>> & Given<Declared<N, 'query'>>> &
      Accepted<Given<Declared<N, 'body'>>> &
      object;
    output: Answer<N, AsyncIterable<Uint8Array>>;
  };
};

type Accepted<Body> = Body extends { payload: unknown } ? Body : Frozen<Body>;
