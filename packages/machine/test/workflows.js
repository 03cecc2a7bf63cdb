// Random workflows whose output follows from every effect in them. An effect is `t.do`, which is told by `at` and `data`.
import fc from 'fast-check';

export const nameOf = ({ at, data }) => `${at}=${data}`;
export const resultOf = (args) => [...nameOf(args)].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 997, 1);
/** These fail every time, and their workflow handles that. */
export const isDeclined = ({ at }) => at.endsWith('!');

const list = (shape) => fc.array(shape, { minLength: 1, maxLength: 3 });
const call = fc.record({
  kind: fc.constantFrom('call', 'call', 'call', 'declined', 'guard'),
  readsSum: fc.boolean(),
  extra: fc.constantFrom(undefined, undefined, '${uuid.v4()}', '${id}', '${text.toUpper(step.idempotencyKey)}'),
  ms: fc.nat(9),
});

/** With `hasRows`, some loops and fan-outs go over rows that `t.rows` makes, and some calls are batched, as `many`. */
export function shapes(depth, hasRows = false) {
  const leaf = hasRows ? fc.tuple(call, fc.nat(3)).map(([one, batchSize]) => ({ ...one, batchSize })) : call;
  if (depth === 0) return list(leaf);
  const nesting = fc.record({
    kind: fc.constantFrom(
      ...['for', 'fan-out', 'fan-out', 'fan-out', 'fan-out', 'branches', 'child', 'child', 'finally', 'caught'],
      ...['switch', 'filter', 'count', 'jump', 'totals'],
    ),
    body: shapes(depth - 1, hasRows),
    onError: fc.constantFrom('stop', 'continue', 'ignore', 'ignore'),
    concurrencyLimit: fc.constantFrom(1, 2, 9),
    isKeyed: fc.boolean(),
    isShared: fc.boolean(),
    readsSum: fc.boolean(),
    takesRows: fc.boolean(),
    ...(hasRows && {
      isOverRows: fc.constantFrom(true, true, false),
      tolerate: fc.constantFrom(undefined, undefined, 1, '70%'),
    }),
  });
  return list(fc.oneof(leaf, { weight: 2, arbitrary: nesting }));
}

const ROWS = ['a', 'b', 'c'];
const BEGIN = { assign: { sum0: '${args.sum}', rows0: ROWS, id: '${uuid.v7()}' } };

