/** `entries` are those of the bulk replay, each with the number of replays that its run has on record. */
export function* judgeBulk(runs, entries) {
  const chosen = new Set(runs.filter(({ isInBulk }) => isInBulk).map(({ id }) => id));
  for (const { id, outcome, replays } of entries) {
    if (!chosen.delete(id)) yield `bulk: ${id} has an entry too many`;
    else if (outcome !== 'done' || replays !== 1)
      yield `bulk: ${id} is ${outcome ?? 'pending'}, and was replayed ${replays} times`;
  }
  for (const id of chosen) yield `bulk: ${id} was left out`;
}
