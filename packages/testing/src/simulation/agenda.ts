interface Entry {
  readonly at: number;
  readonly owner?: { readonly isOver: boolean };
  act(): void | Promise<void>;
}

/** A clock that skips to whatever is next. What is due at one time happens in the order that it was planned. */
export class Agenda {
  /** The next one last. */
  readonly #entries: Entry[] = [];

  constructor(public now: number) {}

  /** It is dropped, and takes no time, if its owner is over by then. */
  plan(time: number, act: Entry['act'], owner?: Entry['owner']): void {
    const at = Math.max(time, this.now);
    this.#entries.splice(this.#entries.findLastIndex((entry) => entry.at > at) + 1, 0, { at, owner, act });
  }

  /** Does the next thing, and says whether there was one. */
  async advance(): Promise<boolean> {
    let next = this.#entries.pop();
    while (next?.owner?.isOver) next = this.#entries.pop();
    if (!next) return false;
    this.now = next.at;
    await next.act();
    return true;
  }
}