/** Gives the files by name; `main` is the one to run. `prefix` keeps the names of children apart. */
export function toFiles(shape, prefix = 'w') {
  const files = {};
  const toFile = (name, body) => {
    const steps = { begin: BEGIN, ...toSteps(body, '${args.at}', 0), end: { return: '${sum0}' } };
    files[name] = JSON.stringify({ name, steps });
    return name;
  };
  let children = 0;

  /** Each branch has a sum and rows of its own: the elements of the items that its last fan-out completed. */
  function toSteps(body, place, depth, isItem = false) {
    const [sum, rows] = [`sum${depth}`, `rows${depth}`];
    const add = (amount) => ({ assign: { [sum]: `\${${sum} + ${amount}}` } });
    const entries = body.flatMap((one, at) => {
      const [name, here, element] = [`s${at}`, `${place}/${at}`, `e${place.split('/').length}`];
      const { kind, readsSum, extra, ms, takesRows } = one;
      const data = readsSum ? `\${${sum}}` : 0;
      const elements = takesRows ? `\${${rows}}` : ROWS;
      const over = { in: one.isOverRows ? `\${${element}stored}` : elements, as: element };
      const store = one.isOverRows ? [{ call: 't.rows', args: { list: elements }, result: `${element}stored` }] : [];
      const args = { at: here, data, ms, extra };
      const got = `got${depth}`;
      const [own, index] = [`${element}rows`, `${element}at`];
      const keepRows = { assign: { [own]: `\${${rows}}` } };
      const inRound = () => toSteps(one.body, `${here}-\${${element}}`, depth, isItem);
      const effect = (of, result) => {
        if (!isItem || !one.batchSize) return { call: 't.do', args: of, result };
        const take = result && { index: 'i', take: `\${${result}[i]}` };
        const batch = { of, as: 'many', size: one.batchSize, split: true, ...take };
        return { call: 't.do', args: { many: '${many}', ms }, result, batch };
      };
      const steps = {
        call: () => [effect(args, got), add(got)],
        declined: () => [{ try: effect({ ...args, at: `${here}!` }), except: add(5) }],
        guard: () => [{ switch: [{ condition: `\${${rows}.length < 3}`, raise: 'too few rows' }] }],
        for: () => [...store, { for: { ...over, steps: inRound() } }],
        switch: () => [
          { switch: [{ condition: `\${${sum} % 3 > 0}`, steps: toSteps(one.body, here, depth, isItem) }] },
        ],
        filter() {
          const condition = `\${list.contains(${own}, ${element})}`;
          return [
            keepRows,
            { for: { in: ROWS, as: element, steps: { if: { switch: [{ condition, steps: inRound() }] } } } },
          ];
        },
        count() {
          // A replay is refused for a child in such a loop.
          if (JSON.stringify(one.body).includes('"child"')) return steps.filter();
          const body = { pick: { assign: { [element]: `\${${own}[${index}]}` } }, ...inRound() };
          return [keepRows, { for: { in: `\${array.range(${own}.length)}`, as: index, steps: body } }];
        },
        totals() {
          const pick = { assign: { [element]: `\${${own}.name}` } };
          const list = ROWS.map((row) => ({ name: row, total: `\${${sum}}` }));
          return [{ for: { in: list, as: own, steps: { pick, ...inRound() } } }];
        },
        jump: () => [
          { assign: { [index]: 0 } },
          {
            assign: {
              [element]: `\${${JSON.stringify(ROWS).replaceAll('"', "'")}[${index}]}`,
              [index]: `\${${index} + 1}`,
            },
          },
          { steps: inRound() },
          { switch: [{ condition: `\${${index} < 3}`, next: `${name}-1` }] },
        ],
        finally: () => [{ try: { steps: toSteps(one.body, here, depth, isItem) }, finally: add(1) }],
        caught: () => [{ try: { steps: named(fork({ ...one, kind: 'fan-out' })) }, except: add(1000) }],
        child() {
          const inputs = { at: here, sum: data };
          return [
            { call: 'workflow.run', args: { name: toFile(`${prefix}-${++children}`, one.body), inputs }, result: got },
            add(got),
          ];
        },
      };
      const named = (parts) => Object.fromEntries(parts.map((step, part) => [`${name}-${part}`, step]));

      function fork({ kind: form, onError, concurrencyLimit, isKeyed, isShared }) {
        const [inner, all, each] = [`sum${depth + 1}`, `all${depth}`, `each${depth}`];
        const branch = (suffix) => ({
          begin: { assign: { [inner]: isShared ? 0 : data, [`rows${depth + 1}`]: ROWS } },
          ...toSteps(one.body, `${here}-${suffix}`, depth + 1, form !== 'branches'),
          ...(isShared && { share: add(inner) }),
        });
        const parts =
          form === 'branches'
            ? { branches: [branch('x'), branch('y')] }
            : { ...over, key: isKeyed ? `\${${element}}` : undefined, steps: branch(`\${${element}}`) };
        const gives = [form === 'branches' ? 'x' : `\${${element}}`, `\${${inner}}`];
        const onFailure = one.tolerate && form !== 'branches' ? { tolerate: one.tolerate } : { onError };
        const policy = { ...onFailure, concurrencyLimit, shared: isShared ? [sum] : [], result: all, yield: gives };
        const keep = {
          ...add(`${each}[1]`).assign,
          ...(form !== 'branches' && { _: `\${array.push(${rows}, ${each}[0])}` }),
        };
        return [
          ...store,
          { parallel: { ...parts, ...policy } },
          ...(form === 'branches' ? [] : [{ assign: { [rows]: [] } }]),
          {
            for: {
              in: `\${${all}}`,
              as: each,
              steps: { keep: { switch: [{ condition: `\${${each} != null}`, assign: keep }] } },
            },
          },
        ];
      }
      return Object.entries(named(steps[kind]?.() ?? fork(one)));
    });
    return Object.fromEntries(entries);
  }
  return { main: toFile(prefix, shape), files };
}
