// Where loops and fan-outs stand in their rows.

/** A fan-out that reads rows enters each item in the ledger as it starts, and the rest when it stops. */
export interface Reading {
  /** Where the next item to start is, and the next to enter. */
  started: Offsets;
  listed: Offsets;
  readonly hasDigests: boolean;
  /** Its rows cannot be read. */
  isBroken?: true;
}

/** Byte offsets, into a fan-out's rows and into its keys. */
export interface Offsets {
  readonly row: number;
  readonly key: number;
}

/** What a loop over rows keeps. Its rounds are known by their numbers. */
export interface LoopRows {
  /** Where the next row begins. */
  offset: number;
  /** A digest of the round's row. */
  element?: string;
  /** An onward pass has given it other rows. With `moved`, a row may be at another place now. */
  change?: 'inPlace' | 'moved';
}
