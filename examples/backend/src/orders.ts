// What a shop's request handlers would call. The compiler holds each call to workflows/order.yaml.
import { type InputsOf, type RunId, Stepwell } from 'stepwell/sdk';

const stepwell = new Stepwell();

/** The order's number is its run's id, so placing it twice makes one order. */
const runOf = (number: number) => `order-${number}` as RunId<'order'>;

export async function placeOrder(number: number, order: InputsOf<'order'>): Promise<void> {
  await stepwell.start('order', order, { id: runOf(number) });
}

export async function recordPayment(number: number, reference: string): Promise<void> {
  await stepwell.signal(runOf(number), 'paid', { reference }, { idempotencyKey: reference });
}

/** Waits until the order has been shipped. */
export async function receiptOf(number: number): Promise<string> {
  const { parcel, cents, payment } = await stepwell.result(runOf(number));
  return `${parcel}: ${(cents / 100).toFixed(2)}, paid by ${payment}`;
}
