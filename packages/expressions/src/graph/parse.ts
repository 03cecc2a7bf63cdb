import { type Expression, literal } from '../ast.ts';
import { ParseError } from '../errors.ts';
import { type Limits, nameLimit } from '../limits.ts';
import { translateErrors } from '../parser.ts';
import { Binder, type GraphProblem, labelOf, type ResolveName } from './binder.ts';
import type { Embedded, Part, Term } from './form.ts';
import { GraphParser } from './parser.ts';
import { type Placeholder, scan } from './scan.ts';
import { Unsupported } from './tokens.ts';

/**
 * | Mode | The text is | It gives | If an expression fails |
 * |---|---|---|---|
 * | `template` | a template | text | that one stays as written |
 * | `output` | a template | the value of a whole `${{ }}`, or text | that one stays as written |
 * | `lookUp` | a template | as `output`, and the value of a whole `${…}` | that one stays as written |
 * | `computed` | a template | the value of a whole `${{ }}`, or text | it throws |
 * | `condition` | an expression | a boolean | false |
 * | `value` | an expression | text | empty |
 * | `expression` | an expression | its value | it throws |
 */
export type GraphMode = 'template' | 'output' | 'lookUp' | 'computed' | 'condition' | 'value' | 'expression';

export interface GraphText {
  readonly expression: Expression;
  readonly problems: GraphProblem[];
}

export interface GraphTemplate {
  readonly parts: (string | { readonly expression: Expression; readonly offset: number; readonly written: string })[];
  readonly problems: GraphProblem[];
}

interface Job {
  readonly binder: Binder;
  readonly limits: Limits;
  readonly isStrict: boolean;
}

/** Never throws: what is wrong is among the problems, and the expression then does what its mode does on a failure. */
export function parseGraphText(text: string, mode: GraphMode, resolve: ResolveName, limits: Limits): GraphText {
  const job = { binder: new Binder(resolve), limits, isStrict: mode === 'computed' || mode === 'expression' };
  const isLookUp = mode === 'lookUp' && /^\$\{[^{}]*\}$/.test(text.trim());
  const reference = isLookUp ? job.binder.reference(text.trim(), text.indexOf('$')) : undefined;
  if (reference?.type === 'reference')
    return { expression: job.binder.finish(reference), problems: job.binder.problems };
  const isTemplate = mode === 'template' || mode === 'output' || mode === 'lookUp' || mode === 'computed';
  const expression = isTemplate ? template(text, mode !== 'template', job) : bare(text, mode, job);
  return { expression, problems: job.binder.problems };
}

/** A shell command in parts. Each reference gives text; a `${…}` with an unknown root name is left to the shell. */
export function splitGraphTemplate(text: string, resolve: ResolveName, limits: Limits): GraphTemplate {
  const { parts, problems }: GraphTemplate = { parts: [], problems: [] };
  const keep = (source: string): void => {
    parts.push(typeof parts.at(-1) === 'string' ? `${parts.pop()}${source}` : source);
  };
  warnIfUnclosed(text, new Binder(resolve, problems));
  for (const piece of scan(text, 0)) {
    if (typeof piece === 'string') {
      keep(piece);
      continue;
    }
    const { written, offset, isExpression } = piece;
    const binder = new Binder(resolve, problems);
    const part = isExpression
      ? embedded(piece, { binder, limits, isStrict: false })
      : binder.knownReference(written, offset);
    if (part) parts.push({ expression: binder.finish({ type: 'text', parts: [part] }), offset, written });
    else keep(written);
  }
  return { parts, problems };
}

/** The outputs of a compute step: a map made in order, in which an entry reads those before it as `EARLIER_OUTPUTS`. */
export function graphSequence(entries: readonly (readonly [key: string, value: Expression])[]): Expression {
  return { kind: 'graph', form: { type: 'sequence' }, bindings: entries };
}

function template(text: string, keepsType: boolean, job: Job): Expression {
  const whole = keepsType ? wholeExpression(text) : undefined;
  if (whole) return job.binder.finish({ type: 'typed', whole: embedded(whole, job, text, 0) });
  warnIfUnclosed(text, job.binder);
  const parts = partsOf(scan(text, 0), job);
  return parts.every((part) => typeof part === 'string') ? literal(text) : job.binder.finish({ type: 'text', parts });
}

function bare(text: string, mode: 'condition' | 'value' | 'expression', job: Job): Expression {
  if (mode === 'condition' && /^(?:default)?$/i.test(text.trim())) return literal(true);
  if (mode === 'value' && text.trim() === '') return literal('');
  const whole = wholeExpression(text);
  const term = whole ? parseTerm(whole.written.slice(3, -2), whole.offset + 3, job) : parseTerm(text, 0, job);
  const label = labelOf(text);
  return job.binder.finish(
    mode === 'expression' ? { type: 'typed', whole: { type: 'embedded', term, label } } : { type: mode, term, label },
  );
}

function warnIfUnclosed(text: string, binder: Binder): void {
  const start = text.indexOf('${{', text.lastIndexOf('}}') + 1);
  if (start >= 0) binder.warn(start, 'this ${{ has no }} after it, and stays as written');
}

function wholeExpression(text: string): Placeholder | undefined {
  const written = text.trim();
  const isWhole = written.startsWith('${{') && written.indexOf('}}') === written.length - 2;
  return isWhole ? { written, offset: text.indexOf('${{'), isExpression: true } : undefined;
}

function partsOf(pieces: readonly (string | Placeholder)[], job: Job): Part[] {
  return pieces.map((piece) => {
    if (typeof piece === 'string') return piece;
    return piece.isExpression ? embedded(piece, job) : job.binder.reference(piece.written, piece.offset);
  });
}

/** `source` is what stays if the expression fails. A `${…}` in it is still filled in. */
function embedded({ written, offset }: Placeholder, job: Job, source = written, sourceOffset = offset): Embedded {
  const parsed: Embedded = {
    type: 'embedded',
    term: parseTerm(written.slice(3, -2), offset + 3, job),
    label: labelOf(written),
  };
  return job.isStrict
    ? parsed
    : { ...parsed, fallback: partsOf(scan(source, sourceOffset, { hasExpressions: false }), job) };
}

function parseTerm(source: string, base: number, { binder, limits, isStrict }: Job): Term {
  try {
    if (Buffer.byteLength(source) > limits.expressionBytes) {
      throw new Unsupported(`this is longer than ${nameLimit(limits, 'expressionBytes')}`, 0);
    }
    return translateErrors(() => new GraphParser(source, base, binder).whole());
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    const { message, hint } = error;
    const severity = isStrict || error instanceof Unsupported ? 'error' : 'warning';
    binder.problems.push({ offset: base + error.offset, message, ...(hint && { hint }), severity });
    return { type: 'failure', reason: message };
  }
}
