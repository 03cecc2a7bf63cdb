import { type Limits, nameLookalike } from '@stepwell/expressions';
import { Diagnostics, formatDiagnostics } from '@stepwell/language';
import { isLongNumber, readNumber } from '@stepwell/sdk/json';
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode, visit } from 'jsonc-parser';
import { z } from 'zod';
import { readText, WorkspaceError } from './files.ts';

const MAX_DEPTH = 64;
const MAX_FAULTS = 20;

/** The key that any of the files may have. */
export const FILE = { $schema: z.string().optional().describe('The JSON Schema of this file, for editors') };

export interface JsonFile<T> {
  /** Absent where the file has faults. */
  readonly value?: T;
  /** Each fault as `path:line:column: message`, ready to print; empty without any. */
  readonly report: string;
}

/** Reads JSON that may have comments and trailing commas. An issue of the schema is reported at its `path`. */
export function readJsonFile<T>(file: string, schema: z.ZodType<T>, limits: Limits): JsonFile<T> {
  try {
    return parseJsonFile(file, readText(file, limits), schema);
  } catch (error) {
    if (!(error instanceof WorkspaceError)) throw error;
    return { report: error.message };
  }
}

function parseJsonFile<T>(file: string, text: string, schema: z.ZodType<T>): JsonFile<T> {
  const faults = new Diagnostics(text);
  const root = readTree(faults);
  if (root) keepDigits(root, text);
  const result = root && schema.safeParse(getNodeValue(root), { error: sayMissing });
  for (const issue of result?.error?.issues.slice(0, MAX_FAULTS) ?? []) {
    const at = (...more: string[]): number => locate(root as Node, [...issue.path, ...more]).offset;
    const where = issue.path.length > 0 ? `${z.core.toDotPath(issue.path)}: ` : '';
    if (issue.code !== 'unrecognized_keys') faults.error(at(), where + issue.message);
    else for (const key of issue.keys.slice(0, MAX_FAULTS)) faults.error(at(key), `${where}unknown key "${key}"`);
  }
  return { value: result?.data, report: formatDiagnostics(file, faults.text, faults.list()) };
}

/** A trigger's `input` is the user's own data, so its numbers keep their digits. A view's `filter` has long ones as text. */
function keepDigits(node: Node, text: string, within?: unknown): void {
  const { type, offset, length, parent, children = [] } = node;
  if (type === 'number' && (within === 'input' || within === 'filter')) {
    const number = readNumber(text.slice(offset, offset + length));
    Object.assign(node, { value: within === 'filter' && isLongNumber(number) ? String(number) : number });
  }
  const [key, around] = [type === 'property' ? children[0]?.value : undefined, parent?.parent];
  const isOwnKey = around ? around.type === 'array' && key === 'input' : key === 'filter';
  for (const child of children) keepDigits(child, text, within ?? (isOwnKey ? key : undefined));
}

/** An object whose keys may be written in any case. */
export function inAnyCase<Schema extends z.ZodObject>(schema: Schema): z.ZodType<z.output<Schema>> {
  const names = new Map(Object.keys(schema.shape).map((name) => [name.toLowerCase(), name]));
  const rename = (given: unknown): unknown => {
    if (typeof given !== 'object' || given === null || Array.isArray(given)) return given;
    return Object.fromEntries(
      Object.entries(given).map(([key, value]) => [names.get(key.toLowerCase()) ?? key, value]),
    );
  };
  return z.preprocess(rename, schema);
}

function sayMissing({ input }: z.core.$ZodRawIssue): string | undefined {
  return input === undefined ? 'this key is required' : undefined;
}

/** Only the first fault of syntax is reported, because the rest follow from it. */
function readTree(faults: Diagnostics): Node | undefined {
  const tooDeep = offsetPastDepth(faults.text);
  if (tooDeep !== undefined) return faults.error(tooDeep, `this is nested more than ${MAX_DEPTH} levels deep`);
  const errors: ParseError[] = [];
  const root = parseTree(faults.text, errors, { allowTrailingComma: true });
  if (!errors[0]) return root;
  const { error, offset, length } = errors[0];
  const words = printParseErrorCode(error).replace(/\B[A-Z]/g, ' $&');
  const lookalike = words === 'Invalid Symbol' ? nameLookalike(faults.text.slice(offset, offset + length)) : undefined;
  return faults.error(offset, `this is not JSON: ${lookalike ?? words.toLowerCase()}`);
}

/** The parser recurses, so it is stopped at the limit. */
function offsetPastDepth(text: string): number | undefined {
  let [depth, last] = [0, 0];
  const open = (offset: number): void => {
    last = offset;
    if (++depth > MAX_DEPTH) throw new RangeError('too deep');
  };
  const close = (): void => void depth--;
  try {
    visit(text, { onObjectBegin: open, onArrayBegin: open, onObjectEnd: close, onArrayEnd: close });
    return undefined;
  } catch {
    return last;
  }
}

/** The value at a path or, where that is missing, the nearest one around it. */
function locate(node: Node, [step, ...rest]: readonly PropertyKey[]): Node {
  if (step === undefined) return node;
  const isNamed = ({ children }: Node): boolean =>
    String(children?.[0]?.value).toLowerCase() === String(step).toLowerCase();
  const child = node.type === 'array' ? node.children?.[Number(step)] : node.children?.findLast(isNamed)?.children?.[1];
  return child ? locate(child, rest) : node;
}
