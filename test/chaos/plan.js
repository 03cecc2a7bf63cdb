// All that the seed decides: the runs with their inputs, the faults with their order, targets and lengths, the pauses and the events.
import { createHash } from 'node:crypto';
import { FAULTS } from './faults.js';
import { MODELS } from './models.js';

const WORKFLOWS = { order: 12, diamond: 5, build: 1, limited: 1, locked: 1, repair: 1, onward: 1, doomed: 1 };

/** The workflows that are paused. `part` and `idle` only run as children, so their pauses get runs of their parents. */
const PAUSED = { order: 2, patient: 2, idle: 1, part: 1, doomed: 1, debounced: 1, batched: 1 };
const PARENTS = { part: 'repair', idle: 'patient' };

function parts(draw) {
  const items = 1 + draw(8);
  return { items, broken: draw(items) };
}

const INPUTS = {
  order: (draw) => ({ items: 1 + draw(90), flaky: draw(20), seconds: draw(3000) / 1000 }),
  repair: parts,
  onward: parts,
  doomed: (draw) => ({ items: 1 + draw(4), rounds: draw(5) }),
};

/** Gives a function that draws a whole number below its argument. */
function seeded(seed) {
  let drawn = 0;
  return (below) => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() % below;
}

/** Deals `count` names from shuffled decks. The first deck has each name once, and the rest have them by their shares. */
function deal(shares, count, draw) {
  const dealt = [];
  for (let deck = Object.keys(shares); dealt.length < count; dealt.push(...deck.splice(draw(deck.length), 1))) {
    if (deck.length === 0) deck = Object.entries(shares).flatMap(([name, share]) => Array(share).fill(name));
  }
  return dealt;
}

export function planRuns(seed, count) {
  const draw = seeded(`runs ${seed}`);
  return deal(WORKFLOWS, count, draw).map((workflow, index) => ({
    // Where the service chooses the id, only the request's idempotency key keeps a second try from starting a second run.
    id: index % 2 ? `${workflow}-${index}` : undefined,
    workflow,
    inputs: INPUTS[workflow]?.(draw) ?? {},
  }));
}

export function planFaults(seed, count, kinds) {
  const draw = seeded(`faults ${seed}`);
  const shares = Object.fromEntries(kinds.map((kind) => [kind, FAULTS[kind].share]));
  // Faults with the same possible targets take them in turn.
  const turns = new Map();
  return deal(shares, count, draw).map((kind) => {
    const { targets } = FAULTS[kind];
    turns.set(targets, (turns.get(targets) ?? draw(targets.length)) + 1);
    return { kind, target: targets[turns.get(targets) % targets.length], size: draw(1000) / 1000 };
  });
}

/** Most gaps are well inside the time of the debounce, and some are longer. */
function drawBurst(name, draw) {
  const ofKey = (key) =>
    Array.from({ length: 2 + draw(6) }, (_, index) => ({
      ...{ id: `${key}-${index}`, key, isWanted: draw(5) > 0 },
      ...{ gapMs: draw(6) === 0 ? 400 + draw(600) : draw(50), isSentTwice: draw(4) === 0 },
    }));
  return Array.from({ length: 1 + draw(2) }, (_, index) => ofKey(`${name}-${index}`));
}

export function planBursts(seed, count) {
  const draw = seeded(`bursts ${seed}`);
  return Array.from({ length: count }, (_, index) => drawBurst(`burst-${index}`, draw));
}

/** Each pause has two runs or two bursts, one for just before it and one for while it lasts. It outlasts the timeouts of `patient`. */
export function planPauses(seed, count) {
  const draw = seeded(`pauses ${seed}`);
  return deal(PAUSED, count, draw).map((workflow, index) => {
    const root = PARENTS[workflow] ?? workflow;
    const work = MODELS[root].gathers
      ? { bursts: ['before', 'in'].map((when) => drawBurst(`${when}-pause-${index}`, draw)) }
      : { runs: [0, 1].map(() => ({ workflow: root, inputs: INPUTS[root]?.(draw) ?? {} })) };
    return { workflow, holdMs: 2500 + draw(1500), ...work };
  });
}

export function planBulk(seed, count) {
  const draw = seeded(`bulk ${seed}`);
  return Array.from({ length: count }, () => ({ workflow: 'repair', inputs: parts(draw), isInBulk: true }));
}
