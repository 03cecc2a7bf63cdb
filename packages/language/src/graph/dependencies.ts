import type { PlanNode } from '../program.ts';
import type { Diagnostics } from '../source/diagnostics.ts';
import { Order } from './order.ts';
import { type Dependency, descendantsOf, type GraphStep, lineageOf } from './outline.ts';

export type Links = Omit<PlanNode, 'result'>;

type Edge = Dependency & { readonly index: number };

/**
 * Works out what each of a wrapper's steps, or of the file's own, waits for. A wrapper takes on the dependencies of the
 * steps inside it, and stands for them towards the steps outside.
 */
export function linkSteps(diagnostics: Diagnostics, steps: readonly GraphStep[], isSequence: boolean): Links[] {
  const indexes = new Map(steps.map((step, index) => [step, index]));
  const indexOf = (step: GraphStep | undefined): number | undefined =>
    lineageOf(step).flatMap((one) => indexes.get(one) ?? [])[0];
  const order = new Order(steps.length);

  const edges = steps.map((step, own): Edge[] =>
    [step, ...descendantsOf(step)]
      .flatMap(({ dependencies }) => dependencies)
      .flatMap((dependency) => {
        const index = indexOf(dependency.on);
        if (
          index === own &&
          dependency.on === step &&
          dependency.kind === 'stated' &&
          step.dependencies.includes(dependency)
        )
          diagnostics.error(dependency.offset, `"${step.id}" depends on itself`);
        if (index === undefined || index === own) return [];
        if (!isSequence || index < own) return { ...dependency, index };
        diagnostics.warn(
          dependency.offset,
          `"${dependency.on.id}" comes after "${step.id}" in each iteration`,
          `write previous.${dependency.on.id} for its result in the iteration before`,
        );
        return [];
      }),
  );
  const isFirm = ({ kind }: Edge): boolean => kind === 'stated' || kind === 'read';
  for (const [own, list] of edges.entries()) {
    if (isSequence && own > 0) order.add(own, own - 1);
    for (const { index } of list.filter(isFirm)) order.add(own, index);
  }
  for (const ring of order.walk().cycles) reportCycle(diagnostics, steps, edges, ring);

  const links = edges.map((list, own) => {
    const possible = new Set(
      order.putAfter(
        own,
        list.filter((edge) => !isFirm(edge)).map(({ index }) => index),
      ),
    );
    const real = list.filter((edge) => isFirm(edge) || (edge.kind === 'implied' && possible.has(edge.index)));
    return {
      parents: new Set(real.map(({ index }) => index)),
      needs: new Set(real.map(({ on }) => on.id)),
      requires: new Set(real.flatMap(({ kind, on }) => (kind === 'stated' ? on.id : []))),
    };
  });

  const targets = steps.map((step, own) => {
    const chosen = step.targets?.map((target) => (target && indexOf(target)) ?? null);
    const named = [...new Set(chosen)].filter((target) => target !== null);
    const waiting = order.putBefore(own, named);
    for (const target of waiting) {
      links[target]?.parents.add(own);
      links[target]?.needs.add(step.id);
    }
    for (const target of named.filter((one) => !waiting.includes(one))) {
      const message = `"${steps[target]?.id}" has run by the time of "${step.id}", and a conditional does not run it again`;
      diagnostics.warn(step.block.offset, message, 'lead to a step of type goto to go back');
    }
    return chosen;
  });

  const { sorted } = order.walk();
  const repeats = steps.map((step, own) => {
    const target = indexOf(step.returnsTo);
    if (target !== undefined)
      return linkLoop(diagnostics, steps, order, step.type === 'goto' ? sorted : [...steps.keys()], target, own);
    if (step.returnsTo)
      diagnostics.error(step.block.offset, `"${step.id}" cannot go back to a step outside "${step.wrapper?.id}"`);
    return undefined;
  });

  return steps.map((step, own) => ({
    id: step.id,
    inside: descendantsOf(step).map(({ id }) => id),
    after: [...(order.before[own] ?? [])],
    parents: [...(links[own]?.parents ?? [])],
    needs: [...(links[own]?.needs ?? [])],
    requires: [...(links[own]?.requires ?? [])],
    targets: targets[own],
    repeats: repeats[own],
  }));
}

/**
 * A loop's body is what stands from its target to its end in `sequence`, and all that leads from the one to the other. The end
 * waits for the whole body, and whatever follows the body waits for the end. Gives the body.
 */
function linkLoop(
  diagnostics: Diagnostics,
  steps: readonly GraphStep[],
  order: Order,
  sequence: readonly number[],
  target: number,
  end: number,
): number[] | undefined {
  const [from, to] = [sequence.indexOf(target), sequence.indexOf(end)];
  const { id, type, block, returnsTo } = steps[end] as GraphStep;
  if (type === 'goto' && from > to) {
    order.putBefore(end, [target]);
    return undefined;
  }
  if (target !== end && order.laterThan(end).has(target)) {
    const message = `"${returnsTo?.id}" waits for "${id}" to be approved, so a rejection cannot go back to it`;
    return block.errorAtKey('on_reject_goto', message);
  }
  const [later, earlier] = [order.laterThan(target), order.earlierThan(end)];
  const between = [...later].filter((one) => earlier.has(one));
  const body = [...new Set([target, ...sequence.slice(from, to), ...between])].filter((one) => one !== end);
  const unrelated = body.filter((one) => !later.has(one) && !earlier.has(one)).map((one) => `"${steps[one]?.id}"`);
  if (unrelated.length > 0) {
    const message = `this also repeats ${unrelated.join(', ')}, standing between "${returnsTo?.id}" and "${id}"`;
    diagnostics.warn(block.offset, message, `move what should run once above "${returnsTo?.id}"`);
  }
  order.putAfter(end, body);
  order.putBefore(end, order.followersOf(body));
  return body;
}

function reportCycle(
  diagnostics: Diagnostics,
  steps: readonly GraphStep[],
  edges: readonly Edge[][],
  ring: readonly number[],
): void {
  const [first = 0, second] = ring;
  const edge = edges[first]?.find(({ index }) => index === second);
  const names = [...ring, first].map((index) => steps[index]?.id).join(' → ');
  const hint = 'a step depends on each step whose result it reads, as well as on those in "depends_on"';
  diagnostics.error(edge?.offset ?? 0, `these steps wait for each other in a cycle: ${names}`, hint);
}
