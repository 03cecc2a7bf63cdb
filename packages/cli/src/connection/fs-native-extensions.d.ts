// Pinned to 1.5.0, which ships no types: loading 1.6.0 crashes Node 20.
declare module 'fs-native-extensions' {
  /** Takes an exclusive lock on an open file, unless another descriptor has one. */
  export function tryLock(descriptor: number): boolean;
}
