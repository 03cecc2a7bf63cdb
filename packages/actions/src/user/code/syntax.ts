// What a module imports and exports, read from its text. Nothing here runs it.
import { parse } from 'es-module-lexer';

export interface Syntax {
  /** It has `import` or `export` statements, and so is no CommonJS. */
  readonly isModule: boolean;
  readonly hasImportCalls: boolean;
  /** The specifiers that are written out. */
  readonly imported: readonly string[];
  readonly required: readonly string[];
  /** The code of each specifier that is computed. */
  readonly computed: readonly { readonly code: string; readonly isRequired: boolean }[];
  /** The names that it surely exports. */
  readonly exported: readonly string[];
  /** The specifiers after `export * from`. */
  readonly reexported: readonly string[];
  /** Whether it could export this name too. */
  mayExport(name: string): boolean;
}

const REQUIRE = /(?<![.\w$])require\(\s*([^\s)][^)]*)/g;
const LITERAL = /^(['"`])([^'"`$]+)\1\s*,?\s*$/;
const WORD = /[\p{ID_Continue}$]+/gu;
/** The lexer misses `b` in `export const a = 1, b = 2`, and names inside a pattern. */
const FURTHER_NAMES = /,\s*[\p{ID_Continue}$]+\s*[=:,;]|\bexport\s+(?:const|let|var)\s*[{[][^;]*?[}\]]\s*=/gu;
const EXPORTS_ANYTHING = /\.\.\.|\bexports\s*(?:\[|,|=\s*[^\s{])/;

const wordsOf = (text: string): string[] => text.match(WORD) ?? [];

export const NO_SYNTAX: Syntax = {
  ...{ isModule: false, hasImportCalls: false, imported: [], required: [], computed: [], exported: [], reexported: [] },
  mayExport: () => false,
};

/** Call it once the lexer's `init` has resolved. */
export function readSyntax(text: string): Syntax {
  const lexed = lex(text);
  // It could import anything. Loading it reports a syntax error, with a better message.
  if (!lexed)
    return { ...NO_SYNTAX, isModule: true, computed: [{ code: '', isRequired: false }], mayExport: () => true };
  const [imports, exports, , isModule] = lexed;
  const calls = [
    ...imports.flatMap(({ n, d, s, e }) =>
      d >= 0 && n === undefined ? { code: text.slice(s, e), isRequired: false } : [],
    ),
    ...Array.from(text.matchAll(REQUIRE), ([, code = '']) => ({ code, isRequired: true })),
  ];
  const literals = (areRequired: boolean): string[] =>
    calls.flatMap(({ code, isRequired }) => (isRequired === areRequired && LITERAL.exec(code)?.[2]) || []);
  const isReexport = ({ ss, se }: (typeof imports)[number]): boolean => /^export\s*\*\s*from/.test(text.slice(ss, se));
  const hasDeclarations = /\bexport\s+(?:const|let|var)\b/.test(text);
  return {
    isModule,
    hasImportCalls: imports.some(({ d }) => d >= 0),
    imported: [...imports.flatMap(({ n }) => n ?? []), ...literals(false)],
    required: literals(true),
    computed: calls.filter(({ code }) => !LITERAL.test(code)),
    exported: exports.map(({ n }) => n),
    reexported: imports.filter(isReexport).flatMap(({ n }) => n ?? []),
    mayExport(name) {
      if (exports.length > 0) return hasDeclarations && wordsOf(String(text.match(FURTHER_NAMES) ?? '')).includes(name);
      return /\bexports\b|\bexport\s*=/.test(text) && (EXPORTS_ANYTHING.test(text) || wordsOf(text).includes(name));
    },
  };
}

function lex(text: string): ReturnType<typeof parse> | undefined {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}
