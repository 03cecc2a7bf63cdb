import type { Expression, ExpressionOf } from '../ast.ts';
import { NotText, ValueError } from '../errors.ts';
import type { Scope } from '../evaluate.ts';
import { bounded, sizeOf, tooLarge } from '../values/size.ts';
import { copy, isContainer, type Value, type ValueMap } from '../values/value.ts';
import { EARLIER_OUTPUTS, type Embedded, type Term } from './form.ts';
import { Interpreter } from './interpreter.ts';
import { embeddedText, pythonText } from './python/render.ts';
import { fail, isTrue } from './python/types.ts';
import { Roots } from './roots.ts';

type Graph = ExpressionOf<'graph'>;
type Evaluate = (expression: Expression, scope: Scope) => Value;

export function evaluateGraph({ form, bindings }: Graph, scope: Scope, evaluate: Evaluate): Value {
  if (form.type === 'sequence') return sequence(bindings, scope, evaluate);
  const { limits } = scope;
  const roots = new Roots({
    limits,
    binding: (slot) => evaluate(bindings[slot]?.[1] ?? fail('a name has lost its binding'), scope),
    note: (message) => scope.note?.(message),
    embed: (part) => embeddedText(embedded(part), limits),
  });

  /** A limit and a file in place of text are no failures of the expression, and always go to the caller. */
  const attempt = (term: Term, recover: (reason: string) => Value): Value => {
    try {
      return new Interpreter(roots).value(term);
    } catch (error) {
      if (!(error instanceof ValueError) || error.code === 'limit' || error instanceof NotText) throw error;
      return recover(error.message);
    }
  };
  const noted = (term: Term, outcome: string, instead: () => Value): Value =>
    attempt(term, (reason) => {
      scope.note?.(`${outcome}: ${reason}`);
      return instead();
    });
  const embedded = ({ term, label, fallback }: Embedded): Value =>
    fallback
      ? noted(term, `${label} stays as written`, () => roots.fill(fallback))
      : attempt(term, (reason) => fail(`${reason}, in ${label}`));

  switch (form.type) {
    case 'text':
      return roots.fill(form.parts);
    case 'reference':
      return roots.value(form);
    case 'typed': {
      // The copy makes lists of tuples and sets, as storing would.
      const value = embedded(form.whole);
      return isContainer(value) ? copy(bounded(value, limits)) : value;
    }
    case 'condition':
      return isTrue(noted(form.term, `the condition "${form.label}" failed and counts as false`, () => false));
    case 'value': {
      const value = noted(form.term, `the value "${form.label}" failed and is empty`, () => null) ?? '';
      return typeof value === 'boolean' ? String(value) : pythonText(value, limits);
    }
  }
}

function sequence(entries: Graph['bindings'], scope: Scope, evaluate: Evaluate): ValueMap {
  const { limits } = scope;
  const outputs: ValueMap = new Map();
  const inner: Scope = {
    limits,
    get now() {
      return scope.now;
    },
    random: () => scope.random(),
    read: (name) => (name === EARLIER_OUTPUTS ? outputs : scope.read(name)),
    edit: (place, edits) => scope.edit(place, edits),
    note: (message) => scope.note?.(message),
  };
  let room = limits.variablesBytes;
  for (const [key, entry] of entries) {
    const value = evaluate(entry, inner);
    room -= sizeOf(value, room);
    if (room < 0) throw tooLarge(limits, 'the outputs');
    outputs.set(key, value);
  }
  return outputs;
}
