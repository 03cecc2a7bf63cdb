import { prepareReplay } from '../src/index.ts';

/** What the ledger holds after these commands. */
export function ledgerOf(commands) {
  const items = new Map();
  for (const { kind, ...command } of commands) {
    const { id, fork, path, from, to, was, state } = command;
    if (kind === 'listItems')
      for (let at = from; at < to; at += 1) items.set(fork + at, { fork, path, state: 'pending' });
    if (kind === 'item')
      Object.assign(items.get(id), { state }, command.parkedJson !== undefined && { parkedJson: command.parkedJson });
    if (kind !== 'moveItems') continue;
    for (const [number, item] of items)
      if (item.fork === fork && number >= from && number < (to ?? Infinity) && item.state === was) item.state = state;
  }
  return [...items.values()];
}

/** The event that replays all that failed, and carries nothing on. */
export function replayOf({ program, state, commands }, original = program) {
  const items = ledgerOf(commands).flatMap((item) =>
    item.parkedJson ? { ...item, isDead: item.state === 'dead' } : [],
  );
  const request = { items, stillDead: new Map(), children: [], seen: new Set(), tried: new Set(), original };
  const prepared = prepareReplay(program, state, { ...request, isRootChosen: true, isItemsOnly: true });
  return { kind: 'replay', prepared, defaults: new Map(), orders: new Map(), childKeys: new Map(), asks: [] };
}
