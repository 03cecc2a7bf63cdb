/** A step without an effect may compute for this long before its checkpoint has to make sure of more time. */
export const PATIENCE_MS = 1000;

/**
 * Ends a checkpoint that might otherwise compute until its worker is taken for dead. The outcomes that it holds would then be
 * lost, and their effects repeated. It is done again at once, with `allowLongWork`.
 */
export class TooSlow extends Error {}
