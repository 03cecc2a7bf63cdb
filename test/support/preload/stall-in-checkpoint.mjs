// Blocks the event loop for 14 seconds inside every checkpoint that holds the result "slow", as a heavy expression would.
import { subscribe } from 'node:diagnostics_channel';

subscribe('stepwell.checkpoint', ({ point, inputs }) => {
  if (point !== 'written' || !inputs.some(({ report }) => report?.value?.get?.('body') === 'slow')) return;
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 14_000);
});
