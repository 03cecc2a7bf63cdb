// What a module imports and exports, read from its text. Nothing here runs it.
import fs from 'node:fs';
import { type ExportSpecifier, type ImportSpecifier, parse } from 'es-module-lexer';

/** Offsets into the text. */
export type Span = readonly [start: number, end: number];

export interface Syntax {
  /** It is an ES module, and no CommonJS. */
  readonly isModule: boolean;
  /** The lexer has read it to its end. */
  readonly isWhole: boolean;
  /** It uses what only CommonJS has, such as `__dirname`. */
  readonly needsCommonJs: boolean;
  /** The specifiers that are written out. */
  readonly imported: readonly string[];
  readonly required: readonly string[];
  /** The code of each specifier that is computed. */
  readonly computed: readonly { readonly code: string; readonly isRequired: boolean }[];
  /** Each `import` of an `import(…)`, and each `createRequire(import.meta.url)`. */
  readonly importCalls: readonly Span[];
  readonly requireMakers: readonly Span[];
  /** The names that it surely exports. */
  readonly exported: readonly string[];
  /** The specifiers after `export * from`. */
  readonly reexported: readonly string[];
  /** Whether it could export this name too. */
  mayExport(name: string): boolean;
}

const LITERAL = /^(['"`])([^'"`$]+)\1\s*,?\s*$/;
const WORD = /[\p{ID_Continue}$]+/gu;
const MAKER = /(?:[\w$]+\.)?createRequire\(\s*(import\.meta)\.(?:url|filename)\s*\)/dg;
/** TypeScript's `import x = require(…)` and `export = x`, which the lexer refuses. */
const ASSIGNING = /\bimport(?=\s+(?:type\s+)?[\w$]+\s*=)|\bexport(?=\s*=)/g;
/** The lexer misses `b` in `export const a = 1, b = 2`, and names inside a pattern. */
const FURTHER_NAMES =
  /,(?:\s|\/\/[^\n]*\n|\/\*[^*]*\*+(?:[^/*][^*]*\*+)*\/)*[\p{ID_Continue}$]+\s*[=:,;]|\bexport\s+(?:const|let|var)\s*[{[][^;]*?[}\]]\s*=/gu;
const EXPORTS_ANYTHING = /\.\.\.|\bexports\s*(?:\[|,|=\s*[^\s{])|\bexport\s*=\s*[^\s{]/;

const wordsOf = (text: string): string[] => text.match(WORD) ?? [];

export const NO_SYNTAX: Syntax = {
  ...{ isModule: false, isWhole: false, needsCommonJs: false, imported: [], required: [], computed: [] },
  ...{ importCalls: [], requireMakers: [], exported: [], reexported: [], mayExport: () => false },
};

/** Without a byte-order mark. */
export const readCode = (file: string): string => new TextDecoder().decode(fs.readFileSync(file));

/** Call it once the lexer's `init` has resolved. */
export function readSyntax(text: string): Syntax {
  const lexed = lex(text.replace(ASSIGNING, '      '));
  const [imports, exports, , hasStatements] = lexed ?? [[], [], false, true];
  // Loading a text that the lexer refuses mostly reports a syntax error, but it may be JSX.
  const importCodes = lexed
    ? imports.flatMap(({ n, d, s, e }) => (d >= 0 && n === undefined ? text.slice(s, e) : []))
    : Array.from(text.matchAll(/\b(?:from|import)\s*('.*?'|".*?")|\bimport\(\s*([^)]+)/g), ([, a, b]) => a ?? b ?? '');
  const calls = [
    ...importCodes.map((code) => ({ code, isRequired: false })),
    ...requiredCodes(text).map((code) => ({ code, isRequired: true })),
  ];
  const literals = (areRequired: boolean): string[] =>
    calls.flatMap(({ code, isRequired }) => (isRequired === areRequired && LITERAL.exec(code)?.[2]) || []);
  const isReexport = ({ ss, se }: ImportSpecifier): boolean => /^export\s*\*\s*from/.test(text.slice(ss, se));
  const metas = new Set(imports.filter(({ d }) => d === -2).map(({ ss }) => ss));
  const makers = [...text.matchAll(MAKER)].filter(({ indices }) => metas.has(indices?.[1]?.[0] ?? -1));
  const needsCommonJs = metas.size === 0 && /\b(?:require\(|__dirname|__filename|exports\b)/.test(text);
  return {
    // A file that only awaits something at its top has no statement that would tell.
    isModule: hasStatements || (!needsCommonJs && /\bawait\b/.test(text) && !/\bexport\s*=/.test(text)),
    isWhole: lexed !== undefined,
    needsCommonJs,
    imported: [...imports.flatMap(({ n }) => n ?? []), ...literals(false)],
    required: literals(true),
    computed: calls.filter(({ code }) => !LITERAL.test(code)),
    importCalls: imports.filter(({ d }) => d >= 0).map(({ ss }) => [ss, ss + 'import'.length]),
    requireMakers: makers.map((match) => [match.index, match.index + match[0].length]),
    exported: exports.map(({ n }) => n),
    reexported: imports.filter(isReexport).flatMap(({ n }) => n ?? []),
    mayExport: (name) => !lexed || mayExport(text, exports, name),
  };
}

/** The argument of each call of `require`, by whatever name the module has for it. */
function requiredCodes(text: string): string[] {
  const named = Array.from(text.matchAll(/\b(\w+)\s*=\s*(?:\w+\.)?createRequire\(/g), ([, name]) => name);
  const callee = ['require', ...named].join('|');
  const call = new RegExp(`(?:(?<![.\\w$])(?:${callee})|createRequire\\([^()]*\\))\\(\\s*([^\\s)][^)]*)`, 'g');
  return Array.from(text.matchAll(call), ([, code = '']) => code);
}

function mayExport(text: string, exports: readonly ExportSpecifier[], name: string): boolean {
  if (exports.length === 0)
    return /\bexports\b|\bexport\s*=/.test(text) && (EXPORTS_ANYTHING.test(text) || wordsOf(text).includes(name));
  return /\bexport\s+(?:const|let|var)\b/.test(text) && wordsOf(String(text.match(FURTHER_NAMES) ?? '')).includes(name);
}

function lex(text: string): ReturnType<typeof parse> | undefined {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

/** The spans are in the text's order. */
export function replaceSpans(text: string, spans: readonly Span[], code: string): string {
  return spans.reduceRight((edited, [start, end]) => edited.slice(0, start) + code + edited.slice(end), text);
}
