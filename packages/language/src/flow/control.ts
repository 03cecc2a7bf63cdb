import { CASE, EXCEPT, LOOP } from '../keys/flow.ts';
import type { Instruction, Iteration } from '../program.ts';
import { Fields } from '../source/fields.ts';
import { textOf } from '../source/tree.ts';
import { type Nested, readCondition, readNonText, readTarget, type Site } from './context.ts';

export function compileSwitch(site: Site, step: Fields, nested: Nested): Instruction {
  const cases = (step.list('switch') ?? []).map((node, index) => {
    const fields = new Fields(site.file.diagnostics, node, 'a switch case');
    const condition = readCondition(site, fields, 'condition');
    const body = nested.part(site, String(index), fields, { keys: CASE });
    return { condition, body };
  });
  return { kind: 'switch', cases };
}

/** Reads the `in` of a loop or a fan-out. */
export function readList(site: Site, fields: Fields): Iteration['list'] {
  const node = fields.node('in');
  if (node && node.kind !== 'list' && (node.kind === 'map' || typeof node.value !== 'string')) {
    fields.diagnostics.error(node.offset, '"in" must be a list, or an expression that gives one');
  }
  return readNonText(site, fields, 'in');
}

/** The site of a loop's or a fan-out's steps. Warns where it takes a name that one around it has. */
export function enterLoop(site: Site, fields: Fields, repeats: Site['repeats']): Site {
  const loopVariables = new Map(site.loopVariables);
  for (const key of ['as', 'index']) {
    const name = textOf(fields.node(key)).trim();
    const outer = site.loopVariables?.get(name);
    if (outer !== undefined) {
      const message = `the loop "${outer}" around this one already uses "${name}", and its value is ${repeats === 'loop' ? 'overwritten' : 'hidden'} here`;
      fields.diagnostics.warn(fields.node(key)?.offset ?? fields.offset, message, `give this "${key}" another name`);
    }
    // By convention, nothing reads `_`.
    if (name !== '' && name !== '_') loopVariables.set(name, site.name);
  }
  return { ...site, repeats, loopVariables };
}

export function compileLoop(site: Site, step: Fields, nested: Nested): Instruction {
  const loop = step.map('for')?.only(LOOP) ?? step;
  const inside = enterLoop(site, loop, 'loop');
  return {
    kind: 'loop',
    over: {
      list: readList(site, loop),
      as: readTarget(inside, loop, 'as') ?? '',
      index: readTarget(inside, loop, 'index'),
    },
    first: nested.list(inside, loop.node('steps')),
  };
}

/** A `retry`, a `timeout` or a `throttle` beside `try` belongs to its body, so that `except` sees the failure that is left. */
export function compileTry(site: Site, step: Fields, nested: Nested): Instruction {
  const body = nested.part(site, 'try', step.map('try') ?? step, { policyFrom: step });
  const except = step.map('except');
  const cleanUp = step.map('finally');
  if (!except && !cleanUp && !step.has('retry') && !step.has('timeout')) {
    step.warnAtKey('try', '"try" has no "except" or "finally" beside it, so it catches nothing');
  }
  return {
    kind: 'try',
    body,
    except: except && {
      as: readTarget(site, except, 'as'),
      body: nested.part(site, 'except', except, { keys: EXCEPT }),
    },
    finally: cleanUp && nested.part(site, 'finally', cleanUp),
  };
}
