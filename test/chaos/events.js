// Sends bursts of events to the debounced and the batched workflow.
import { setTimeout as sleep } from 'node:timers/promises';

/**
 * A burst has a list of events for each of its keys. Those of one key are sent one after another, so their order is known.
 * Each is added to `emitted` once the service has acknowledged it.
 */
export async function sendBurst({ ledger: { sdk } }, burst, { emitted }) {
  const send = async (events) => {
    for (const { gapMs, isSentTwice, ...data } of events) {
      await sleep(gapMs);
      const emit = () => sdk.emit('touched', data, { idempotencyKey: data.id });
      await emit();
      // The SDK repeats a request whose answer a fault has lost. This is the sender that restarts and cannot tell.
      if (isSentTwice) await emit();
      emitted.push(data);
    }
  };
  await Promise.all(burst.map(send));
}
