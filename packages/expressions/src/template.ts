import { type Expression, literal } from './ast.ts';
import { Converter } from './convert.ts';
import { ParseError } from './errors.ts';
import { type Limits, nameLimit } from './limits.ts';
import { Parser, translateErrors } from './parser.ts';

export interface Parsed {
  readonly expression: Expression;
  /** Where in the text each `variable` node stands. */
  readonly variableOffsets: ReadonlyMap<Expression, number>;
}

/** Parses text with any number of `${…}` in it. Text that is one whole `${…}` keeps the type of its value. */
export function parseTemplate(text: string, limits: Limits): Parsed {
  const parser = new Parser(text);
  const converter = new Converter(parser.offsets);
  const parts: Expression[] = [];

  for (let start = text.indexOf('${'); start >= 0; start = text.indexOf('${', parser.index)) {
    if (start > parser.index) parts.push(literal(text.slice(parser.index, start)));
    if (/^\$\{\{\s*[\w.]+\s*[^\w.\s:]/.test(text.slice(start, start + 200))) {
      throw new ParseError('an expression has single braces here', start, 'write ${…}, not ${{ … }}');
    }
    parser.index = start + 2;
    const node = translateErrors(() => {
      const parsed = parser.expression();
      parser.expect('}');
      return parsed;
    }, hintAtSymbol);
    if (Buffer.byteLength(text.slice(start + 2, parser.index - 1)) > limits.expressionBytes) {
      throw new ParseError(`this is longer than ${nameLimit(limits, 'expressionBytes')}`, start);
    }
    parts.push(converter.convert(node, start + 2));
  }
  if (parser.index < text.length) parts.push(literal(text.slice(parser.index)));

  const expression: Expression = parts.length > 1 ? { kind: 'template', parts } : (parts[0] ?? literal(''));
  return { expression, variableOffsets: converter.variableOffsets };
}

function hintAtSymbol(message: string): string | undefined {
  const word = /found "(and|or)"$/.exec(message)?.[1];
  return word && `write ${word === 'and' ? '&&' : '||'}`;
}
