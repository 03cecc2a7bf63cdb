import { placeOrder, receiptOf, recordPayment } from './orders.js';

const number = Date.now();
await placeOrder(number, {
  customer: 'ada@example.com',
  lines: [
    { sku: 'tea', cents: 450, quantity: 2 },
    { sku: 'pot', cents: 1900 },
  ],
  coolingOff: '1s',
});
await recordPayment(number, 'card-1');
console.log(await receiptOf(number));
